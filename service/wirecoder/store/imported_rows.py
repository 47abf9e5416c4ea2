"""The rows that imports have given for one version of a story, any of which can be taken out again. Pure."""

from collections.abc import Sequence
from functools import reduce

from wirecoder.domain.lifecycle import superseded
from wirecoder.domain.messages import CodedStory
from wirecoder.store.facts.stories import Erased, Imported, ImportedRow

OVERWRITTEN_KEPT = 8


def with_row(earlier: Imported | None, story: CodedStory, import_id: str) -> Imported:
    """The version once this row is imported over it. If the row changes nothing, that is `earlier` itself."""
    if earlier is None:
        return Imported(story, import_id)
    if superseded(earlier.story, story) == earlier.story:
        return earlier
    version = _version([*_rows(earlier), ImportedRow(story, import_id)], is_trimmed=earlier.is_trimmed)
    return trimmed(version) if len(version.overwritten) > OVERWRITTEN_KEPT else version


def without_import(version: Imported, import_id: str) -> Imported | Erased:
    """The version as the other imports' rows leave it. The oldest row stays if what it overwrote is forgotten."""
    rows = [
        row
        for place, row in enumerate(_rows(version))
        if row.import_id != import_id or (place == 0 and version.is_trimmed)
    ]
    return _version(rows, is_trimmed=version.is_trimmed) if rows else Erased(version.key, version.story_id, None)


def has_row_from(version: Imported, import_id: str) -> bool:
    return any(row.import_id == import_id for row in _rows(version))


def trimmed(version: Imported) -> Imported:
    """The same version with its oldest overwritten row forgotten. It must have one."""
    oldest, second, *rest = _rows(version)
    return _version([ImportedRow(superseded(oldest.story, second.story), second.import_id), *rest], is_trimmed=True)


def _rows(version: Imported) -> list[ImportedRow]:
    return [*version.overwritten, ImportedRow(version.notice or version.story, version.import_id)]


def _version(rows: Sequence[ImportedRow], *, is_trimmed: bool) -> Imported:
    *overwritten, last = rows
    story = reduce(superseded, (row.story for row in rows))
    return Imported(story, last.import_id, None if story == last.story else last.story, tuple(overwritten), is_trimmed)
