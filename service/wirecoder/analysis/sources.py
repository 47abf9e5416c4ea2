"""Everything that a fit takes besides the coded stories, so that each of an evaluation's fits takes the same."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from wirecoder.classifier.coder import Coder
from wirecoder.classifier.meaning.interface import Pretrained
from wirecoder.classifier.recipe import Recipe
from wirecoder.domain.messages import CodedStory, Story
from wirecoder.domain.rules.rule import NO_RULES, Rules
from wirecoder.domain.vocabulary import Vocabulary
from wirecoder.support.progress import Progress, silent


@dataclass(frozen=True)
class Sources:
    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    meaning: Pretrained | None = None
    uncoded: Sequence[Story] = ()
    rules: Rules = NO_RULES
    """They are not checked, as a fit on part of an archive may lack their codes."""

    def fit(self, stories: Iterable[CodedStory], recipe: Recipe, progress: Progress = silent) -> Coder:
        coder = Coder.fit(
            stories, recipe, vocabulary=self.vocabulary, meaning=self.meaning, uncoded=self.uncoded, progress=progress
        )
        return coder.with_rules(self.rules, check=False)


NO_SOURCES = Sources()
