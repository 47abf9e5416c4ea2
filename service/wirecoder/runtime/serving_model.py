"""The coder, the vocabulary and their versions at one moment: all that coding a story depends on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from msgspec import structs

from wirecoder.classifier.coder import Coder
from wirecoder.domain.messages import Assignment, Story
from wirecoder.domain.training_story import Pin, TrainingStory
from wirecoder.domain.vocabulary import Vocabulary
from wirecoder.store.snapshot import Snapshot

FRESH_FULL = 10_000
"""So many stories learnt since the last fit call for another."""


@dataclass(frozen=True)
class ServingModel:
    """A version is a position in the training topic: what the model was fitted on, and what the index has reached."""

    coder: Coder
    vocabulary: Vocabulary
    model_version: int
    index_version: int
    fitted_stories: int
    changes: int = 0
    """How many times a story has changed since the fit."""

    @classmethod
    def of(cls, coder: Coder, version: int) -> "ServingModel":
        """A model as it was fitted. It must be `refreshed` before use, which also gives it the vocabulary."""
        return cls(coder, Vocabulary(()), version, version, len(coder))

    def code(self, stories: Sequence[Story], *, reasons: bool, ancestors: bool) -> list[Assignment]:
        coder = self.coder.with_vocabulary(self.vocabulary, ancestors=ancestors) if self.vocabulary else self.coder
        assignments = coder.classify(stories, reasons=reasons)
        for assignment in assignments:
            assignment.index_version, assignment.model_version = self.index_version, self.model_version
        return assignments

    def refreshed(self, snapshot: Snapshot) -> "ServingModel":
        """Brought up to the store with no refit."""
        vocabulary = self.vocabulary
        if snapshot.vocabulary_version() > (self.index_version if vocabulary.concepts else 0):
            vocabulary = snapshot.vocabulary()

        lessons: list[TrainingStory] = []
        forget, changes = [], self.changes
        room = 2 * FRESH_FULL - self.coder.fresh
        for story_id, lesson in snapshot.changes(self.index_version):
            changes += 1
            if lesson is None:
                forget.append(story_id)
            # A bulk import that overflows the fresh segment waits for the refit. An editor's word never does.
            elif len(lessons) < room or lesson.pins or lesson.corrected:
                lessons.append(lesson)
        coder = self.coder.taught(in_force(lessons, vocabulary), forget) if lessons or forget else self.coder
        return replace(self, coder=coder, vocabulary=vocabulary, index_version=snapshot.position, changes=changes)


def in_force(lessons: Iterable[TrainingStory], vocabulary: Vocabulary) -> Iterable[TrainingStory]:
    """Lessons in today's vocabulary. What is stored stays as people gave it."""
    return (_in_force(lesson, vocabulary) for lesson in lessons) if vocabulary.concepts else lessons


def _in_force(lesson: TrainingStory, vocabulary: Vocabulary) -> TrainingStory:
    """An editor who removed a code has removed it under its older spellings too."""
    oldest_first = sorted(lesson.pins, key=lambda pin: (pin.order, pin.wanted))
    pins = {code: Pin(code, pin.wanted, pin.order) for pin in oldest_first for code in vocabulary.current([pin.code])}
    codes = [code for code in vocabulary.current(lesson.codes) if code not in pins or pins[code].wanted]
    return structs.replace(lesson, codes=codes, pins=tuple(pins.values()))
