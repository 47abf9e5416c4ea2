"""Which stories are drawn for audit. Pure."""

import zlib


class AuditDraw:
    """It follows from a story's id and the store's, so every replica draws the same, on the wire and over HTTP."""

    def __init__(self, share: float, store_id: str) -> None:
        self._below = share * 2**32
        self._salt = zlib.crc32(store_id.encode())

    def takes(self, story_id: str) -> bool:
        return zlib.crc32(story_id.encode(), self._salt) < self._below
