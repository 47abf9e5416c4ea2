"""Searches the store with no service running, reading only a few of its stories.

The index of the last saved model says which stories are worth reading. All that is printed comes from the store as it
is now, so a story that has been held or killed since the fit is never shown.
"""

import numpy as np

from wirecoder.analysis.search import Filter, Unread, rank
from wirecoder.classifier.compiled import Array, Rows
from wirecoder.classifier.index.segment import Segment
from wirecoder.classifier.searcher import Searcher
from wirecoder.domain.messages import CodedStory, Story
from wirecoder.runtime.serving_model import ServingModel
from wirecoder.store.filtering import Filtered
from wirecoder.store.snapshot import Snapshot

SPARE_CANDIDATES, _CANDIDATES_PER_RESULT = 500, 5
"""The index also weighs stems, which moves a cosine by a few percent, so it is asked for many more than are wanted."""


class StoreSearch:
    """Ranks as `rank` would all the stories that may be shown. With no `model`, it does read them all."""

    def __init__(self, snapshot: Snapshot, model: ServingModel | None, now: int) -> None:
        self._snapshot, self._model, self._now = snapshot, model, now

    def story(self, story_id: str) -> Story | None:
        stories = [*self._snapshot.coded_among([story_id]), *self._snapshot.released(self._now)]
        return next((story for story in stories if story.id == story_id and not story.is_notice), None)

    def ranked(self, query: Story, wanted: Filter, limit: int) -> list[tuple[Story, float]]:
        snapshot, model = self._snapshot, self._model
        if model is None:
            return rank(list(snapshot.coded_stories(self._now)), query, wanted, limit)
        # A model that was fitted without some imports lacks what they changed.
        since = model.imports if snapshot.import_version() > model.imports else model.model_version
        changed = snapshot.training_changed_ids(min(since, model.model_version))
        newer = [*snapshot.coded_among(changed), *snapshot.released(self._now)]
        outdated = {*changed, *(story.id for story in newer), *model.coder.provisional_ids}

        candidates = self._candidates(model.coder.searcher.without(outdated), query, wanted, limit)
        unread = _unread(model.coder.fitted, outdated.union(story.id for story in candidates))
        return rank([*newer, *candidates], query, wanted, limit, unread)

    def _candidates(self, searcher: Searcher, query: Story, wanted: Filter, limit: int) -> list[CodedStory]:
        most = SPARE_CANDIDATES + _CANDIDATES_PER_RESULT * limit

        def best_of(searched: Searcher) -> list[CodedStory]:
            return self._snapshot.coded_among(each.id for each in searched.ranked(query, most, whole_words=True))

        # Listing the stories that a filter admits is slow if they are many, and is then seldom needed.
        found = best_of(searcher)
        if len(found) < most or 4 * sum(map(wanted.admits_story, found)) >= most:
            return found
        admitted = Filtered(self._snapshot.session, [[code] for code in wanted.codes], wanted.start, wanted.end)
        return best_of(searcher.among(admitted.ids()))


def _unread(fitted: Segment, ids: set[str]) -> Unread:
    """The stories of the index but for those with these ids."""
    numbers = np.array(fitted.numbers_of(ids), np.int64)
    lexicon = fitted.lexicon
    others = np.bincount(lexicon.numbered(fitted.hashed(numbers)).keys, minlength=lexicon.width)

    def frequencies(terms: Rows) -> Array:
        keys = lexicon.numbered(terms).keys
        return np.asarray(lexicon.frequencies[keys] - others[keys])

    return Unread(len(fitted.ids) - len(numbers), frequencies)
