"""Whether a story has any code of a scheme at all. Names are judged against each other, so they cannot tell.

The yardstick is a list of general news subjects. A story that is no nearer to any code than stories are to those
subjects by chance is about something else. A scheme whose codes are unlike them all, as people are, is seldom needed.
"""

import numpy as np

from wirecoder.classifier.compiled import Array
from wirecoder.classifier.meaning.matrices import blocks, unit
from wirecoder.classifier.meaning.wire import Wire
from wirecoder.classifier.methods.calibration import logistic

GENERAL_SUBJECTS = (
    "politics", "elections", "government", "diplomacy", "war", "terrorism", "protests", "crime", "courts", "police",
    "accidents", "disasters", "weather", "climate", "wildlife", "business", "company results", "banks", "stock markets",
    "trade", "the economy", "jobs", "housing", "energy", "farming", "industry", "transport", "shops", "technology",
    "the internet", "science", "space", "health", "disease", "hospitals", "schools", "religion", "immigration",
    "poverty", "families", "food", "travel", "fashion", "music", "films", "television", "books", "art", "celebrities",
    "football", "athletics", "sport", "history", "video games",
)  # fmt: skip

NEARNESS, SIZE, GENERALITY, INTERCEPT = 1.6, 0.24, 6.2, -6.9
"""A logistic regression, fitted on 25 pairs of a wire and a whole or partial vocabulary, in three languages."""

BROAD, BREADTH = 0.3, 10
"""A scheme leaves few stories out if the average general subject has a code that is nearer to it than the first."""

LEAST_DEVIATION = 0.02


def relevance(wire: Wire, codes: Array, general: Array) -> Array:
    """Each story's probability of having a code. The others are the vectors of the codes and of `GENERAL_SUBJECTS`."""
    codes, general = (unit(vectors - general.mean(0)) for vectors in (codes, general))
    by_chance = max(float((wire.vectors @ general.T).std()), LEAST_DEVIATION)
    nearest = np.concatenate([(wire.vectors[it] @ codes.T).max(1) for it in blocks(len(wire.vectors), len(codes))])
    alike = codes @ general.T
    generality, breadth = alike.max(1).mean(), max(alike.max(0).mean() - BROAD, 0)
    of_scheme = SIZE * np.log(len(codes)) + GENERALITY * generality + BREADTH * breadth + INTERCEPT
    return logistic(NEARNESS * wire.averaged(nearest) / by_chance + of_scheme).astype(np.float32)
