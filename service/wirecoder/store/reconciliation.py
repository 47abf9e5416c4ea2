"""Works out which facts the training store lacks for a story, given its history and the corrections just read. Pure.

The answer depends only on the present state of the store and the ledger, not on the order in which they changed, so
any replica may reconcile any story at any time.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from wirecoder.domain.lifecycle import Origin, Revision, link_of, notice_of
from wirecoder.domain.links import link_between
from wirecoder.domain.messages import Story
from wirecoder.store import facts, unpublished
from wirecoder.store.calls import Call
from wirecoder.store.facts import Corrected, Killed, Received, Released, StoryFact, TimedOut, Waiting
from wirecoder.store.judge import Fetched, Judge, judged_in
from wirecoder.store.ledger import Entry
from wirecoder.store.saves import NewSave, Saves
from wirecoder.store.stored_story import CORRECTION_WAIT
from wirecoder.store.story_history import StoryHistory
from wirecoder.support import clock


class NewCorrection(NamedTuple):
    """A correction just read from its topic, the story that it carried, and the last call that had coded it by then."""

    fact: Waiting
    story: Story | None
    call: Call | None = None


class Reconciliation:
    """Fetch the entries in `to_fetch`, then write the `missing_facts`. An `expired` story is past its retention."""

    def __init__(
        self,
        history: StoryHistory,
        new: Sequence[NewCorrection] = (),
        saves: Sequence[NewSave] = (),
        *,
        expired: bool = False,
    ) -> None:
        self._history, self._life, self._stored = history, history.life, history.stored
        self._erases = self._life.killed or expired
        names = {fact.name for fact in (*self._stored.corrections, *self._stored.waiting)}
        self._new = [self._after_call(correction) for correction in new if correction.fact.name not in names]
        self._saves = Saves(history, saves)
        self.open_corrections = [*self._stored.waiting, *(correction.fact for correction in self._new)]
        self._entries_by_id: dict[str, list[Entry]] = {}
        self._by_assignment_id: dict[str | None, Entry] = {entry.assignment_id: entry for entry in history.entries}
        self._judged = {fact.order: self._judged_entry(fact) for fact in self.open_corrections}

        # Of a story that nobody has imported or corrected, the store keeps holds and kills but no text.
        self._is_for_training = bool(self._new or self._saves.judgement) or not all(
            map(_is_status_only, self._stored.facts)
        )
        text = self._life.text
        wants_text = self._is_for_training and not self._erases and not self._saves.brings_text
        self._unstored_text = text.payload if wants_text and text and isinstance(text.payload, Entry) else None
        self.to_fetch = set(filter(None, (self._unstored_text, *self._judged.values(), *self._saves.to_fetch)))

    def _after_call(self, new: NewCorrection) -> NewCorrection:
        """A correction that names no assignment judges the call's, unless the wire or an archive has the story."""
        fact, _, call = new
        if call is None or self._history.latest_entry or self._stored.life.codes is not None:
            return new._replace(call=None)
        named = replace(fact.correction, assignment_id=fact.correction.assignment_id or call.assignment_id)
        return new._replace(fact=replace(fact, correction=named))

    def missing_facts(self, fetched: Fetched, judge: Judge, now: int) -> list[StoryFact]:
        """In the order to write them, so that no text is learnt before its hold is known."""
        published = self._saves.versions(fetched)
        versions = [] if self._erases else [*self._wire_versions(fetched), *self._carried_versions(), *published]
        corrections = [
            *self._corrections(fetched, versions, judge, now),
            *(() if self._erases else self._saves.corrections(fetched, judge)),
        ]
        wanted = [*self._saves.kills(), *self._kills(), *versions, *self._releases(versions, now), *corrections]
        stored = {fact.key: fact for fact in self._stored.facts}
        missing = [fact for fact in wanted if fact.key not in stored or _adds_text(fact, stored[fact.key])]
        missing += self._saves.scored_late(fetched, judge)
        return [*missing, *self._erasures(now)] if self._erases else missing

    def _erasures(self, now: int) -> list[StoryFact]:
        """A story that is past its retention loses its text, but a hold on it stays as a notice."""
        life = self._stored.life
        if self._life.killed or not life.hold(now):
            return [*self._stored.erasures]
        # The offset -1 gives each notice a key apart from the version that it stands for. A hold that did not come on
        # the wire is stored as if a correction had carried it, so that an import can still lift it.
        notices = [
            Received(
                notice_of(hold),
                (hold.received[0], -1),
                hold.origin is not Origin.WIRE,
                hold.sent,
                hold.origin is Origin.FINAL,
            )
            for hold in life.holds
        ]
        kept = {notice.key for notice in notices}
        return [*notices, *(erasure for erasure in self._stored.erasures if erasure.key not in kept)]

    def _kills(self) -> list[Killed]:
        """The kill, and every link by which it spreads. Both are kept even for ids that the store never had."""
        if not self._life.killed:
            return []
        entries, carried = self._history.entries, [new.story for new in self._new if new.story]
        kills = {(entry.story_id, entry.replaces) for entry in entries if entry.withdrawn}
        links = {link_of(entry.revision()) for entry in entries}
        links |= {link_between(story.id, story.replaces) for story in carried}
        return [Killed(*kill) for kill in kills.union(filter(None, links - self._stored.links))]

    def _wire_versions(self, fetched: Fetched) -> Iterator[Received]:
        """The current text, and as notices the other entries that the story's life depends on."""
        life, entry = self._life, self._unstored_text
        holds = [revision.payload for revision in life.revisions if revision.has_hold]
        # To take a hold that can no longer be read for a lasting one would hide a later import for good.
        has_known_hold = any(not (isinstance(hold, Entry) and hold.hold_is_unknown) for hold in holds)
        if not (self._is_for_training or has_known_hold):
            return
        has_holds_or_links = bool(holds) or len(life.ids) > 1
        if has_holds_or_links:
            needed = self._deciding_revisions()
        else:
            needed = [revision for revision in life.revisions[-1:] if revision.is_notice]
        story = fetched[entry].story if entry and entry in fetched else None
        for revision in needed:
            if isinstance(revision.payload, Entry) and not (story and revision.payload is entry):
                yield Received(notice_of(revision), revision.received, sent=revision.sent)
        if entry and story and (has_holds_or_links or not self._has_copy(story)):
            yield Received(story, (entry.at, entry.offset), sent=entry.sent)

    def _deciding_revisions(self) -> list[Revision[Entry | StoryFact]]:
        """The wire's revisions that decide the order of the ids and the holds. The rest can be forgotten."""
        by_id = defaultdict(list)
        for revision in self._life.revisions:
            if revision.origin is Origin.WIRE:
                by_id[revision.id].append(revision)
        deciding = []
        for own in by_id.values():
            # Of equals, the store's is last in `own`. It is the one to find, so that it is not written again.
            first, last = (pick(reversed(own), key=lambda each: (each.sent, each.received)) for pick in (min, max))
            for_each_link = {revision.replaces: revision for revision in own}
            deciding += [own[-1], first, last, *for_each_link.values()]
        return list({id(revision): revision for revision in deciding}.values())

    def _has_copy(self, story: Story) -> bool:
        """Whether the store has this very text already, as when a feed sends an imported story again.

        A corrected story does not rely on an import's copy, since the import may be undone.
        """
        text, is_corrected = self._stored.text, self._stored.corrections or self.open_corrections
        if text is None or (text.carried if isinstance(text, Received) else is_corrected):
            return False
        return all(getattr(story, field) == getattr(text.story, field) for field in Story.__struct_fields__)

    def _carried_versions(self) -> Iterator[Received]:
        for fact, story, _ in self._new:
            if story and story.status != "canceled":
                yield Received(story, facts.received_at(fact.order), carried=True)

    def _releases(self, versions: Sequence[Received], now: int) -> list[Released]:
        embargoes = [clock.milliseconds(end) for version in versions if (end := version.story.embargo_until)]
        ended = [end for end in (self._stored.embargo, *embargoes) if end is not None and end <= now]
        return [Released(self._life.id, max(ended))] if ended else []

    def _corrections(
        self, fetched: Fetched, versions: Sequence[Received], judge: Judge, now: int
    ) -> Iterator[StoryFact]:
        for fact in self.open_corrections:
            if applied := self._applied(fact, fetched, versions, judge):
                yield applied
            elif now >= fact.order[0] + CORRECTION_WAIT:
                yield TimedOut(fact.story_id, fact.order)
            else:
                yield fact

    def _applied(self, fact: Waiting, fetched: Fetched, versions: Sequence[Received], judge: Judge) -> Corrected | None:
        """The correction with the codes that it starts from, or None if it must wait."""
        stored, said, entry = self._stored, fact.correction, self._judged[fact.order]
        published = fetched.get(entry) if entry else None
        version, text = self._stored_version(fact.story_id, versions), self._text(fact.story_id, versions)
        is_coded = stored.coding.codes is not None

        seen = unpublished.assignment_in(said.assignment_id, fact.story_id)
        follows_call = any(new.call for new in self._new if new.fact is fact)
        if seen and (published or is_coded or version is not None or follows_call):
            return Corrected(fact.story_id, fact.order, said, seen.story_version, judge.judged(seen, text, stored))
        if published:
            judged = judged_in(published, stored, judge)
            return Corrected(fact.story_id, fact.order, said, published.assignment.story_version, judged)

        unjudged = Corrected(fact.story_id, fact.order, said, version, None)
        if self._life.killed or fact.order in stored.undone:
            return unjudged
        # A confirmation that names no assignment has nothing to confirm unless the story has codes already.
        if not is_coded and (version is None or (said.confirm and not said.assignment_id)):
            return None
        if said.codes is not None or stored.life.codes is not None or text is None:
            return unjudged
        # Learnt with only the codes that were added, the story would teach the model that its others are wrong.
        if judge.awaits_model and not stored.coding.is_complete:
            return None
        return replace(unjudged, judged=judge.unseen(text, stored))

    def _text(self, story_id: str, new: Sequence[Received]) -> Story | None:
        """The newest text among the `new` facts for an id, or else the store's."""
        own = [fact.story for fact in new if fact.story_id == story_id and not fact.story.is_notice]
        stored = self._stored.text
        return max(own, key=lambda story: story.version, default=stored.story if stored else None)

    def _stored_version(self, story_id: str, new: Sequence[Received]) -> int | None:
        """The version of the text that the store has for an id, once it has the `new` facts."""
        own = [fact.story.version for fact in new if fact.story_id == story_id and not fact.story.is_notice]
        text = next(self._stored.life.texts_up_to(story_id), None) or self._stored.life.text
        if text and (text.id == story_id or not own):
            own.append(text.version)
        return max(own, default=None)

    def _judged_entry(self, fact: Waiting) -> Entry | None:
        """The assignment named; else the latest when the correction was made; else, for an early one, the first."""
        if fact.story_id not in self._entries_by_id:
            self._entries_by_id[fact.story_id] = self._judgeable_entries(fact.story_id)
        entries, named = self._entries_by_id[fact.story_id], self._by_assignment_id.get(fact.correction.assignment_id)
        if named and entries and named.story_id == entries[0].story_id and named.has_text:
            return named
        earlier = next((entry for entry in entries if entry.at <= fact.order[0]), None)
        return earlier or min(entries, key=lambda entry: (entry.at, entry.offset), default=None)

    def _judgeable_entries(self, story_id: str) -> list[Entry]:
        """Newest first: the id's own with text, or else those of the ids that it replaces, or else its notices."""
        entries = self._history.entries_up_to(story_id)
        return (
            [entry for entry in entries if entry.story_id == story_id]
            or entries
            or [entry for entry in self._history.entries if entry.story_id == story_id and not entry.withdrawn]
        )


def _is_status_only(fact: StoryFact) -> bool:
    return isinstance(fact, Released) or (isinstance(fact, Received) and fact.story.is_notice)


def _adds_text(new: StoryFact, stored: StoryFact) -> bool:
    return _is_status_only(stored) and not _is_status_only(new)
