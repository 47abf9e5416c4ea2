"""Makes a batch's assignments out of the arrays that the kernels give."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wirecoder.classifier.compiled import Rows
from wirecoder.classifier.index.index import Index
from wirecoder.classifier.index.pins import overrule
from wirecoder.classifier.methods.decisions import decide, to_four_places
from wirecoder.classifier.methods.interface import Method
from wirecoder.classifier.methods.model import Model
from wirecoder.classifier.methods.reasons import NEIGHBOURS_PER_CODE, cite, shared_words, telling_words
from wirecoder.classifier.text.terms import Bags
from wirecoder.domain.messages import Abstention, AssignedCode, Assignment, Neighbour, Story
from wirecoder.support import clock


class Findings(NamedTuple):
    """What a coder has found out about a batch of stories."""

    bags: Bags
    vectors: Rows
    """Numbered by the fitted lexicon."""
    neighbours: Rows
    confidences: Rows

    def hashed(self) -> Rows:
        return Rows(self.vectors.starts, self.bags.terms.keys, self.vectors.values)


class Assigner:
    """`codes` names every code by its number: the model's, then those that have been taught since."""

    def __init__(self, model: Model[Method], index: Index, codes: list[str]) -> None:
        self._model = model
        self._index = index
        self._codes = codes
        self._thresholds = model.thresholds_with(codes[len(model.codes) :])
        self._is_empty = not (len(index.fitted) or len(index.fresh))

    def assign(self, stories: list[Story], findings: Findings, reasons: bool) -> list[Assignment]:
        """A canceled story must have been examined as if it had no text."""
        given, confidences, unsure = decide(findings.confidences, self._thresholds, self._model.margin)
        names = self._codes
        codes = [
            AssignedCode(names[code], confidence, "model", [], [])
            for code, confidence in zip(given.keys.tolist(), confidences.tolist(), strict=True)
        ]
        assignments = [
            Assignment(
                f"{story.id}#{story.version}",
                story.id,
                story.version,
                "coded",
                None,
                (story.embargo_until is not None or story.status != "usable") and story.is_held(clock.now()),
                codes[start:end],
                [],
                "unsure" if close else None,
                story.replaces,
            )
            for story, (start, end), close in zip(
                stories, pairwise(given.starts.tolist()), unsure.tolist(), strict=True
            )
        ]
        if reasons:
            self._explain(assignments, codes, given, findings)
        settled = self._pin(assignments, stories, findings, reasons) if self._index.rulings else ()
        for place, assignment in enumerate(assignments):
            if assignment.codes or place in settled:
                continue
            if stories[place].status == "canceled":
                assignment.status = "withdrawn"
            else:
                assignment.status, assignment.reason = "abstained", self._why_none(stories[place], place, findings)
                assignment.review = "unsure" if assignment.reason == "low_confidence" else None
        return assignments

    def _explain(self, assignments: list[Assignment], codes: list[AssignedCode], given: Rows, found: Findings) -> None:
        index = self._index
        shown, cited = cite(found.neighbours, given, index.fitted.codes, index.fresh.codes)
        neighbours = list(map(Neighbour, index.ids_of(shown.keys.tolist()), to_four_places(shown.values).tolist()))
        for assignment, (start, end) in zip(assignments, pairwise(shown.starts.tolist()), strict=True):
            assignment.neighbours = neighbours[start:end]

        words = telling_words(found.bags, found.vectors, given, self._model.clues, len(self._codes))
        ids = index.ids_of(cited.keys.tolist())
        for entry, (start, end) in enumerate(pairwise(cited.starts.tolist())):
            code = codes[entry]
            code.terms, code.neighbours = words[entry], ids[start:end]
            if not code.terms and code.neighbours:
                # The fit knew no word for the code, so it comes from a neighbour.
                story = int(np.searchsorted(given.starts, entry, "right")) - 1
                code.terms = shared_words(found.bags, found.vectors, story, index.vector_of(int(cited.keys[start])))

    def _pin(self, assignments: list[Assignment], stories: list[Story], findings: Findings, reasons: bool) -> set[int]:
        """Apply editors' rulings, and return the places of the stories whose whole set of codes they settle."""
        ruling_on = self._index.rulings.get
        copies = self._index.near_copies(findings.hashed(), findings.neighbours, self._model.neighbours)
        settled = set()
        for place, story in enumerate(stories):
            on_copies = [ruling for id in copies[place] if (ruling := ruling_on(id))] if place in copies else []
            own = [ruling for id in (story.id, story.replaces) if id and (ruling := ruling_on(id))]
            if not (own or on_copies) or story.status == "canceled" or not _has_text(story):
                continue
            assignment = assignments[place]
            assignment.codes, is_settled = overrule(assignment.codes, story, own + on_copies)
            if is_settled:
                settled.add(place)
                assignment.review = None
            for code in assignment.codes if reasons else ():
                if not code.neighbours:
                    carriers = [ruling.story_id for ruling in on_copies if code.code in ruling.codes]
                    code.neighbours = carriers[:NEIGHBOURS_PER_CODE]
        return settled

    def _why_none(self, story: Story, place: int, findings: Findings) -> Abstention:
        if not _has_text(story):
            return "no_text"
        if self._is_empty:
            return "empty_index"
        starts = findings.neighbours.starts
        return "low_confidence" if starts[place + 1] > starts[place] else "no_known_terms"


def _has_text(story: Story) -> bool:
    return bool(story.headline.strip() or story.body.strip())
