"""The facts that follow from a CMS's saves of one story, as the final topic brings them.

All of a story's reviewed saves are one correction, of which the latest stands.
"""

from collections.abc import Collection, Iterator, Sequence
from hashlib import blake2b
from typing import NamedTuple

from msgspec.structs import replace

from wirecoder.domain.lifecycle import Origin, notice_of, revision_of
from wirecoder.domain.messages import Correction, Story
from wirecoder.store import facts, unpublished
from wirecoder.store.coding import seen_in
from wirecoder.store.facts import Corrected, Judged, Killed, Order, Received, received_at
from wirecoder.store.facts.stories import Save
from wirecoder.store.judge import Fetched, Judge, judged_in
from wirecoder.store.published import Published
from wirecoder.store.snapshot import Snapshot
from wirecoder.store.story_history import StoryHistory

_NAME_PREFIX = "final-"

_FIRST_PARTITION = 1_000_000
"""Added to a partition's number, so that no save has the order of a message on the corrections topic."""


class NewSave(NamedTuple):
    """`correction` is None unless an editor has reviewed the story's codes, of the `schemes` that the CMS carries."""

    story: Story
    order: Order
    states_status: bool
    correction: Correction | None = None
    schemes: Collection[str] = ()


def order_of(timestamp: int, partition: int, offset: int) -> Order:
    return timestamp, _FIRST_PARTITION + partition, offset


def name_for(story_id: str) -> str:
    """The `correction_id` of all the story's saves."""
    return _NAME_PREFIX + blake2b(story_id.encode(), digest_size=8).hexdigest()


def latest(snapshot: Snapshot, most: int) -> list[Corrected]:
    """One save for each story, newest first. Blocks."""
    query = "SELECT value FROM corrections JOIN facts USING (key) WHERE name GLOB ? ORDER BY at DESC LIMIT ?"
    found = (facts.decode(value) for (value,) in snapshot.session.run(query, (f"{_NAME_PREFIX}*", most)).fetchall())
    return [fact for fact in found if isinstance(fact, Corrected) and fact.save]


class Saves:
    """`reviewed` is the new save whose text is to be stored, and `judgement` what it says, unless that is not new."""

    def __init__(self, history: StoryHistory, new: Sequence[NewSave]) -> None:
        self._history, self._new = history, new
        self.reviewed: NewSave | None = None
        self.judgement: Correction | None = None
        self._earlier: Corrected | None = None
        if not self.kills() and (reviewed := [save for save in new if save.correction]):
            self._choose(max(reviewed, key=lambda save: (save.story.version, save.order)))
        named = self.judgement and self.judgement.assignment_id
        self._entry = next((entry for entry in history.entries if entry.assignment_id == named), None)

        # The stored saves that came before their story's first assignment, each with that assignment.
        unscored = (fact for fact in history.stored.corrections_in_force if fact.save and not seen_in(fact))
        self._early = [(fact, first) for fact in unscored for first in history.entries_up_to(history.life.id)[-1:]]
        self.to_fetch = [self._entry, *(entry for _, entry in self._early)]

    def _choose(self, save: NewSave) -> None:
        story, stored = save.story, self._history.stored
        self._earlier = earlier = next(reversed(stored.saves_of(story.id)), None)
        texts = (each for each in stored.life.revisions if each.origin is Origin.FINAL and not each.is_notice)
        ranks = [(each.version, each.received[0]) for each in texts if each.id == story.id]
        is_outdated = any(rank > (story.version, save.order[0]) for rank in ranks)
        if is_outdated or (earlier and earlier.save_rank >= (story.version, save.order)):
            return
        assert save.correction is not None
        if not earlier or earlier.correction.codes != save.correction.codes:
            self.reviewed, self.judgement = save, save.correction
        elif earlier.order not in stored.undone:  # Saving a story again does not take back an undo.
            self.reviewed = save

    @property
    def brings_text(self) -> bool:
        """Whether the story's current text is about to be a save's."""
        save, current = self.reviewed, self._history.life.text
        if save is None or save.story.is_notice:
            return False
        return current is None or (current.id == save.story.id and current.version <= save.story.version)

    def kills(self) -> list[Killed]:
        return [Killed(save.story.id, save.story.replaces) for save in self._new if save.story.status == "canceled"]

    def versions(self, fetched: Fetched) -> Iterator[Received]:
        """The reviewed text, and as notices the other saves that bear on a hold or a link."""
        stored, published = self._history.stored.text, self._published(fetched)
        has_holds = bool(self._history.life.holds) or any(_has_hold(save.story) for save in self._new)
        for save in self._new:
            story = save.story
            if save is self.reviewed and not story.is_notice:
                story = _with_origin_of(story, stored.story if stored else None, published.story if published else None)
                if has_holds or not (isinstance(stored, Received) and stored.final and stored.story == story):
                    yield _received(story, save)
            elif has_holds or story.replaces:
                yield _received(notice_of(revision_of(story, None)), save)

    def corrections(self, fetched: Fetched, judge: Judge) -> Iterator[Corrected]:
        """An earlier save has taught the model, so a later one is scored against the same assignment."""
        save, said, earlier = self.reviewed, self.judgement, self._earlier
        if save is None or said is None:
            return
        judged = (earlier and earlier.judged) or self._judged(save.story, said, fetched, judge)
        before = earlier.save if earlier else None
        schemes = sorted({*save.schemes, *(before.schemes if before else ())})
        about = Save(save.story.version, schemes, before.first_at if before else save.order[0])
        current = self._history.life.text
        version = save.story.version if self.brings_text or current is None else current.version
        yield Corrected(save.story.id, save.order, said, version, judged, about)

    def _judged(self, story: Story, said: Correction, fetched: Fetched, judge: Judge) -> Judged | None:
        """A save never waits. With no assignment, it keeps what the model gives before learning it."""
        stored = self._history.stored
        if published := self._published(fetched):
            return judged_in(published, stored, judge)
        text = story if not story.is_notice else stored.text.story if stored.text else None
        if seen := unpublished.assignment_in(said.assignment_id, story.id):
            return judge.judged(seen, text, stored)
        return judge.unseen(text, stored) if text else None

    def _published(self, fetched: Fetched) -> Published | None:
        return fetched.get(self._entry) if self._entry else None

    def scored_late(self, fetched: Fetched, judge: Judge) -> Iterator[Corrected | Received]:
        """An assignment may repeat what an early save taught, so the codes scored are the model's without that save."""
        for fact, entry in self._early:
            text = fetched[entry].story if entry in fetched else None
            yield from self._with_late_origin(text)
            if blind := fact.judged or (text and judge.unseen(text, self._history.stored)):
                judged = replace(blind, assignment_id=entry.assignment_id, audit=entry.review == "audit")
                yield replace(fact, judged=judged)

    def _with_late_origin(self, on_wire: Story | None) -> list[Received]:
        """The early save's text again, if the wire says more of where it came from."""
        stored = self._history.stored.text
        if not (isinstance(stored, Received) and stored.final) or self._history.life.killed:
            return []
        story = _with_origin_of(stored.story, on_wire)
        return [] if story == stored.story else [replace(stored, story=story)]


def _with_origin_of(story: Story, *known: Story | None) -> Story:
    """A CMS seldom passes on where a story came from, so that is taken from the story that was coded."""
    for other in filter(None, known):
        story = replace(story, **{name: own or getattr(other, name) for name, own in story.origin.items()})
    return story


def _has_hold(story: Story) -> bool:
    return story.status == "withheld" or story.embargo_until is not None


def _received(story: Story, save: NewSave) -> Received:
    return Received(story, received_at(save.order), carried=True, final=True, states_status=save.states_status)
