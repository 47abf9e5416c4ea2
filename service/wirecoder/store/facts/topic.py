"""Facts about the store as a whole."""

from wirecoder.store.facts.base import BaseFact


class FormatStamp(BaseFact, tag="stamp"):
    """Written first, and again before any fact that needs a later `format`. Of several ids, the earliest counts."""

    store_id: str
    format: int

    @property
    def key(self) -> str:
        return f"stamp/{self.store_id}"


class Importing(BaseFact, tag="importing"):
    """Marks the start or the end of an import, so that no model is fitted on half of one."""

    ended: bool

    @property
    def key(self) -> str:
        return "importing"


class VocabularyLoaded(BaseFact, tag="vocabularies"):
    """The vocabulary in force: its concepts as MessagePack, compressed with zlib."""

    concepts: bytes

    @property
    def key(self) -> str:
        return "vocabulary"
