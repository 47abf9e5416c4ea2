"""Learning between refits: where the fitted model was wrong about a lesson, it is taken to be wrong about its like.

A lesson's surprise at a code is the truth, 1 or 0, less the model's confidence. A new story's confidence is moved by
the mean surprise of the lessons near it, weighted by closeness and shrunk towards none. So a lesson that the model
had right only steadies it, and a code that the model never saw is given to whatever is close to the lessons with it.
"""

import numpy as np

from wirecoder.compiled import Rows, filled, kernel, room_for, row_of

LESSONS = 16
"""How many of the nearest lessons have a say."""

SHARPNESS = 4
"""A lesson weighs its similarity to this power."""

DOUBT = 0.002
TRUST = 0.5
"""The weight of no surprise at all is DOUBT, plus TRUST times what the nearest fitted story would weigh as a lesson.
A code that is newer than the fit has only DOUBT against it, since no fitted story had the chance to carry it."""

SLIGHT = 0.02
"""A smaller surprise is not kept."""


def surprises(confidences: Rows, codes: Rows, code_count: int) -> Rows:
    gaps = Rows.from_matrix(codes.matrix(code_count) - confidences.matrix(code_count))
    return gaps.where(np.abs(gaps.values) >= SLIGHT)


@kernel
def adjust(confidences: Rows, neighbours: Rows, lessons: Rows, surprises: Rows, fitted_codes: int, codes: int) -> Rows:
    """Move each story's confidences by the surprises of its nearest `lessons`. `neighbours` are its fitted ones."""
    room = len(confidences.keys)
    for lesson in lessons.keys:
        room += surprises.starts[lesson + 1] - surprises.starts[lesson]
    moved = room_for(len(confidences.starts) - 1, room)
    places = np.full(codes, -1)
    for story in range(len(confidences.starts) - 1):
        start = end = moved.starts[story]
        candidates, chances = row_of(confidences, story)
        for place, code in enumerate(candidates):
            places[code], moved.keys[end], moved.values[end] = end, code, chances[place]
            end += 1
        near, similarities = row_of(lessons, story)
        fitted = row_of(neighbours, story)[1]
        trust = TRUST * fitted[0] ** SHARPNESS if len(fitted) else 0.0
        whole = DOUBT
        for similarity in similarities:
            whole += similarity**SHARPNESS
        for place, lesson in enumerate(near):
            weight = similarities[place] ** SHARPNESS
            for entry in range(surprises.starts[lesson], surprises.starts[lesson + 1]):
                code = surprises.keys[entry]
                if places[code] < start:
                    places[code], moved.keys[end], moved.values[end] = end, code, 0
                    end += 1
                moved.values[places[code]] += weight * surprises.values[entry] / (whole + trust * (code < fitted_codes))
        for entry in range(start, end):
            moved.values[entry] = min(max(moved.values[entry], 0), 1)
        moved.starts[story + 1] = end
    return filled(moved)
