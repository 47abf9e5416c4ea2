"""Facts about the store as a whole."""

from typing import Literal

from msgspec import Struct

from wirecoder.store.facts.base import BaseFact


class FormatStamp(BaseFact, tag="stamp"):
    """Written first, and again before any fact that needs a later `format`. Of several ids, the earliest counts."""

    store_id: str
    format: int

    @property
    def key(self) -> str:
        return f"stamp/{self.store_id}"


class ImportCounts(Struct):
    """Each row of the archive is counted once, and `held` is how many of the stored ones are held."""

    stored: int = 0
    unchanged: int = 0
    killed: int = 0
    repeated: int = 0
    held: int = 0


class ImportEntry(Struct):
    """One import, as it is listed. `digest` is of its rows, and `counts` are known once it has finished."""

    id: str
    at: int
    files: list[str]
    rows: int
    digest: bytes
    state: Literal["unfinished", "finished", "partly_undone", "undone"] = "unfinished"
    counts: ImportCounts | None = None
    relies_on: dict[str, int] = {}
    """For each earlier import, how many of this one's rows it had stored already."""


class Restore(Struct):
    """`checksum` is the backup's. `padding` means nothing: see `store.restoring`."""

    checksum: bytes
    padding: bytes = b""


class Importing(BaseFact, tag="importing"):
    """Marks the start or the end of an import, so that no model is fitted on half of one.

    With an `entry` or a `restore` it is a record of that, under a key of its own. Version 0.1.0 takes it for a plain
    mark, so `ended` must be true of it as one.
    """

    ended: bool
    entry: ImportEntry | None = None
    restore: Restore | None = None

    @property
    def key(self) -> str:
        if self.entry:
            return f"imports/{self.entry.id}"
        return "restoring" if self.restore else "importing"


class VocabularyLoaded(BaseFact, tag="vocabularies"):
    """The vocabulary in force: its concepts as MessagePack, compressed with zlib."""

    concepts: bytes
    turns: int = 0
    """How many of the keeper's edits came before it. Later ones are laid over it."""

    @property
    def key(self) -> str:
        return "vocabulary"


class RulesLoaded(BaseFact, tag="rules"):
    """A file of `count` editorial rules, as UTF-8 compressed with zlib. Its `id` is random, so none overwrites another.

    Replicas parse the text, so a new key in a rule needs a new format.
    """

    FORMAT = 3

    id: str
    time: int
    file: str
    count: int
    text: bytes

    @property
    def key(self) -> str:
        return f"rules/{self.id}"
