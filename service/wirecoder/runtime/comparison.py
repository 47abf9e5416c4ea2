"""Whether one model is worse than another on the same stories, allowing for chance. Pure."""

from collections.abc import Collection, Sequence
from math import sqrt

from msgspec import Struct

from wirecoder.domain.tally import Tally

FEWEST_STORIES = 30
"""With fewer judged stories than this there is no verdict."""

_LEAST_LOSS = 0.01
"""A smaller loss of F1 is not worth an alert, however sure it is."""

_Z = 1.96


class Comparison(Struct, frozen=True):
    """`error` is the standard error of the difference in F1."""

    stories: int
    serving: Tally
    other: Tally
    error: float

    @property
    def gain_interval(self) -> tuple[float, float]:
        """A 95% interval for the other model's F1 less the serving one's."""
        gain = (self.other.f1 or 0) - (self.serving.f1 or 0)
        return gain - _Z * self.error, gain + _Z * self.error

    @property
    def has_enough_stories(self) -> bool:
        return self.stories >= FEWEST_STORIES

    @property
    def is_clearly_worse(self) -> bool:
        return self.has_enough_stories and self.gain_interval[1] < -_LEAST_LOSS


def tally_of(given: Collection[str], right: Collection[str]) -> Tally:
    hits = len(set(given).intersection(right))
    return Tally(hits, len(given) - hits, len(right) - hits)


def compare(serving: Sequence[Tally], other: Sequence[Tally]) -> Comparison:
    """From each model's tally for each story, in the same order.

    The test is paired, and its unit is the story, as a story's codes go wrong together. F1 is a ratio of sums, so its
    error comes from each story's influence on it (the delta method).
    """
    differences = [one - another for one, another in zip(_influences(serving), _influences(other), strict=True)]
    error = sqrt(sum(each**2 for each in differences))
    return Comparison(len(serving), sum(serving, Tally()), sum(other, Tally()), error)


def _influences(tallies: Sequence[Tally]) -> list[float]:
    sizes = [2 * tally.right + tally.wrong + tally.missed for tally in tallies]
    f1, total = sum(tallies, Tally()).f1 or 0, sum(sizes) or 1
    return [(2 * tally.right - f1 * size) / total for tally, size in zip(tallies, sizes, strict=True)]
