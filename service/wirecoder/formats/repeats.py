"""Rows of an archive that share an id and a version. Whoever reads them takes the last, so that must be right."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import groupby

from msgspec.structs import astuple, replace

from wirecoder.domain.messages import CodedStory
from wirecoder.domain.validation.values import Fields, read_codes, scalar


class Revisions:
    """Puts an agency's copies of one version in the order they were made, across files. It keeps no text."""

    def __init__(self) -> None:
        self._texts: dict[tuple[str, str], datetime] = {}
        self._notices: dict[tuple[str, str], Fields] = {}

    def in_order(self, items: Iterable[Fields]) -> Iterator[Fields]:
        """An outdated copy is dropped, and a notice is repeated after an older text. A kill always counts."""
        for item in items:
            revised, key = item.get("revised"), (scalar(item.get("id")), scalar(item.get("version")))
            if revised is None or item.get("status") == "canceled":
                yield item
            elif revised >= self._texts.get(key, revised):
                notice = self._notices.get(key)
                later = [notice] if notice and notice["revised"] > revised else []
                if item.get("headline") or item.get("body"):
                    self._texts[key] = revised
                    yield from (item, *later)
                elif not later:
                    self._notices[key] = item
                    yield item


def with_codes_merged(rows: Iterable[CodedStory]) -> Iterator[CodedStory]:
    """For a table with a row for each story and code: rows that differ in nothing else add up their codes.

    Such rows that are next to each other become one. Where they are apart, the last has the codes of all.
    """
    known: dict[int, list[str]] = {}
    for key, alike in groupby(rows, lambda row: hash(astuple(row)[:-1])):
        for story in alike:
            known[key] = read_codes(known[key] + story.codes) if key in known else story.codes
        yield replace(story, codes=known[key])
