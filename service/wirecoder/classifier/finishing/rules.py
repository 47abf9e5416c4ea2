"""Applies the editorial rules to the codes that the model and editors gave. `derived_rules` has the rest."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from msgspec import structs

from wirecoder.classifier.compiled import Rows
from wirecoder.classifier.finishing import abstention, provisional, reasons
from wirecoder.classifier.finishing.interface import Context, Draft, ScoredBatch, has_text
from wirecoder.classifier.methods.decisions import to_four_places
from wirecoder.domain.messages import AssignedCode, Assignment
from wirecoder.domain.rules.deciding import decide


def is_needed(context: Context) -> bool:
    return context.rules is not None


def apply(draft: Draft, batch: ScoredBatch, context: Context) -> None:
    """No rule acts on a kill or a notice, or changes a set of codes that an editor has settled."""
    assert context.rules is not None
    vocabulary, candidates = context.vocabulary, _Candidates(batch, context)
    added: dict[int, list[AssignedCode]] = {}
    for at, (story, assignment) in enumerate(zip(batch.stories, draft.assignments, strict=True)):
        if story.status == "canceled" or not has_text(story):
            continue
        before = [assigned.code for assigned in assignment.codes]
        refused = vocabulary.current(draft.refused[at]) if at in draft.refused else ()
        if (in_force := context.rules.for_story(story, before, refused)) is None:
            continue
        draft.rules[at] = in_force
        if at in draft.settled:
            continue
        decide(assignment, in_force, partial(candidates.of, at), refused, vocabulary)
        for assigned in (*assignment.codes, *assignment.suggested, *assignment.removed):
            if assigned.rule:
                assigned.label = vocabulary.label(assigned.code)
                assigned.terms = assigned.terms if context.with_reasons else []
                if assigned.by == "model" and assigned.code not in before:
                    added.setdefault(at, []).append(assigned)
        if assignment.codes and not before:
            assignment.status, assignment.reason = "coded", None
            if abstention.reason_for(at, batch, context) == "low_confidence":
                assignment.review = "unsure"
        elif not assignment.codes and (assignment.suggested or assignment.removed):
            assignment.status, assignment.reason, assignment.review = "abstained", "ruled_out", "unsure"
    if added:
        _explain(added, candidates, draft, batch, context)


class _Candidates:
    """A batch's candidates under their current codes. They are sorted only if some rule asks for them."""

    def __init__(self, batch: ScoredBatch, context: Context) -> None:
        self._batch, self._context = batch, context
        self._by_least: dict[float, tuple[list[int], list[int], list[float]]] = {}
        self.numbers: dict[tuple[int, str], int] = {}
        """The model's number for each story's candidates so far. That of a merged code is its surest part's."""

    def of(self, at: int, least: float) -> Iterator[tuple[str, float]]:
        if least not in self._by_least:
            self._by_least[least] = self._sorted(least)
        starts, numbers, confidences = self._by_least[least]
        current_code, codes, seen = self._context.vocabulary.current_code, self._context.codes, set()
        for entry in range(starts[at], starts[at + 1]):
            if (code := current_code(codes[numbers[entry]])) and code not in seen:
                seen.add(code)
                self.numbers[at, code] = numbers[entry]
                yield code, confidences[entry]

    def _sorted(self, least: float) -> tuple[list[int], list[int], list[float]]:
        shown = to_four_places(self._batch.confidences.values)
        rows = self._batch.confidences.where((shown > 0) & (shown >= least))
        order = np.lexsort((-rows.values, rows.owners))
        return rows.starts.tolist(), rows.keys[order].tolist(), to_four_places(rows.values[order]).tolist()


def _explain(
    added: dict[int, list[AssignedCode]], candidates: _Candidates, draft: Draft, batch: ScoredBatch, context: Context
) -> None:
    """Give the candidates that a rule let in the reasons that the model's other codes have."""
    places = range(len(batch.stories))
    given = Rows.of([candidates.numbers[at, each.code] for each in added.get(at, ())] for at in places)
    copies: list[Assignment] = [structs.replace(assignment) for assignment in draft.assignments]
    further = Draft(copies, given, [assigned for at in sorted(added) for assigned in added[at]])
    for step in (reasons, provisional):
        if step.is_needed(context):
            step.apply(further, batch, context)
    for at in added:
        named = {each.id: each for each in (*draft.assignments[at].neighbours, *copies[at].neighbours)}
        draft.assignments[at].neighbours = sorted(named.values(), key=lambda neighbour: -neighbour.similarity)
