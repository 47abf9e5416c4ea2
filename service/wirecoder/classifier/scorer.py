"""From a batch's text to the confidences of its candidate codes."""

from collections.abc import Sequence

import numpy as np
from msgspec import structs

from wirecoder.classifier.compiled import Rows
from wirecoder.classifier.finishing.interface import ScoredBatch
from wirecoder.classifier.index.fields import Fields, FieldsOf
from wirecoder.classifier.index.fresh import Tier
from wirecoder.classifier.index.index import Index
from wirecoder.classifier.index.intake import Intake
from wirecoder.classifier.index.neighbours import Neighbours
from wirecoder.classifier.languages import LanguageTest
from wirecoder.classifier.methods.interface import Batch, Method
from wirecoder.classifier.methods.model import Model
from wirecoder.classifier.methods.residuals import residuals_of
from wirecoder.classifier.provisional import Provisional
from wirecoder.classifier.teaching import Lessons
from wirecoder.classifier.text.terms import ScannedText, read_fields
from wirecoder.domain.messages import Story
from wirecoder.domain.vocabulary import Concept


class Scorer:
    """Immutable. `codes` are the model's, and then those that have been taught since the fit."""

    def __init__(
        self,
        model: Model[Method],
        index: Index,
        codes: list[str],
        provisional: Provisional | None,
        concepts: Sequence[Concept],
        languages: LanguageTest | None = None,
    ) -> None:
        self.model, self.index, self.codes, self.provisional = model, index, codes, provisional
        self.concepts = concepts
        """Those of the vocabulary that the model was fitted with."""
        self.lessons = Lessons(model, index, codes, provisional.given_among(concepts, codes) if provisional else ())
        self._has_lessons = bool(self.lessons)
        self._languages = languages or LanguageTest(index.fitted.lexicon, model.languages)
        self._story_fields = model.method.story_fields()

    def changed(self, model: Model[Method], index: Index, codes: list[str]) -> "Scorer":
        """One of the same fit, with other thresholds or taught stories."""
        return Scorer(model, index, codes, self.provisional, self.concepts, self._languages)

    def score(self, stories: list[Story]) -> ScoredBatch:
        texts: list[str] = []
        for story in stories:
            texts += ("", "") if story.status == "canceled" else (story.headline, story.body)
        fields = FieldsOf(stories, self._story_fields)
        batch = self._batch(self._read(texts), fields)
        scored = ScoredBatch(stories, batch.scanned, batch.vectors, batch.neighbours, self._confidences(batch))
        if self._has_lessons:
            near = batch.neighbours
            near.nearest, confidences = self.lessons.apply(scored.hashed_vectors(), near.nearest, scored.confidences)
            scored = structs.replace(scored, confidences=confidences)
        return self._without_unfamiliar(scored)

    def tier_of(self, intake: Intake, codes: list[str]) -> Tier:
        """Stories to be taught, with their residuals. `codes` are this scorer's, and then any that they add."""
        numbers = {code: number for number, code in enumerate(codes)}
        story_codes = Rows.of([numbers[code] for code in story] for story in intake.codes)
        batch = self._batch(ScannedText(intake.terms, intake.mentions.astype(np.uint32), b""), intake.fields)
        residuals = residuals_of(self._confidences(batch), story_codes, len(codes))
        return Tier.of(intake.ids, batch.vectors._replace(keys=intake.terms.keys), story_codes, residuals)

    def _read(self, texts: list[str]) -> ScannedText:
        return read_fields(texts, self.model.method.STEMS, self.model.folds_variants)

    def _batch(self, scanned: ScannedText, fields: Fields) -> Batch:
        fitted = self.index.fitted
        vectors = fitted.lexicon.vectors(scanned.terms, self.model.idf)
        return Batch(scanned, vectors, Neighbours(fitted, vectors, self.model.neighbours), fitted, fields)

    def _confidences(self, batch: Batch) -> Rows:
        confidences = self.model.confidences(batch)
        return self.provisional.confidences(confidences, batch.neighbours.nearest) if self.provisional else confidences

    def _without_unfamiliar(self, scored: ScoredBatch) -> ScoredBatch:
        if self.provisional and self.provisional.has_words:
            return scored
        found = self._languages.unfamiliar(scored.stories, scored.scanned, scored.vectors, self.index)
        if not len(found):
            return scored
        confidences = scored.confidences.where(~np.isin(scored.confidences.owners, found))
        return structs.replace(scored, confidences=confidences, unfamiliar=frozenset(found.tolist()))
