"""What reconciliation asks of the model, and the assignments that it has fetched."""

from collections.abc import Mapping
from typing import Protocol

from wirecoder.domain.messages import Assignment, Story
from wirecoder.store.facts import Judged
from wirecoder.store.ledger import Entry
from wirecoder.store.published import Published
from wirecoder.store.stored_story import StoredStory

Fetched = Mapping[Entry, Published]


class Judge(Protocol):
    """Finds the codes that a correction starts from."""

    @property
    def awaits_model(self) -> bool:
        """Whether there is no model yet, though there are stories to fit one on."""

    def judged(self, assignment: Assignment, text: Story | None, story: StoredStory) -> Judged:
        """Those of an assignment that was made for `text`."""

    def candidates(self, assignment: Assignment, text: Story, story: StoredStory) -> dict[str, float] | None:
        """The confidence of every code that was considered for an assignment, or None if that cannot be known."""

    def unseen(self, text: Story, story: StoredStory) -> Judged | None:
        """Those that the model gives now, or None if there is no model."""


def judged_in(published: Published, story: StoredStory, judge: Judge) -> Judged:
    judged = judge.judged(published.assignment, published.story, story)
    if judged.audit and published.story:
        judged.candidates = judge.candidates(published.assignment, published.story, story)
    return judged
