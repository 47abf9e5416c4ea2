"""Why a code was given: the story's words that weigh most for it, and the neighbours that carry it."""

from itertools import pairwise

import numpy as np

from wirecoder.classifier.compiled import (
    Array,
    Rows,
    filled,
    inner_step,
    int64,
    kernel,
    prefetch_rows,
    rank,
    room_for,
    row_of,
)
from wirecoder.classifier.finishing.interface import Context, Draft, ScoredBatch
from wirecoder.classifier.methods.common_words import are_common
from wirecoder.classifier.methods.decisions import to_four_places
from wirecoder.classifier.text.terms import BEGIN, END, ScannedText
from wirecoder.classifier.text.words import LONGEST_WORD, scripts, whole_words, word_around
from wirecoder.domain.messages import Neighbour

WORDS_PER_CODE = 4
NEIGHBOURS_PER_CODE = 3
NEAREST_SHOWN = 10
"""An assignment names this many neighbours, and any further one that a code cites."""

LEAST_SHARE = 0.2
"""A word is left out if it weighs less than this share of the code's heaviest."""

_SPACE, _BETWEEN_WORDS, _BETWEEN_CODES = b" \t\n"


def is_needed(context: Context) -> bool:
    return context.with_reasons


def apply(draft: Draft, batch: ScoredBatch, context: Context) -> None:
    index, given = context.index, draft.given
    near = batch.neighbours.nearest
    if context.provisional:
        uncoded = context.provisional.stories
        near = near.where((near.keys >= len(uncoded)) | (uncoded.take(near.keys, mode="clip") == 0))
    shown, similarities, cited = cite(near, given, index.fitted.precedents, index.fresh.codes)
    neighbours = list(map(Neighbour, index.ids_of(shown.keys.tolist()), similarities.tolist()))
    for assignment, (start, end) in zip(draft.assignments, pairwise(shown.starts.tolist()), strict=True):
        assignment.neighbours = neighbours[start:end]

    words = reason_words(batch.scanned, batch.vectors, given, context.model.reason_weights, len(context.codes))
    ids, codes = index.ids_of(cited.keys.tolist()), draft.given_codes
    for entry, (start, end) in enumerate(pairwise(cited.starts.tolist())):
        code = codes[entry]
        code.terms, code.neighbours = words[entry], ids[start:end]
        if not code.terms and code.neighbours:
            # No word of the story has a fitted weight for the code, so show those that it shares with a neighbour.
            story = int(np.searchsorted(given.starts, entry, "right")) - 1
            code.terms = shared_words(batch.scanned, batch.vectors, story, index.vector_of(int(cited.keys[start])))


def reason_words(
    scanned: ScannedText, vectors: Rows, given: Rows, reason_weights: Rows, code_count: int
) -> list[list[str]]:
    """For each entry of `given`, the story's words that weigh most for that code, as the writer spelt them."""
    text = np.frombuffer(scanned.text, np.uint8)
    spelt = _spell_words(text, scanned.mentions, scripts(), vectors, given, reason_weights, code_count)
    return [words.split("\t") if words else [] for words in str(spelt.data, "utf-8").split("\n")]


def shared_words(scanned: ScannedText, vectors: Rows, story: int, neighbour: Rows) -> list[str]:
    """The words that add most to a story's cosine with one neighbour, whose vector has hashes as keys."""
    span = scanned.terms.span(story)
    _, ours, theirs = np.intersect1d(scanned.terms.keys[span], neighbour.keys, assume_unique=True, return_indices=True)
    heaviest = ours[np.argsort(-vectors.values[span][ours] * neighbour.values[theirs], kind="stable")]
    heaviest = heaviest[~are_common(scanned.terms.keys[span][heaviest])]
    words = dict.fromkeys(whole_words(scanned, span.start + heaviest[: 2 * WORDS_PER_CODE]))
    return list(filter(None, words))[:WORDS_PER_CODE]


@kernel
def cite(neighbours: Rows, given: Rows, fitted: Rows, fresh: Rows) -> tuple[Rows, Array, Rows]:
    """Each story's neighbours to show, their rounded similarities, and the nearest that have each code in `given`.

    `fitted` and `fresh` hold the codes of the index's stories. Fresh stories are numbered after the fitted ones.
    """
    height, first_fresh = len(neighbours.starts) - 1, len(fitted.starts) - 1
    shown = room_for(height, len(neighbours.keys))
    cited = room_for(len(given.keys), NEIGHBOURS_PER_CODE * len(given.keys))
    all_cited = np.zeros(len(neighbours.keys), np.bool_)
    for story in range(height):
        near, similarities = row_of(neighbours, story)
        is_cited = all_cited[neighbours.starts[story] :]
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
    shown = filled(shown)
    return shown, to_four_places(shown.values), filled(cited)


@inner_step
def _has(codes: Rows, story: int, code: int) -> bool:
    found = False
    for entry in range(codes.starts[story], codes.starts[story + 1]):
        found |= codes.keys[entry] == code
    return found


@kernel
def _spell_words(
    text: Array, mentions: Array, scripts: Array, vectors: Rows, given: Rows, reason_weights: Rows, code_count: int
) -> Array:
    """UTF-8 with a line for each entry of `given`, and tabs between its words, for Python to decode in one call."""
    entries = np.empty((len(given.keys), 2 * WORDS_PER_CODE), np.uint32)
    weights, counts = np.empty(entries.shape, np.float32), np.zeros(len(entries), np.int64)
    places = np.full(code_count, -1, np.int32)
    spelt, end = np.empty(len(entries) * WORDS_PER_CODE * (LONGEST_WORD + 1) + 1, np.uint8), 0
    spans = np.empty((WORDS_PER_CODE, 2), np.int64)
    starts, codes, strengths = reason_weights
    for story in range(len(given.starts) - 1):
        first, last = given.starts[story], given.starts[story + 1]
        prefetch_rows(reason_weights, row_of(vectors, story)[0])
        for place in range(first, last):
            places[given.keys[place]] = place
        for entry in range(vectors.starts[story], vectors.starts[story + 1] if last > first else 0):
            term = vectors.keys[entry]
            for pair in range(np.uint64(starts[term]), np.uint64(starts[term + 1])):
                place = places[codes[pair]]
                if place >= first:
                    weight = strengths[pair] * vectors.values[entry]
                    counts[place] = rank(entries[place], weights[place], counts[place], entry, weight)
        for place in range(first, last):
            count = _choose_words(text, mentions, scripts, entries[place, : counts[place]], weights[place], spans)
            end = _write_words(text, spans, count, spelt, end)
            spelt[end] = _BETWEEN_CODES
            end += 1
    return spelt[:end]


@inner_step
def _choose_words(text: Array, mentions: Array, scripts: Array, entries: Array, weights: Array, spans: Array) -> int:
    """Put the byte ranges of the heaviest words in `spans`, and return how many. None overlaps or repeats another."""
    count = 0
    for place, entry in enumerate(entries):
        if count == WORDS_PER_CODE or weights[place] < LEAST_SHARE * weights[0]:
            break
        begin, end = word_around(text, mentions[entry, BEGIN], mentions[entry, END], scripts)
        unfit = begin == end
        for heavier in range(count):
            start, stop = spans[heavier, 0], spans[heavier, 1]
            is_same = stop - start == end - begin
            for at in range(end - begin if is_same else 0):
                is_same &= text[start + at] == text[begin + at]
            unfit |= is_same or (begin < stop and start < end)
        spans[count, 0], spans[count, 1] = begin, end
        count += not unfit
    return count


@inner_step
def _write_words(text: Array, spans: Array, count: int, spelt: Array, end: int) -> int:
    """Write them into `spelt` from `end` on, and return the new end. White space inside a pair becomes one space."""
    for word in range(count):
        if word:
            spelt[end] = _BETWEEN_WORDS
            end += 1
        for at in range(spans[word, 0], spans[word, 1]):
            spelt[end] = max(text[at], _SPACE)
            end += spelt[end] != _SPACE or spelt[end - 1] != _SPACE
    return end
