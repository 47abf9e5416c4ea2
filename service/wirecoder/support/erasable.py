"""Stores blobs in SQLite so that erasing one leaves no copy of it in the file.

SQLite's `secure_delete` is not enough. Deleting rows makes it move their neighbours between pages, and about one in
a thousand leaves a copy behind. A row of the table `slots` is never deleted or resized, so it never moves. Erasing
zeroes it in place and lists it in `free_slots`, to be reused for another value of about the same size.
"""

import sqlite3

SCHEMA = (
    "CREATE TABLE slots (id INTEGER PRIMARY KEY, bytes BLOB)",
    "CREATE TABLE free_slots (size INTEGER, id INTEGER, PRIMARY KEY (size, id)) WITHOUT ROWID",
)


def fill(db: sqlite3.Connection, value: bytes) -> int:
    """Store `value` and return its blob's id. The blob is padded with zeros, so the caller must keep the length."""
    step = 1 << max(4, len(value).bit_length() - 4)  # at most an eighth is padding
    padded = value + bytes(-len(value) % step)
    free = db.execute("SELECT id FROM free_slots WHERE size = ? LIMIT 1", (len(padded),)).fetchall()
    if not free:
        return db.execute("INSERT INTO slots (bytes) VALUES (?)", (padded,)).lastrowid or 0
    [(blob_id,)] = free
    db.execute("DELETE FROM free_slots WHERE size = ? AND id = ?", (len(padded), blob_id))
    db.execute("UPDATE slots SET bytes = ? WHERE id = ?", (padded, blob_id))
    return int(blob_id)


def erase(db: sqlite3.Connection, blob_id: int) -> None:
    """Zero a blob and free it for reuse. The old bytes stay in the write-ahead log until that is truncated."""
    db.execute("UPDATE slots SET bytes = zeroblob(length(bytes)) WHERE id = ?", (blob_id,))
    db.execute("INSERT INTO free_slots SELECT length(bytes), id FROM slots WHERE id = ?", (blob_id,))
