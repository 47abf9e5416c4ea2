"""How far a share measured on a random sample of stories may be from the truth."""

from collections.abc import Sequence
from math import sqrt

_Z = 1.96


def interval(stories: Sequence[tuple[int, int]]) -> tuple[float, float] | None:
    """A 95% interval for precision or recall, from each story's right codes and its wrong (or missed) ones.

    A story's codes tend to go wrong together, so they are not independent trials. This is Wilson's interval on the
    effective sample size: the number of independent trials that would vary as much as these stories do.
    """
    counted = [(right, right + rest) for right, rest in stories if right + rest]
    if not counted:
        return None
    codes = sum(total for _, total in counted)
    share = sum(right for right, _ in counted) / codes
    variance = sum((right - share * total) ** 2 for right, total in counted) / codes**2
    trials = min(codes, share * (1 - share) / variance) if variance > 1e-12 else len(counted)

    centre = share + _Z**2 / (2 * trials)
    reach = _Z * sqrt(share * (1 - share) / trials + _Z**2 / (4 * trials**2))
    scale = 1 + _Z**2 / trials
    return max(0.0, (centre - reach) / scale), min(1.0, (centre + reach) / scale)
