"""The stored stories that may be shown, by code and date. SQLite does the counting and sorting, from indexes alone."""

from collections.abc import Collection, Sequence

from msgspec import json

from wirecoder.support.database import Session

_DATED = "SELECT id, dated FROM stories WHERE text_key NOTNULL AND dated >= :start AND dated < :end"
_OUTSIDE = """SELECT id FROM stories WHERE text_key NOTNULL AND dated < :start
              UNION ALL SELECT id FROM stories WHERE text_key NOTNULL AND dated >= :end"""
_CODED = """SELECT DISTINCT story_id AS id, dated FROM codings
            WHERE code IN (SELECT value FROM json_each(:{})) AND dated >= :start AND dated < :end"""


class Filtered:
    """Those that have a code from each of the `groups`, and are dated from `start` and before `end`."""

    def __init__(self, session: Session, groups: Sequence[Collection[str]], start: int | None, end: int | None) -> None:
        codes = {f"codes{number}": json.encode(list(group)).decode() for number, group in enumerate(groups)}
        self._session, self._query = session, " INTERSECT ".join(map(_CODED.format, codes)) or _DATED
        self._values = {
            "start": -(2**63) if start is None else start,
            "end": 2**63 - 1 if end is None else end,
            **codes,
        }

    def count(self) -> int:
        return int(self._session.run(f"SELECT count(*) FROM ({self._query})", self._values).fetchone()[0])

    def ids(self) -> set[str]:
        return self._ids_of(self._query)

    def others(self) -> set[str] | None:
        """The ids of the stories left out, if those are the fewer. Only a period is likely to admit most."""
        if self._query != _DATED:
            return None
        (left_out,) = self._session.run(f"SELECT count(*) FROM ({_OUTSIDE})", self._values).fetchone()
        return self._ids_of(_OUTSIDE) if left_out < self.count() else None

    def newest(self, limit: int) -> dict[str, int]:
        """Their dates, by id."""
        return dict(self._session.run(f"{self._query} ORDER BY dated DESC, id DESC LIMIT {limit:d}", self._values))

    def _ids_of(self, query: str) -> set[str]:
        # As one value, since Python takes longer over a row than SQLite does.
        (ids,) = self._session.run(f"SELECT json_group_array(id) FROM ({query})", self._values).fetchone()
        return json.decode(ids, type=set[str])
