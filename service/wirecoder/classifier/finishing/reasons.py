"""Why a code was given: the story's words that weigh most for it, and the neighbours that carry it."""

from itertools import pairwise

import numpy as np

from wirecoder.classifier.compiled import (
    Array,
    Rows,
    filled,
    int64,
    kernel,
    prefetch_rows,
    rank,
    room_for,
    row_of,
    tight,
)
from wirecoder.classifier.finishing.interface import Context, Draft, ScoredBatch
from wirecoder.classifier.methods.common_words import are_common
from wirecoder.classifier.methods.decisions import to_four_places
from wirecoder.classifier.text.terms import BEGIN, END, Bags
from wirecoder.domain.messages import Neighbour

WORDS_PER_CODE = 4
NEIGHBOURS_PER_CODE = 3
NEAREST_SHOWN = 10
"""An assignment names this many neighbours, and any further one that a code cites."""

FAINT = 0.2
"""A word is left out if it weighs less than this share of the code's heaviest."""

LONGEST_WORD = 80
"""In bytes. A longer run of letters is no help to a reader."""

_SPACE, _BETWEEN_WORDS, _BETWEEN_CODES = b" \t\n"


def is_needed(context: Context) -> bool:
    return context.with_reasons


def apply(draft: Draft, batch: ScoredBatch, context: Context) -> None:
    index, given = context.index, draft.given
    shown, cited = cite(batch.neighbours, given, index.fitted.codes, index.fresh.codes)
    neighbours = list(map(Neighbour, index.ids_of(shown.keys.tolist()), to_four_places(shown.values).tolist()))
    for assignment, (start, end) in zip(draft.assignments, pairwise(shown.starts.tolist()), strict=True):
        assignment.neighbours = neighbours[start:end]

    words = telling_words(batch.bags, batch.vectors, given, context.model.clues, len(context.codes))
    ids, codes = index.ids_of(cited.keys.tolist()), draft.given_codes
    for entry, (start, end) in enumerate(pairwise(cited.starts.tolist())):
        code = codes[entry]
        code.terms, code.neighbours = words[entry], ids[start:end]
        if not code.terms and code.neighbours:
            # No word of the story has a fitted weight for the code, so show those that it shares with a neighbour.
            story = int(np.searchsorted(given.starts, entry, "right")) - 1
            code.terms = shared_words(batch.bags, batch.vectors, story, index.vector_of(int(cited.keys[start])))


def telling_words(bags: Bags, vectors: Rows, given: Rows, clues: Rows, code_count: int) -> list[list[str]]:
    """For each entry of `given`, the heaviest words as the writer spelt them."""
    spelt = _spell(np.frombuffer(bags.text, np.uint8), bags.mentions, vectors, given, clues, code_count)
    return [words.split("\t") if words else [] for words in str(spelt.data, "utf-8").split("\n")]


def shared_words(bags: Bags, vectors: Rows, story: int, neighbour: Rows) -> list[str]:
    """The words that do most to make a story like one neighbour, whose vector is by hash."""
    span = bags.terms.span(story)
    _, ours, theirs = np.intersect1d(bags.terms.keys[span], neighbour.keys, assume_unique=True, return_indices=True)
    heaviest = ours[np.argsort(-vectors.values[span][ours] * neighbour.values[theirs], kind="stable")]
    heaviest = heaviest[~are_common(bags.terms.keys[span][heaviest])]
    words = dict.fromkeys(bags.spelling(span.start + entry) for entry in heaviest[: 2 * WORDS_PER_CODE])
    return [word for word in words if len(word.encode()) <= LONGEST_WORD][:WORDS_PER_CODE]


@kernel
def cite(neighbours: Rows, given: Rows, fitted: Rows, fresh: Rows) -> tuple[Rows, Rows]:
    """The neighbours that each story shows, and for each entry of `given`, the nearest that carry the code.

    `fitted` and `fresh` are the codes of stories, and the numbers of the fresh follow on from those of the fitted.
    """
    height, first_fresh = len(neighbours.starts) - 1, len(fitted.starts) - 1
    shown = room_for(height, len(neighbours.keys))
    cited = room_for(len(given.keys), NEIGHBOURS_PER_CODE * len(given.keys))
    for story in range(height):
        near, similarities = row_of(neighbours, story)
        is_cited = np.zeros(len(near), np.bool_)
        for entry in range(given.starts[story], given.starts[story + 1]):
            end = cited.starts[entry]
            for place, neighbour in enumerate(near):
                if end == cited.starts[entry] + NEIGHBOURS_PER_CODE:
                    break
                code, number = given.keys[entry], int64(neighbour)
                if _has(fitted, number, code) if number < first_fresh else _has(fresh, number - first_fresh, code):
                    cited.keys[end], cited.values[end], is_cited[place] = neighbour, similarities[place], True
                    end += 1
            cited.starts[entry + 1] = end
        end = shown.starts[story]
        for place, neighbour in enumerate(near):
            if place < NEAREST_SHOWN or is_cited[place]:
                shown.keys[end], shown.values[end] = neighbour, similarities[place]
                end += 1
        shown.starts[story + 1] = end
    return filled(shown), filled(cited)


@tight
def _has(codes: Rows, story: int, code: int) -> bool:
    found = False
    for entry in range(codes.starts[story], codes.starts[story + 1]):
        found |= codes.keys[entry] == code
    return found


@kernel
def _spell(text: Array, mentions: Array, vectors: Rows, given: Rows, clues: Rows, code_count: int) -> Array:
    """UTF-8 with a line for each entry of `given`, and tabs between its words."""
    entries = np.empty((len(given.keys), 2 * WORDS_PER_CODE), np.uint32)
    weights, counts = np.empty(entries.shape, np.float32), np.zeros(len(entries), np.int64)
    places = np.full(code_count, -1, np.int32)
    spelt, end = np.empty(len(entries) * WORDS_PER_CODE * (LONGEST_WORD + 1) + 1, np.uint8), 0
    starts, codes, strengths = clues
    for story in range(len(given.starts) - 1):
        first, last = given.starts[story], given.starts[story + 1]
        prefetch_rows(clues, row_of(vectors, story)[0])
        for place in range(first, last):
            places[given.keys[place]] = place
        for entry in range(vectors.starts[story], vectors.starts[story + 1] if last > first else 0):
            term = vectors.keys[entry]
            for clue in range(np.uint64(starts[term]), np.uint64(starts[term + 1])):
                place = places[codes[clue]]
                if place >= first:
                    weight = strengths[clue] * vectors.values[entry]
                    counts[place] = rank(entries[place], weights[place], counts[place], entry, weight)
        for place in range(first, last):
            end = _write_words(text, mentions, entries[place, : counts[place]], weights[place], spelt, end)
            spelt[end] = _BETWEEN_CODES
            end += 1
    return spelt[:end]


@tight
def _write_words(text: Array, mentions: Array, entries: Array, weights: Array, spelt: Array, end: int) -> int:
    """Write the heaviest words from `end` on, less any that overlaps a heavier one, and return the new end."""
    written = 0
    for place, entry in enumerate(entries):
        begin, stop = mentions[entry, BEGIN], mentions[entry, END]
        unfit = stop - begin > LONGEST_WORD or weights[place] < FAINT * weights[0]
        for heavier in range(written):
            unfit |= begin < mentions[entries[heavier], END] and mentions[entries[heavier], BEGIN] < stop
        if unfit or written == WORDS_PER_CODE:
            continue
        if written:
            spelt[end] = _BETWEEN_WORDS
            end += 1
        for at in range(begin, stop):
            spelt[end] = max(text[at], _SPACE)
            end += spelt[end] != _SPACE or spelt[end - 1] != _SPACE
        entries[written] = entry
        written += 1
    return end
