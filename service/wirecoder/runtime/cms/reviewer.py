"""Turns the stories on the final topic into corrections, where they show an editor's review."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from wirecoder.domain.codes import scheme_of
from wirecoder.domain.feed_spelling import KnownSpellings
from wirecoder.domain.messages import Correction
from wirecoder.domain.review import CarriedSchemes, Output, StoryCodes, review_of, without_derived
from wirecoder.domain.vocabulary import Vocabulary
from wirecoder.runtime.cms.saved import Saved
from wirecoder.runtime.cms_metrics import FinalOutcome
from wirecoder.runtime.loops.follow import Follower
from wirecoder.runtime.settings import Settings
from wirecoder.store import saves
from wirecoder.store.saves import NewSave
from wirecoder.store.snapshot import Snapshot
from wirecoder.support.errors import BadInput
from wirecoder.support.iterables import batched

DEFAULT_EDITOR = "cms"

_SAVES_RECALLED = 2000
_STRETCH = 200
"""A backlog is judged so many stories at a time, each with the help of those just after it too."""


class Verdict(NamedTuple):
    """An error makes the message a dead letter. The story's status counts all the same."""

    save: NewSave
    outcome: FinalOutcome | BadInput


class _Case(NamedTuple):
    """A story, with its codes and what wirecoder had made of it, all in today's spelling."""

    saved: Saved
    codes: StoryCodes | BadInput
    outputs: list[Output]


class Reviewer:
    """Blocks."""

    def __init__(self, follower: Follower, settings: Settings) -> None:
        self._follower = follower
        self._named_schemes = settings.final_schemes
        self._carried = CarriedSchemes()

    def recall(self, snapshot: Snapshot) -> None:
        """Learns which schemes the CMS carried before this replica started."""
        for fact in reversed(saves.latest(snapshot, _SAVES_RECALLED)):
            self._carried.see(fact.story_id, fact.correction.codes or (), fact.judged.own if fact.judged else ())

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

        cases = [
            _Case(each, _respelt(each.final.codes, respell), [output.respelt(respell) for output in some])
            for each, some in zip(saved, outputs, strict=True)
        ]
        verdicts: list[Verdict] = []
        for stretch in batched(cases, _STRETCH):
            for each, codes, some in stretch:
                if isinstance(codes, StoryCodes) and codes.listed:
                    self._carried.see(each.final.story.id, codes.listed, some[0].given if some else ())
            schemes = set(self._named_schemes) or self._carried.schemes()
            verdicts += [_verdict(case, schemes, vocabulary) for case in stretch]
        return verdicts


def _respelt(codes: StoryCodes | BadInput, respell: Callable[[Iterable[str]], frozenset[str]]) -> StoryCodes | BadInput:
    return codes if isinstance(codes, BadInput) else StoryCodes(*map(respell, codes))


def _verdict(case: _Case, schemes: set[str], vocabulary: Vocabulary) -> Verdict:
    saved, codes, outputs = case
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
    if not (review := review_of(codes, story.version, outputs, schemes)):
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
