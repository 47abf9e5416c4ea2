"""Finds the codes that a correction starts from, with the help of the store and the serving model."""

from collections.abc import Sequence

from msgspec.structs import replace

from wirecoder.classifier.coder import Coder
from wirecoder.domain.messages import Assignment, CodedStory, Story
from wirecoder.runtime.serving_model import ServingModel
from wirecoder.runtime.targets import LEAST_CONFIDENCE, candidates_of
from wirecoder.store.coding import UNSEEN
from wirecoder.store.corrections import in_force_at
from wirecoder.store.facts import Judged
from wirecoder.store.judging import codes_by_giver, judged_codes, near_copies
from wirecoder.store.snapshot import Snapshot
from wirecoder.store.stored_story import StoredStory


class Judge:
    """Blocks, and is good for as long as the snapshot is open. `model` is None until one has been fitted."""

    def __init__(self, snapshot: Snapshot, model: ServingModel | None) -> None:
        self._snapshot = snapshot
        self._model = model

    @property
    def awaits_model(self) -> bool:
        return self._model is None and self._snapshot.has_training_stories()

    def judged(self, assignment: Assignment, text: Story | None, story: StoredStory) -> Judged:
        copies = self.corrected_copies(assignment, story)

        def uncorrected() -> list[str] | None:
            coded = text and self._coded_without(text, [story, *copies])
            return codes_by_giver(coded)[0] if coded else None

        were_in_force = in_force_at(self._snapshot, [story, *copies], assignment.index_version)
        return judged_codes(assignment, story, copies, were_in_force, uncorrected)

    def unseen(self, text: Story, story: StoredStory) -> Judged | None:
        assignment = self._coded_without(text, [story])
        if assignment is None:
            return None
        judged = judged_codes(assignment, story, self.corrected_copies(assignment, story), (), lambda: None)
        return replace(judged, assignment_id=UNSEEN)

    def corrected_copies(self, assignment: Assignment, story: StoredStory) -> list[StoredStory]:
        ids = set(near_copies(assignment)).difference(story.life.ids)
        return [copy for copy in self._snapshot.stories(ids) if copy.corrections] if ids else []

    def candidates(self, assignment: Assignment, text: Story, story: StoredStory) -> dict[str, float] | None:
        """An assignment leaves out the codes below the threshold, so the model is asked for them before it learns."""
        coder = self._coder_without([story])
        if coder is None or assignment.reason not in (None, "low_confidence"):
            return None
        thresholds = coder.thresholds
        (generous,) = coder.with_thresholds(dict.fromkeys(thresholds, LEAST_CONFIDENCE)).classify([text], reasons=False)
        return candidates_of(assignment, generous, thresholds)

    def _coded_without(self, text: Story, stories: Sequence[StoredStory]) -> Assignment | None:
        coder = self._coder_without(stories)
        return coder.classify([text], reasons=False)[0] if coder else None

    def _coder_without(self, stories: Sequence[StoredStory]) -> Coder | None:
        """As if nobody had corrected these stories: an imported one has its archive's codes, and the rest are gone."""
        if self._model is None:
            return None
        coder, vocabulary = self._model.coder, self._model.vocabulary
        if corrected := [story for story in stories if story.corrections]:
            archived = [
                CodedStory(
                    id=story.life.id,
                    headline=story.text.story.headline,
                    body=story.text.story.body,
                    codes=vocabulary.current(story.life.codes),
                    **story.text.story.origin,
                )
                for story in corrected
                if story.state == "coded" and story.text and story.life.codes is not None
            ]
            coder = coder.taught(archived, forget=[id for story in corrected for id in story.life.ids])
        return coder
