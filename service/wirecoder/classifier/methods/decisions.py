"""From confidences to the codes that are given."""

import numpy as np

from wirecoder.classifier.compiled import Array, Rows, filled, kernel, rank, room_for, row_of
from wirecoder.domain.limits import CODES_PER_STORY

MARGINS = (1.35, 1.2, 1.1, 1.05, 1.02)
"""A decision is close when a code's odds are within such a factor of the threshold's, on either side."""

REVIEWED = 0.15
"""The share of stories that editors can be asked to look at."""

SWAY = 0.25
"""A story is unsure when its close decisions are at least this share of those and the codes that it clearly has."""


def margin_for(confidences: Rows, thresholds: Array) -> float:
    """The widest margin that leaves few enough of these held-out stories unsure."""
    most = REVIEWED * confidences.height
    return next((margin for margin in MARGINS if decide(confidences, thresholds, margin)[2].sum() <= most), MARGINS[-1])


@kernel
def decide(confidences: Rows, thresholds: Array, margin: float) -> tuple[Rows, Array, Array]:
    """Each story's codes, surest first; their confidences to four places; and whether it is unsure."""
    height = len(confidences.starts) - 1
    given = room_for(height, len(confidences.keys))
    unsure = np.zeros(height, np.bool_)
    for story in range(height):
        codes, chances = row_of(confidences, story)
        start, count, close, clear = given.starts[story], 0, 0, 0
        keys, values = given.keys[start : start + CODES_PER_STORY], given.values[start : start + CODES_PER_STORY]
        for place, code in enumerate(codes):
            chance, threshold = chances[place], thresholds[code]
            odds, threshold_odds = chance * (1 - threshold), threshold * (1 - chance)
            close += (odds < margin * threshold_odds) & (threshold_odds < margin * odds)
            clear += odds >= margin * threshold_odds
            if chance >= threshold and chance > 0:
                count = rank(keys, values, count, code, chance)
        given.starts[story + 1], unsure[story] = start + count, close > 0 and close >= SWAY * (close + clear)
    given = filled(given)
    return given, to_four_places(given.values), unsure


@kernel
def to_four_places(shares: Array) -> Array:
    """As float64, so that they print short."""
    rounded = np.empty(len(shares))
    for place, share in enumerate(shares):
        rounded[place] = np.ceil(share * 1e4 - 0.01) / 1e4
    return rounded
