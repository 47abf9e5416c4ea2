"""The graph that `replaces` makes of story ids. Each function takes time linear in the ids and links that it meets."""

from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable, Iterator

Link = tuple[str, str]
"""An id, and the id that it replaces."""


def link_between(story_id: str, replaces: str | None) -> Link | None:
    """A story that names itself in `replaces` replaces nothing."""
    return (story_id, replaces) if replaces and replaces != story_id else None


class Links:
    """Which ids are joined, in either direction. A link that was added twice must be removed twice."""

    def __init__(self, links: Iterable[Link] = ()) -> None:
        self._adjacent: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for link in links:
            self.add(link)

    def add(self, link: Link) -> None:
        for one, other in (link, link[::-1]):
            self._adjacent[one][other] += 1

    def remove(self, link: Link) -> None:
        for one, other in (link, link[::-1]):
            self._adjacent[one][other] -= 1

    def reachable(self, start: str, skipping: Container[str] = ()) -> list[str]:
        """`start` and every id joined to it, without passing through `skipping`."""
        if start not in self._adjacent:
            return [start]
        found, seen = [start], {start}
        for story_id in found:
            for other, count in self._adjacent[story_id].items():
                if count and other not in seen and other not in skipping:
                    seen.add(other)
                    found.append(other)
        return found

    def groups(self, ids: Iterable[str]) -> Iterator[list[str]]:
        """The ids of each story that these distinct ids belong to, once for each story."""
        grouped: set[str] = set()
        for story_id in ids:
            if story_id not in grouped:
                group = self.reachable(story_id)
                if len(group) > 1:
                    grouped.update(group)
                yield group


def chain_lengths(ids: Collection[str], links: Iterable[Link]) -> dict[str, int]:
    """For each id, the most links that can be followed from it, first id to second. With a cycle ahead, `len(ids)`."""
    sources, unresolved = defaultdict(list), Counter[str]()
    for source, target in set(links):
        sources[target].append(source)
        unresolved[source] += 1
    lengths = dict.fromkeys(ids, len(ids))
    resolved = [(story_id, 0) for story_id in ids if not unresolved[story_id]]
    # Breadth first, so the last of an id's targets to be resolved is the one with the longest chain.
    for target, length in resolved:
        lengths[target] = length
        for source in sources[target]:
            unresolved[source] -= 1
            if not unresolved[source]:
                resolved.append((source, length + 1))
    return lengths
