"""Where the values of a compacted topic lie, so that erasing one leaves no trace of it in the file.

SQLite's `secure_delete` is not enough. Deleting rows makes it shuffle their neighbours between pages, and about one
in a thousand leaves a copy behind. A slot is never deleted or resized, so it never moves: it is zeroed where it
lies, and later given to another value of about its size.
"""

import sqlite3

SCHEMA = (
    "CREATE TABLE slots (id INTEGER PRIMARY KEY, bytes BLOB)",
    "CREATE TABLE free_slots (size INTEGER, id INTEGER, PRIMARY KEY (size, id)) WITHOUT ROWID",
)


def fill(db: sqlite3.Connection, value: bytes) -> int:
    """The slot that now begins with `value`."""
    step = 1 << max(4, len(value).bit_length() - 4)  # at most an eighth is padding
    padded = value + bytes(-len(value) % step)
    free = db.execute("SELECT id FROM free_slots WHERE size = ? LIMIT 1", (len(padded),)).fetchall()
    if not free:
        return db.execute("INSERT INTO slots (bytes) VALUES (?)", (padded,)).lastrowid or 0
    [(slot,)] = free
    db.execute("DELETE FROM free_slots WHERE size = ? AND id = ?", (len(padded), slot))
    db.execute("UPDATE slots SET bytes = ? WHERE id = ?", (padded, slot))
    return int(slot)


def erase(db: sqlite3.Connection, slot: int) -> None:
    db.execute("UPDATE slots SET bytes = zeroblob(length(bytes)) WHERE id = ?", (slot,))
    db.execute("INSERT INTO free_slots SELECT length(bytes), id FROM slots WHERE id = ?", (slot,))
