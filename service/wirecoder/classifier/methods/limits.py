"""How many codes of each scheme a story takes, as the archive's editors have kept to it."""

import numpy as np
from msgspec import Struct, structs

from wirecoder.classifier.compiled import Array, Rows, kernel, row_of
from wirecoder.classifier.index.archive import Archive
from wirecoder.domain.limits import CODES_PER_STORY

EXCEPTIONS = 0.01
"""The share of stories that may break a limit, as slips."""

LEAST_STORIES = 20
"""A limit is believed only if this many stories, and a tenth of those with the scheme, are right at it."""

EXEMPT_SHARE = 0.5
"""A code that comes on top of a full set in more than this share of its stories is outside its scheme's limits."""

LEAST_TOTAL = 0.3
"""A scheme is filled only if its candidates' confidences sum to this. Otherwise the story is like nothing known."""


class Limits(Struct, frozen=True):
    """`fewest` and `most` are by scheme. `schemes` has each code's, or -1 if no limit counts the code."""

    names: list[str]
    fewest: Array
    most: Array
    schemes: Array

    @classmethod
    def of(cls, archive: Archive) -> "Limits":
        names, schemes = archive.schemes()
        codes, bounds = archive.segment.codes, []
        for scheme in range(len(names)):
            counts = np.bincount(codes.owners[schemes[codes.keys] == scheme], minlength=codes.height)
            bounds.append(_bounds(counts[archive.coded_for(scheme)]))
        fewest, most = np.array(bounds, np.int64).reshape(-1, 2).T.copy()
        return cls(names, fewest, most, np.empty(0, np.int64)).with_codes(schemes, codes, np.empty(0, np.int64))

    def with_codes(self, schemes: Array, stories: Rows, settled: Array) -> "Limits":
        """A copy that covers further codes too, given their schemes (or -1) and the codes of the stories with them.

        Those stories may exempt any code but the ones numbered in `settled`.
        """
        is_limited = np.append((self.fewest > 0) | (self.most < CODES_PER_STORY), False)
        every = np.append(self.schemes, np.where(is_limited[schemes], schemes, -1))
        own = every[stories.keys]
        _, place, sizes = np.unique(stories.owners * np.int64(len(is_limited)) + own + 1, False, True, True)
        over = np.bincount(stories.keys, sizes[place] > np.append(self.most, CODES_PER_STORY)[own], len(every))
        is_exempt = over > EXEMPT_SHARE * np.bincount(stories.keys, minlength=len(every))
        is_exempt[settled] = False
        return structs.replace(self, schemes=np.where(is_exempt, -1, every))

    def schemes_of_one(self) -> Array:
        """Each code's scheme if a story takes exactly one of it, and otherwise -1."""
        takes_one = np.append((self.fewest == 1) & (self.most == 1), False)
        return np.where(takes_one[self.schemes], self.schemes, -1)

    def described(self) -> list[str]:
        """A sentence for each scheme that has a limit."""
        sentences = []
        for name, fewest, most in zip(self.names, self.fewest.tolist(), self.most.tolist(), strict=True):
            bounds = [f"at least {fewest}"] * (fewest > 0) + [f"at most {most}"] * (most < CODES_PER_STORY)
            if bounds:
                count = f"exactly {most}" if fewest == most else " and ".join(bounds)
                sentences.append(f"A story takes {count} of the codes in {name}")
        return sentences

    def standings(self, confidences: Rows) -> Array:
        """What to compare with the thresholds: 1 for a code that its scheme needs, and 0 for one that has no room."""
        return _standings(confidences, self.schemes, self.fewest, self.most)


def _bounds(counts: Array) -> tuple[int, int]:
    """The fewest and the most, from each story's number of codes."""
    stories = np.bincount(counts, minlength=1)
    up_to, slips = stories.cumsum(), EXCEPTIONS * np.count_nonzero(counts)
    fewest, most = int(np.argmax(up_to > slips)), int(np.argmax(up_to >= len(counts) - slips))
    enough = max(LEAST_STORIES, np.count_nonzero(counts) / 10)
    return fewest if stories[fewest] >= enough else 0, most if most and stories[most] >= enough else CODES_PER_STORY


@kernel
def _standings(confidences: Rows, schemes: Array, fewest: Array, most: Array) -> Array:
    standings, own_schemes = confidences.values.copy(), np.empty(len(confidences.keys), np.int32)
    for story in range(len(confidences.starts) - 1):
        codes, values = row_of(confidences, story)
        for place, code in enumerate(codes):
            own_schemes[place] = schemes[code]
        for place, value in enumerate(values):
            scheme = own_schemes[place]
            if scheme < 0:
                continue
            ahead, total = np.int32(0), np.float32(0)
            for other in range(len(values)):
                is_ahead = (values[other] > value) | ((values[other] == value) & (other < place))
                ahead = np.int32(ahead + np.int32(is_ahead & (own_schemes[other] == scheme)))
            if ahead >= most[scheme]:
                standings[confidences.starts[story] + place] = 0
            elif ahead < fewest[scheme]:
                for other in range(len(values)):
                    total += values[other] * (own_schemes[other] == scheme)
                if total >= LEAST_TOTAL:
                    standings[confidences.starts[story] + place] = 1
    return standings
