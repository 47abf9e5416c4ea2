"""Right, wrong and missed codes, and the shares that follow from them."""

from msgspec import Struct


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
