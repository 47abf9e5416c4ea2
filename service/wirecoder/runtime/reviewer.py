"""Turns the stories on the final topic into corrections, where they show an editor's review."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from wirecoder.brokers.dead_letters import first_made
from wirecoder.brokers.interface import Record
from wirecoder.domain.codes import scheme_of
from wirecoder.domain.feed_spelling import KnownSpellings
from wirecoder.domain.messages import Correction
from wirecoder.domain.registered_schema import Registry
from wirecoder.domain.review import RECENT_STORIES, CarriedSchemes, Output, StoryCodes, review_of, without_derived
from wirecoder.domain.vocabulary import Vocabulary
from wirecoder.formats.finals import FinalStory, name_in, read_finals
from wirecoder.formats.mapping import FieldMapping
from wirecoder.runtime.cms_metrics import FinalOutcome
from wirecoder.runtime.loops.follow import Follower
from wirecoder.runtime.settings import Settings
from wirecoder.store import facts, saves
from wirecoder.store.saves import NewSave
from wirecoder.store.snapshot import Snapshot
from wirecoder.support.errors import BadInput

DEFAULT_EDITOR = "cms"


class Saved(NamedTuple):
    """One story of a message on the final topic."""

    record: Record
    final: FinalStory

    @property
    def at(self) -> int:
        return first_made(self.record)


class Verdict(NamedTuple):
    """An error makes the message a dead letter. The story's status counts all the same."""

    save: NewSave
    outcome: FinalOutcome | BadInput


def read_saved(record: Record, mapping: FieldMapping | None, registry: Registry | None) -> list[Saved]:
    """Headers give the editor and the assignment, for formats that have no fields for them."""
    headers = {name: value.decode(errors="replace") for name, value in record.headers}
    editor, named = (name_in(headers.get(f"wirecoder.{name}")) for name in ("editor", "assignment_id"))
    return [
        Saved(record, final._replace(editor=editor or final.editor, assignment_id=final.assignment_id or named))
        for final in read_finals(record.value, mapping, registry, record.key)
    ]


class Reviewer:
    """Blocks."""

    def __init__(self, follower: Follower, settings: Settings) -> None:
        self._follower = follower
        self._named_schemes = settings.final_schemes
        self._is_enriching = settings.connection.topics.enriched is not None
        self._carried = CarriedSchemes()

    def recall(self, snapshot: Snapshot) -> None:
        """Learns which schemes the CMS carried before this replica started."""
        query = "SELECT value FROM corrections JOIN facts USING (key) WHERE name GLOB ? ORDER BY at DESC LIMIT ?"
        for (value,) in reversed(snapshot.session.run(query, (f"{saves.NAME_PREFIX}*", RECENT_STORIES)).fetchall()):
            if isinstance(fact := facts.decode(value), facts.Corrected) and fact.save:
                self._carried.see(fact.story_id, fact.correction.codes or ())

    def verdicts(self, saved: Sequence[Saved], outputs: Sequence[list[Output]]) -> list[Verdict]:
        """One for each story, from what wirecoder had made of it."""
        vocabulary, model = self._follower.store.vocabulary(), self._follower.model
        given = (code for some in outputs for output in some for code in output.given)
        known = KnownSpellings([*(model.coder.codes if model else ()), *given])

        def respell(codes: Iterable[str]) -> frozenset[str]:
            today = vocabulary.current(known.of(codes))
            return frozenset(
                code for code in today if not self._named_schemes or scheme_of(code) in self._named_schemes
            )

        every_codes = [
            it if isinstance(it := each.final.codes, BadInput) else StoryCodes(*map(respell, it)) for each in saved
        ]
        verdicts: list[Verdict] = []
        # A backlog is judged a stretch at a time, each story with the help of those just after it too.
        for start in range(0, len(saved), RECENT_STORIES):
            stretch = range(start, min(len(saved), start + RECENT_STORIES))
            for at in stretch:
                if isinstance(codes := every_codes[at], StoryCodes):
                    self._carried.see(saved[at].final.story.id, codes.listed)
            schemes = set(self._named_schemes) or self._carried.schemes()
            for at in stretch:
                respelt = [output.respelt(respell) for output in outputs[at]]
                verdicts.append(self._verdict(saved[at], every_codes[at], respelt, schemes, vocabulary))
        return verdicts

    def _verdict(
        self,
        saved: Saved,
        codes: StoryCodes | BadInput,
        outputs: list[Output],
        schemes: set[str],
        vocabulary: Vocabulary,
    ) -> Verdict:
        final, story = saved.final, saved.final.story
        order = saves.order_of(saved.at, saved.record.partition, saved.record.offset)
        save = NewSave(story, order, final.states_status)
        if story.status != "usable":
            return Verdict(save, "killed" if story.status == "canceled" else "withheld")
        if isinstance(codes, BadInput):
            return Verdict(save, codes)
        if not codes.listed:
            return Verdict(save, "unreviewed" if codes.beside else "uncoded")
        schemes = schemes.union(map(scheme_of, codes.listed))
        if not (review := review_of(codes, story.version, outputs, schemes, is_enriching=self._is_enriching)):
            return Verdict(save, "unreviewed")
        try:
            vocabulary.check(codes.listed)
        except BadInput as error:
            return Verdict(save, error)
        correction = Correction(
            story_id=story.id,
            codes=without_derived(codes.listed, review.judged.derived if review.judged else (), vocabulary),
            correction_id=saves.name_for(story.id),
            assignment_id=review.judged.assignment_id if review.judged else None,
            editor=final.editor or DEFAULT_EDITOR,
        )
        return Verdict(save._replace(correction=correction, schemes=schemes), "reviewed")
