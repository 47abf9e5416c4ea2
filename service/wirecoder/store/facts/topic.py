"""Facts about the store as a whole."""

from wirecoder.store.facts.base import BaseFact


class FormatStamp(BaseFact, tag="stamp"):
    """The topic's first record. A topic that was made again has another, which tells a replica to drop its copy."""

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
