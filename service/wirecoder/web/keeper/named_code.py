"""A code that a rule or an edit names, which may have been replaced since."""

from msgspec import Struct

from wirecoder.domain.vocabulary import Vocabulary


class NamedCode(Struct):
    """`current` is the code that stands for it today. It is null if this one was retired with no successor."""

    code: str
    label: str | None
    current: str | None

    @classmethod
    def of(cls, code: str, vocabulary: Vocabulary) -> "NamedCode":
        return cls(code, vocabulary.label(code), vocabulary.current_code(code))
