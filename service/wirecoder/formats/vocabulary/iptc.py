"""IPTC's NewsCodes, such as Media Topics, in the JSON in which IPTC publishes them."""

import re
from collections.abc import Iterable

import msgspec

from wirecoder.domain.newscodes import to_qcode
from wirecoder.domain.vocabulary import Concept
from wirecoder.formats.vocabulary.labels import in_language
from wirecoder.support.errors import BadInput

_MISTAGGED = {"se": "sv", "dk": "da"}
_QCODE = re.compile(r"\b[a-z]+:[0-9]{8}\b")
_ADVICE = re.compile(r"\b(use|merged into)\b(.*)", re.IGNORECASE)


class _Entry(msgspec.Struct, rename="camel"):
    uri: str
    qcode: str = ""
    pref_label: dict[str, str] = {}
    broader: list[str] = []
    exact_match: list[str] = []
    retired: str = ""
    note: dict[str, str] = {}
    change_note: dict[str, str] = {}


class _Scheme(msgspec.Struct, rename="camel"):
    concept_set: list[_Entry]


def read_iptc(content: str, language: str) -> list[Concept]:
    try:
        entries = msgspec.json.decode(content, type=_Scheme).concept_set
    except (msgspec.DecodeError, RecursionError) as error:
        raise BadInput(f"not IPTC's NewsCodes JSON: {error}", "malformed") from None
    codes = {entry.uri: entry.qcode or to_qcode(entry.uri) for entry in entries}
    known = set(codes.values())
    concepts = []
    for entry in entries:
        code = codes[entry.uri]
        labels = ((_MISTAGGED.get(tag, tag), label) for tag, label in entry.pref_label.items())
        parents = (codes.get(parent, parent) for parent in entry.broader)
        successor = successor_in([*entry.change_note.values(), *entry.note.values()], code) if entry.retired else None
        concepts.append(
            Concept(
                code,
                labels=tuple(in_language(labels, language)),
                parents=tuple(parent for parent in parents if parent in known),
                retired=bool(entry.retired),
                replaced_by=successor if successor in known else None,
                aliases=(
                    *([entry.uri] if to_qcode(entry.uri) != code else []),
                    *subject_codes(entry.exact_match, code),
                ),
            )
        )
    return concepts


def successor_in(notes: Iterable[str], code: str) -> str | None:
    """IPTC names a successor only in prose. It is taken where a note says to use one code, and offers no choice."""
    for note in notes:
        if (advice := _ADVICE.search(note)) and not re.search(r"\bor\b|such as", advice[2]):
            named = set(_QCODE.findall(advice[2])) - {code}
            if len(named) == 1:
                return str(named.pop())
    return None


def subject_codes(matches: Iterable[str], code: str) -> list[str]:
    """The legacy Subject Codes that mean the same as a Media Topic. Most agencies still send those."""
    return sorted(match for match in map(to_qcode, matches) if match.startswith("subj:") and code.startswith("medtop:"))
