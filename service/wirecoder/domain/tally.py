"""Right, wrong and missed codes, and the shares that follow from them."""

from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import astuple


class Tally(Struct, frozen=True):
    """A share is None where nothing has been counted that could give it."""

    right: int = 0
    wrong: int = 0
    missed: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.right + other.right, self.wrong + other.wrong, self.missed + other.missed)

    @property
    def precision(self) -> float | None:
        return _share(self.right, self.wrong)

    @property
    def recall(self) -> float | None:
        return _share(self.right, self.missed)

    @property
    def f1(self) -> float | None:
        return _share(2 * self.right, self.wrong + self.missed)


def _share(part: int, rest: int) -> float | None:
    return part / (part + rest) if part + rest else None


def most_used(tallies: Mapping[str, Tally], most: int) -> list[str]:
    """The names with the most codes counted. Of equals, the lesser name leads."""
    return sorted(tallies, key=lambda name: (-sum(astuple(tallies[name])), name))[:most]
