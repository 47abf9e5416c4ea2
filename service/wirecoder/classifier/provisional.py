"""What a model keeps of its provisional codings: whose they are, and how far to believe what it learnt from them."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from wirecoder.classifier.compiled import Array, Rows, kernel, row_of
from wirecoder.classifier.index.duplicates import NEAR_DUPLICATE
from wirecoder.classifier.methods.calibration import logistic, logit
from wirecoder.domain.vocabulary import Concept


class Provisional(Struct, frozen=True):
    stories: Array
    """A mask of the fitted stories that no editor has coded at all."""
    codes: Rows
    """For each fitted story, its provisional codes and the teacher's probability of each."""
    scaling: Array
    """For each code, the weights of `scaling_inputs`."""
    has_words: bool
    """Whether lists of words stood in for most stories. Those do not show what a language looks like."""

    def given_among(self, concepts: Sequence[Concept], codes: list[str]) -> list[int]:
        """The numbers of the vocabulary's codes that the teacher gave. Any other it only copied from editors."""
        named = {concept.code for concept in concepts}
        return [code for code in np.flatnonzero(np.bincount(self.codes.keys)).tolist() if codes[code] in named]

    def confidences(self, scores: Rows, neighbours: Rows) -> Rows:
        """The model learnt to agree with its teacher, so its scores are not yet the probability of being right."""
        return scores._replace(values=_capped(rescaled(scores, self.scaling), neighbours, self.codes))


def scaling_inputs(scores: Array) -> Array:
    """Log-odds below and above even have a slope each, as agreeing with the teacher can make a code only so sure."""
    odds = logit(scores)
    return np.column_stack([odds, np.ones(len(odds)), odds.clip(0)])


def rescaled(scores: Rows, scaling: Array) -> Rows:
    odds = (scaling_inputs(scores.values) * scaling[scores.keys]).sum(1)
    return scores._replace(values=logistic(odds).astype(np.float32))


@kernel
def _capped(confidences: Rows, neighbours: Rows, provisional: Rows) -> Array:
    """A story that was itself coded provisionally is its own nearest neighbour, which is no further evidence."""
    for story in range(len(confidences.starts) - 1):
        near, similarities = row_of(neighbours, story)
        if len(near) and similarities[0] >= NEAR_DUPLICATE:
            codes, values = row_of(confidences, story)
            theirs, probabilities = row_of(provisional, near[0])
            for place, code in enumerate(codes):
                for other, their_code in enumerate(theirs):
                    if code == their_code:
                        values[place] = min(values[place], probabilities[other])
    return confidences.values
