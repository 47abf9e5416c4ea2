"""Learning between refits: where the fitted model was wrong about a lesson, it is taken to be wrong about its like.

A lesson's surprise at a code is the truth, 1 or 0, less the model's confidence. A new story's confidence is moved by
the mean surprise of the lessons near it, weighted by closeness and shrunk towards none. So a lesson that the model
had right only steadies it, and a code that the model never saw is given to whatever is close to the lessons with it.
"""

from typing import NamedTuple

import numpy as np

from wirecoder.classifier.compiled import Array, Rows, filled, kernel, room_for, row_of, tight

LESSONS = 16
"""At least this many of the nearest lessons have a say."""

DOUBT = 0.04
"""The weight on no surprise at all: that of a lesson at a similarity of 0.2."""

TRUST = 1.5
"""Times its similarity squared, the nearest fitted story adds to that weight."""

HANDFUL = 12
"""With this many lessons to a new code, the lessons that lack it count half against it."""

SLIGHT = 0.02
"""A smaller surprise is not kept."""


class Caution(NamedTuple):
    """For each code, how far doubt, fitted stories and other lessons hold it back."""

    doubt: Array
    trust: Array
    dissent: Array

    @classmethod
    def of(cls, fitted_counts: Array, taught: Rows, code_count: int, fitted_stories: int) -> "Caution":
        """No fitted story had the chance to carry a new code, and its few lessons are bound to be outnumbered.

        Where most stories are lessons, every code shares that handicap, and there is little else to go on.
        """
        is_fitted = np.pad(fitted_counts > 0, (0, code_count - len(fitted_counts)))
        lessons = np.bincount(taught.keys, minlength=code_count)
        taught_share = taught.height / max(taught.height + fitted_stories, 1)
        dissent = np.maximum(lessons / (lessons + HANDFUL), taught_share)
        return cls(
            DOUBT * np.where(is_fitted, 1, 1 - 0.7 * taught_share), TRUST * is_fitted, np.where(is_fitted, 1, dissent)
        )


def surprises(confidences: Rows, codes: Rows, code_count: int) -> Rows:
    gaps = Rows.from_matrix(codes.matrix(code_count) - confidences.matrix(code_count))
    return gaps.where(np.abs(gaps.values) >= SLIGHT)


@kernel
def adjust(confidences: Rows, neighbours: Rows, lessons: Rows, surprises: Rows, caution: Caution) -> Rows:
    """Move each story's confidences by the surprises of its nearest `lessons`. `neighbours` are its fitted ones."""
    room = len(confidences.keys)
    for lesson in lessons.keys:
        room += surprises.starts[lesson + 1] - surprises.starts[lesson]
    moved = room_for(len(confidences.starts) - 1, room)
    places, pulls = np.full(len(caution.trust), -1), np.zeros(room)
    for story in range(len(confidences.starts) - 1):
        start = end = moved.starts[story]
        for entry in range(confidences.starts[story], confidences.starts[story + 1]):
            code = confidences.keys[entry]
            places[code], moved.keys[end], moved.values[end] = end, code, confidences.values[entry]
            end += 1
        near, similarities = row_of(lessons, story)
        whole = 0.0
        for place, lesson in enumerate(near):
            weight = _weight(similarities[place])
            whole += weight
            for entry in range(surprises.starts[lesson], surprises.starts[lesson + 1]):
                code = surprises.keys[entry]
                if places[code] < start:
                    places[code], moved.keys[end], moved.values[end] = end, code, 0
                    end += 1
                pulls[places[code]] += weight * surprises.values[entry]
        fitted = row_of(neighbours, story)[1]
        nearest = fitted[0] if len(fitted) else 0
        for entry in range(start, end):
            code, pull = moved.keys[entry], pulls[entry]
            against = (
                caution.doubt[code] + caution.trust[code] * nearest**2 + caution.dissent[code] * (whole - abs(pull))
            )
            moved.values[entry] = min(max(moved.values[entry] + pull / (abs(pull) + against), 0), 1)
        moved.starts[story + 1] = end
    return filled(moved)


@tight
def _weight(similarity: float) -> float:
    """The square pools many loosely like lessons. The eighth power lets one very close lesson carry the day."""
    return similarity**2 + 10 * similarity**8
