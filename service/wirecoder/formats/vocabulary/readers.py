"""Merges one or more files into a vocabulary, and checks its parents and successors."""

import re
from collections.abc import Iterable, Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from io import BufferedReader
from pathlib import Path

from msgspec.structs import replace

from wirecoder.domain import limits
from wirecoder.domain.validation.values import read_text
from wirecoder.domain.vocabulary import Concept, Vocabulary
from wirecoder.formats.files import Position, lines_of, opened
from wirecoder.formats.vocabulary.iptc import read_iptc
from wirecoder.formats.vocabulary.table import read_table
from wirecoder.support.errors import BadInput

FILE_BYTES = 64 * 1024 * 1024
"""A SKOS or JSON file is read whole. Media Topics in ten languages is 2 MB."""

_TURTLE = re.compile(rb"(?:\s|#[^\n]*\n)*(?:@prefix|@base|PREFIX\s|BASE\s|<(?:https?|urn):)")


def read_vocabulary(paths: Sequence[Path], language: str = "en") -> Vocabulary:
    """Entries for the same code are merged, so a short house list can block some of IPTC's codes."""
    concepts: dict[str, Concept] = {}
    places: dict[str, str] = {}
    for path in paths:
        with opened(path) as (stream, position):
            earlier, empty = Vocabulary(list(concepts.values())), True
            for concept in _concepts_in(stream, position, language):
                code, empty = earlier.resolve(_checked(concept).code), False
                concepts[code] = _merged(concepts.get(code, Concept(code)), concept)
                places[code] = str(position)
            if empty:
                position.number = 0
                raise BadInput("the file holds no codes", "empty")
    # An alias that two concepts share goes to the later, so assignable concepts are sorted last.
    ordered = sorted(concepts.values(), key=lambda concept: (concept.assignable, concept.code))
    draft = Vocabulary(ordered)
    linked = [_linked(concept, draft, places[concept.code]) for concept in ordered]
    _refuse_cycles({concept.code: concept.parents for concept in linked}, "ancestor", places)
    _refuse_cycles({it.code: [it.replaced_by] for it in linked if it.replaced_by}, "replacement", places)
    return Vocabulary(linked)


def _concepts_in(stream: BufferedReader, position: Position, language: str) -> Iterable[Concept]:
    start = stream.peek(1).removeprefix(b"\xef\xbb\xbf").lstrip()
    is_turtle = bool(_TURTLE.match(start)) or position.file.lower().endswith((".ttl", ".ttl.gz"))
    if is_turtle or start.startswith(b"<"):
        from wirecoder.formats.vocabulary.skos import read_skos

        content = stream.read(FILE_BYTES + 1)
        _check_size(len(content))
        return read_skos(content.removeprefix(b"\xef\xbb\xbf"), language, is_xml=not is_turtle)
    if start.startswith(b"{"):
        return read_iptc("".join(_bounded(lines_of(stream, position))), language)
    return read_table(stream, position)


def _bounded(lines: Iterator[str]) -> Iterator[str]:
    size = 0
    for line in lines:
        _check_size(size := size + len(line))
        yield line


def _check_size(size: int) -> None:
    if size > FILE_BYTES:
        raise BadInput(f"the file is larger than {FILE_BYTES:,} bytes", "too_large")


def _checked(concept: Concept) -> Concept:
    if not 0 < len(concept.code) <= limits.CODE_LENGTH:
        raise BadInput(f"a code must have 1 to {limits.CODE_LENGTH} characters, and {concept.code!r:.60} has not")
    text = "".join((concept.code, *concept.labels, *concept.aliases))
    if read_text(text, "a concept") != text:
        raise BadInput(f"{concept.code!r} has half of a surrogate pair in its code or labels", "malformed")
    return concept


def _merged(earlier: Concept, later: Concept) -> Concept:
    return Concept(
        earlier.code,
        labels=tuple(dict.fromkeys(later.labels + earlier.labels)),
        parents=tuple(dict.fromkeys(earlier.parents + later.parents)),
        retired=earlier.retired or later.retired,
        replaced_by=later.replaced_by or earlier.replaced_by,
        blocked=earlier.blocked or later.blocked,
        aliases=tuple(dict.fromkeys(earlier.aliases + later.aliases)),
    )


def _linked(concept: Concept, vocabulary: Vocabulary, place: str) -> Concept:
    """The concept with its parents and successor in the vocabulary's own spelling. Unknown ones are refused."""

    def known(code: str, relation: str) -> str:
        if code not in vocabulary:
            raise BadInput(f"{place}: the {relation} of {concept.code!r}, {code!r}, is not in the vocabulary")
        return vocabulary.resolve(code)

    return replace(
        concept,
        parents=tuple(known(parent, "parent") for parent in concept.parents),
        replaced_by=concept.replaced_by and known(concept.replaced_by, "replacement"),
    )


def _refuse_cycles(links: dict[str, Sequence[str]], relation: str, places: dict[str, str]) -> None:
    try:
        TopologicalSorter(links).prepare()
    except CycleError as error:
        cycle = error.args[1]
        raise BadInput(f"{places[cycle[0]]}: {cycle[0]!r} is its own {relation}: {' > '.join(cycle):.200}") from None
