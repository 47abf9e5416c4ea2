"""The library's entry point: fit a coder on an archive, then code stories with it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import copy
from functools import cached_property
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import Any, cast

import numpy as np
from msgspec import structs

from wirecoder.classifier import saving
from wirecoder.classifier.finishing import Finisher
from wirecoder.classifier.finishing.interface import Context
from wirecoder.classifier.index.index import Index
from wirecoder.classifier.index.intake import batches, take_in
from wirecoder.classifier.index.segment import Segment
from wirecoder.classifier.meaning.interface import Pretrained
from wirecoder.classifier.methods.interface import Method
from wirecoder.classifier.methods.model import Model
from wirecoder.classifier.recipe import ALL_SCHEMES, Recipe
from wirecoder.classifier.scorer import Scorer
from wirecoder.classifier.searcher import Searcher
from wirecoder.domain.messages import Assignment, CodedStory, Neighbour, Story
from wirecoder.domain.rules.book import RuleBook
from wirecoder.domain.rules.checking import check_rules
from wirecoder.domain.rules.rule import NO_RULES, Rules
from wirecoder.domain.tally import Tally
from wirecoder.domain.training_story import in_vocabulary
from wirecoder.domain.validation.records import as_coded_story, as_story
from wirecoder.domain.vocabulary import Concept, Vocabulary
from wirecoder.support.errors import WirecoderError
from wirecoder.support.progress import Progress, silent

_NO_VOCABULARY = Vocabulary()


class Coder:
    """An immutable snapshot of a model and its stories, safe to share between threads. Make one by `fit` or `load`."""

    def __init__(self, recipe: Recipe, scorer: Scorer) -> None:
        model, index, codes = scorer.model, scorer.index, scorer.codes
        self.recipe = recipe
        self.codes = codes
        """Every code that it knows: the fitted ones in sorted order, then those that it has been taught."""
        self._scorer, self._model, self._index, self._provisional = scorer, model, index, scorer.provisional
        self._context = Context(
            model=model,
            index=index,
            index_is_empty=not (len(index.fitted) or self.fresh),
            codes=codes,
            thresholds=scorer.lessons.thresholds(codes, recipe),
            limits=model.limits_with(codes[len(model.codes) :], index.fresh.codes),
            vocabulary=_NO_VOCABULARY,
            with_ancestors=False,
            provisional=scorer.provisional,
        )
        self._finishers: dict[bool, Finisher] = {}
        """By whether reasons are wanted. Each is made on first use."""

    @classmethod
    def fit(
        cls,
        stories: Iterable[CodedStory | Mapping[str, Any]],
        recipe: Recipe | None = None,
        *,
        labels: Mapping[str, Sequence[str]] | None = None,
        vocabulary: Vocabulary = _NO_VOCABULARY,
        meaning: Pretrained | None = None,
        uncoded: Iterable[Story | Mapping[str, Any]] = (),
        progress: Progress = silent,
    ) -> "Coder":
        """Fit on an archive, which is read once and by the lifecycle's rules.

        Of rows with one id the highest version counts, and of two copies the later. Canceled, held and replaced stories
        are left out. `labels` gives each code's names, which are looked for in a story's text. So does a
        `vocabulary`, which the archive's codes and the assignments then obey. With `meaning`, a pretrained model codes
        the `uncoded` stories provisionally, and the coder learns from those too.
        """
        from wirecoder.classifier import training  # It brings in SciPy, which is slow to import.

        recipe = recipe or Recipe()
        labels = {**vocabulary.labels(), **(labels or {})}
        rows, codings = in_vocabulary(map(as_coded_story, stories), vocabulary), None
        if meaning is not None:
            from wirecoder.classifier.meaning import teacher

            def lexical(coded: Sequence[CodedStory], others: Sequence[Story]) -> list[dict[str, float]]:
                return cls.fit(coded, labels=labels).scores(others)

            rows = list(rows)
            named = [Concept(code, tuple(names)) for code, names in labels.items() if code not in vocabulary]
            codings = teacher.teach(
                rows, map(as_story, uncoded), Vocabulary([*named, *vocabulary.concepts]), meaning, lexical, progress
            )
            meaning.save()
        elif any(True for _ in uncoded):
            raise WirecoderError("uncoded stories teach nothing without `meaning`")
        fitted, later = ((), rows) if codings and codings.is_words_alone else (rows, ())
        scorer = training.fit_scorer(fitted, codings, recipe, labels, vocabulary.concepts, progress)
        coder = cls(recipe, scorer).with_vocabulary(vocabulary)
        return coder.taught(later) if later else coder

    def classify(
        self, stories: Iterable[Story | Mapping[str, Any]], reasons: bool = True, *, checked: bool = False
    ) -> list[Assignment]:
        """One assignment for each story, in order. Leaving out the reasons is faster and changes no code.

        With `checked`, each must be a story that `as_story` or `read_stories` returned, and is not checked again.
        """
        if (finisher := self._finishers.get(reasons)) is None:
            finisher = self._finishers[reasons] = Finisher(structs.replace(self._context, with_reasons=reasons))
        assignments = []
        for batch in batches(cast("Iterable[Story]", stories) if checked else map(as_story, stories)):
            assignments += finisher.finish(self._scorer.score(batch))
        return assignments

    def scores(self, stories: Iterable[Story | Mapping[str, Any]]) -> list[dict[str, float]]:
        """Every candidate code of each story, on the same scale as `threshold`. No finishing step is applied."""
        scores: list[dict[str, float]] = []
        for batch in batches(map(as_story, stories)):
            starts, codes, confidences = self._scorer.score(batch).confidences
            values = self._model.as_scores(confidences).tolist()
            pairs = [(self.codes[code], value) for code, value in zip(codes.tolist(), values, strict=True)]
            scores += (_highest(pairs[start:end]) for start, end in pairwise(starts.tolist()))
        return scores

    def search(
        self, query: Story | Mapping[str, Any], limit: int = 10, among: Collection[str] | None = None
    ) -> list[Neighbour]:
        """The stories most like `query` by exact cosine. With `among`, only stories with those ids are searched."""
        searcher = self.searcher if among is None else self.searcher.among(among)
        return searcher.ranked(as_story(query), limit)

    @property
    def searcher(self) -> Searcher:
        """Over its coded stories, less those that are coded only provisionally."""
        fitted, *fresh = self._index.segments
        return Searcher(self._scorer, [fitted.without(self.provisional_ids), *fresh])

    def taught(self, stories: Iterable[CodedStory | Mapping[str, Any]], forget: Iterable[str] = ()) -> "Coder":
        """A new coder that has dropped the ids in `forget` and learnt `stories`, with no refit.

        Each call is read as one archive by the lifecycle's rules, and a story in it takes the place of any with its
        ids. A notice that neither holds nor kills changes nothing. A coder remembers no versions and no kills from one
        call to the next. The stories' codes obey its vocabulary, as in a fit.
        """
        rows = in_vocabulary(map(as_coded_story, stories), self.vocabulary)
        method = self._model.method
        intake = take_in(rows, method.STEMS, variants=self._model.folds_variants, field_names=method.story_fields())
        codes = self.codes + sorted({code for codes in intake.codes for code in codes}.difference(self.codes))
        tier = self._scorer.tier_of(intake, codes) if intake.ids else None
        index = self._index.changed(
            intake.superseded.union([forget] if isinstance(forget, str) else forget), tier, intake.rulings
        )
        return self._successor(self._model, index, codes)

    def with_thresholds(self, thresholds: Mapping[str, float]) -> "Coder":
        """A coder with some of its `thresholds` changed. It shares this coder's stories, so it is cheap to make."""
        return self._successor(self._model.with_thresholds(thresholds), self._index, self.codes)

    def with_vocabulary(self, vocabulary: Vocabulary, *, ancestors: bool = False) -> "Coder":
        """A coder whose assignments obey `vocabulary` and carry its labels, and have each code's ancestors if asked.

        It shares this coder's model and stories, so it is cheap to make. `taught` keeps the choice, but `save` keeps
        the vocabulary of the fit.
        """
        if vocabulary is self._context.vocabulary and ancestors == self._context.with_ancestors:
            return self
        book = RuleBook(self.rules, vocabulary) if self.rules else None
        return self._finishing_with(vocabulary=vocabulary, with_ancestors=ancestors, rules=book)

    def with_rules(self, rules: Rules, *, check: bool = True) -> "Coder":
        """A coder whose assignments obey these editorial rules, and no others. `taught` and `save` keep them.

        With `check`, a contradiction or a code that neither its stories nor its vocabulary has raises `BadInput`.
        """
        if check:
            check_rules(rules, self.vocabulary, self.codes)
        return self._finishing_with(rules=RuleBook(rules, self.vocabulary) if rules else None)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a folder that holds ids, codes and hashed terms, but no text. It overwrites only a saved model."""
        saving.save(Path(path), self.recipe, self._scorer, self.rules)

    @classmethod
    def load(cls, path: str | PathLike[str], *, quick: bool = False) -> "Coder":
        """With `quick`, the checksums are tested only if a file has been written to since it was saved."""
        recipe, scorer, rules = saving.load(Path(path), quick)
        coder = cls(recipe, scorer)
        coder = coder.with_vocabulary(Vocabulary(scorer.concepts)) if scorer.concepts else coder
        return coder.with_rules(rules, check=False)

    def __len__(self) -> int:
        """How many coded stories it has. Those that are coded only provisionally do not count."""
        return len(self._index.fitted) + self.fresh - len(self.provisional_ids)

    def __bool__(self) -> bool:
        """Always true. Otherwise `__len__` would make a coder with no stories false."""
        return True

    @property
    def fresh(self) -> int:
        """How many of its stories it has been taught since the fit."""
        return len(self._index.fresh)

    @property
    def fitted(self) -> Segment:
        """The stories that it was fitted on, as terms and codes."""
        return self._index.fitted

    @property
    def vocabulary(self) -> Vocabulary:
        """The one that its assignments obey. It is empty if there is none."""
        return self._context.vocabulary

    @property
    def rules(self) -> Rules:
        """The editorial rules that its assignments obey. They are empty if there are none."""
        return self._context.rules.rules if self._context.rules else NO_RULES

    @property
    def is_provisional(self) -> bool:
        """Whether it was fitted on any provisional codings."""
        return self._provisional is not None

    @cached_property
    def provisional_ids(self) -> list[str]:
        """The ids of the stories that only a pretrained model has coded."""
        if self._provisional is None:
            return []
        fitted = self._index.fitted
        return [
            fitted.ids[story] for story in np.flatnonzero(self._provisional.stories & fitted.live[: len(fitted.ids)])
        ]

    @property
    def threshold(self) -> float:
        """The least score at which a code is given.

        A scheme with a target has its own. Where the fit tuned the threshold, a rare code's is lower.
        """
        if self.recipe.threshold is not None:
            return self.recipe.threshold
        return float(self._model.as_scores(np.array([self._model.thresholds[ALL_SCHEMES]]))[0])

    @property
    def thresholds(self) -> dict[str, float]:
        """The least confidence for a code of each scheme that has a target, and under `all` for the rest."""
        return dict(self._model.thresholds)

    @property
    def holdout(self) -> dict[str, Tally]:
        """By scheme, the right, wrong and missed codes of the fit's held-out stories, at the thresholds in force."""
        return dict(self._model.holdout)

    @property
    def findings(self) -> list[str]:
        """What the fit worked out about how the archive was coded, a sentence for each."""
        limits = self._model.limits.described() if self._model.limits else []
        return [*map(str, self._model.gaps), *limits]

    def _successor(self, model: Model[Method], index: Index, codes: list[str]) -> "Coder":
        coder, kept = Coder(self.recipe, self._scorer.changed(model, index, codes)), self._context
        return coder._finishing_with(vocabulary=kept.vocabulary, with_ancestors=kept.with_ancestors, rules=kept.rules)

    def _finishing_with(self, **changes: Any) -> "Coder":
        coder = copy(self)
        coder._context, coder._finishers = structs.replace(self._context, **changes), {}
        return coder


def _highest(scores: list[tuple[str, float]]) -> dict[str, float]:
    highest = dict(scores)
    if len(highest) < len(scores):
        highest.update(sorted(scores, key=lambda pair: pair[1]))
    highest.pop("", None)
    return highest
