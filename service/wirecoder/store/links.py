"""Follows `replaces` through a table with the columns `story_id` and `replaces`, as the cache and the ledger have."""

from collections.abc import Iterable

from wirecoder.domain.links import Link
from wirecoder.support.database import Session
from wirecoder.support.iterables import batched

_IDS_AT_ONCE = 500


def links_from(session: Session, table: str, ids: Iterable[str]) -> set[Link]:
    """Every link that can be reached from these ids, in either direction. Each chain is walked once."""
    links: set[Link] = set()
    reached: set[str] = set()
    for some in batched((story_id for story_id in ids if story_id not in reached), _IDS_AT_ONCE):
        # The plus signs keep SQLite on the index by story, which would otherwise lose to the one on `replaces`.
        found = session.run(
            f"""WITH RECURSIVE chain (id) AS (
                    SELECT * FROM (VALUES {",".join(["(?)"] * len(some))})
                    UNION SELECT replaces FROM chain CROSS JOIN {table} ON story_id = id WHERE +replaces NOTNULL
                    UNION SELECT story_id FROM chain CROSS JOIN {table} ON replaces = id
                )
                SELECT DISTINCT story_id, replaces FROM chain CROSS JOIN {table} ON replaces = id
                WHERE story_id != replaces""",
            some,
        ).fetchall()
        links.update(found)
        reached.update(*found)
    return links
