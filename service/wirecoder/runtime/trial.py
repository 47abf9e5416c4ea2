"""Compares two ways of fitting a model, on the stories that editors judged last.

A serving model has learnt each correction already, so it cannot be scored on one. Both sides are therefore fitted
afresh, one after the other, without those stories.
"""

from collections.abc import Iterable, Mapping, Sequence
from heapq import heappush, heappushpop
from typing import NamedTuple

from msgspec import structs

from wirecoder.classifier.coder import Coder
from wirecoder.classifier.index.duplicates import NEAR_DUPLICATE
from wirecoder.classifier.index.pins import text_digest
from wirecoder.classifier.meaning.interface import Pretrained
from wirecoder.classifier.recipe import Recipe
from wirecoder.domain.messages import Story
from wirecoder.domain.tally import Tally
from wirecoder.domain.training_story import TrainingStory
from wirecoder.domain.vocabulary import Vocabulary
from wirecoder.runtime.comparison import Comparison, compare, tally_of
from wirecoder.runtime.training_set import TrainingSet
from wirecoder.store.cache import Cache

MOST_STORIES = 500


class Side(NamedTuple):
    recipe: Recipe
    imports: int


class Teacher(NamedTuple):
    """What `--meaning` adds to a fit."""

    meaning: Pretrained
    wire: Sequence[Story]

    def public_in(self, stories: TrainingSet) -> "Teacher":
        """Without the wire's stories that are held or killed there. Call it before iterating."""
        return self._replace(wire=stories.public(self.wire))


class Marks(NamedTuple):
    """How many stories a side has, and its tally for each judged story of which it knew no near copy."""

    stories: int
    tallies: Mapping[str, Tally]


def run_trial(
    cache: Cache, serving: Side, other: Side, fewest: int, teacher: Teacher | None = None
) -> tuple[Comparison, int] | None:
    """The comparison and how many stories the other side has. None, with no fit, if there are too few to judge by."""
    with TrainingSet(cache, serving.imports) as stories:
        judged = last_judged(stories)
    if len(judged) < fewest:
        return None

    def marks(side: Side) -> Marks:
        with TrainingSet(cache, side.imports) as stories:
            own = teacher and teacher.public_in(stories)
            return marks_of(stories, side.recipe, stories.vocabulary, judged, own)

    serving_marks, other_marks = marks(serving), marks(other)
    return paired(serving_marks, other_marks), other_marks.stories


def last_judged(stories: Iterable[TrainingStory]) -> list[TrainingStory]:
    """The last stories whose whole set of codes an editor settled. At least as many others are left to fit on."""
    last: list[tuple[tuple[int, int, int], str, TrainingStory]] = []
    count = 0
    for story in stories:
        if story.is_notice:
            continue
        count += 1
        if story.corrected:
            (heappush if len(last) < MOST_STORIES else heappushpop)(last, (story.corrected, story.id, story))
    newest_first = [story for *_, story in sorted(last, reverse=True)[: count // 2]]
    # Copies of one story are one piece of evidence.
    return list({text_digest(story): story for story in reversed(newest_first)}.values())


def marks_of(
    stories: Iterable[TrainingStory],
    recipe: Recipe,
    vocabulary: Vocabulary,
    judged: Sequence[TrainingStory],
    teacher: Teacher | None = None,
) -> Marks:
    """Fit with no pins, and without the judged stories under any id, and then code those."""
    ids, texts = {story.id for story in judged}, set(map(text_digest, judged))
    unjudged = (
        structs.replace(story, pins=(), corrected=None)
        for story in stories
        if ids.isdisjoint((story.id, *story.earlier_ids)) and text_digest(story) not in texts
    )
    if teacher:
        wire = [story for story in teacher.wire if story.id not in ids and text_digest(story) not in texts]
        teacher = teacher._replace(wire=wire)
    coder = fit_as_served(unjudged, recipe, vocabulary, teacher).with_vocabulary(vocabulary)
    tallies = {
        story.id: tally_of([code.code for code in assignment.codes], story.codes)
        for story, assignment in zip(judged, coder.classify(judged), strict=True)
        if all(neighbour.similarity < NEAR_DUPLICATE for neighbour in assignment.neighbours)
    }
    return Marks(len(coder) + len(judged), tallies)


def fit_as_served(
    stories: Iterable[TrainingStory], recipe: Recipe, vocabulary: Vocabulary, teacher: Teacher | None
) -> Coder:
    if teacher:
        return Coder.fit(stories, recipe, vocabulary=vocabulary, meaning=teacher.meaning, uncoded=teacher.wire)
    return Coder.fit(stories, recipe, labels=vocabulary.labels())


def paired(serving: Marks, other: Marks) -> Comparison:
    both = sorted(serving.tallies.keys() & other.tallies.keys())
    return compare([serving.tallies[id] for id in both], [other.tallies[id] for id in both])
