"""When two stories have the same desk, source or language."""

from unicodedata import normalize

_LONGEST = 200
"""In characters. The rest of a longer name is not compared."""


def normal_name(name: str | None) -> str:
    """A desk or a source, whatever its case and spacing."""
    return " ".join(normalize("NFKC", (name or "")[:_LONGEST]).casefold().split())


def language_tags(tag: str | None) -> list[str]:
    """A tag and each that is broader, broadest first: `zh`, `zh-hant` and `zh-hant-tw`."""
    parts = normal_name(tag).replace("_", "-").split("-")
    return ["-".join(parts[:end]) for end in range(1, len(parts) + 1)]
