"""A batch's neighbours among the fitted stories. Their exact cosines are worked out only if something reads them."""

from wirecoder.classifier.compiled import Rows
from wirecoder.classifier.index.segment import Segment


class Neighbours:
    """For one thread."""

    __slots__ = ("_candidates", "_count", "_nearest", "_segment", "_vectors", "estimated")

    def __init__(self, segment: Segment, vectors: Rows, count: int) -> None:
        self._segment, self._vectors, self._count = segment, vectors, count
        self._candidates, self.estimated = segment.candidates(vectors, count)
        """In order of estimated similarity. They may vote, but are never shown."""
        self._nearest: Rows | None = None

    @property
    def nearest(self) -> Rows:
        """Nearest first, with exact cosines."""
        if self._nearest is None:
            self._nearest = self._segment.rescored(self._vectors, self._candidates, self._count)
        return self._nearest

    @nearest.setter
    def nearest(self, with_taught: Rows) -> None:
        self._nearest = with_taught

    def has_any(self, story: int) -> bool:
        starts = (self.estimated if self._nearest is None else self._nearest).starts
        return bool(starts[story] < starts[story + 1])
