"""The ordered steps that turn a batch's scores into its assignments.

To add a step, write a module that meets `interface.Step`, and put it in `STEPS`.
"""

import gc

from wirecoder.classifier.finishing import (
    abstention,
    ancestors,
    derived_rules,
    matches,
    pins,
    provisional,
    reasons,
    rules,
    thresholds,
    vocabulary,
)
from wirecoder.classifier.finishing.interface import Context, Draft, ScoredBatch, Step
from wirecoder.domain.messages import Assignment

STEPS: list[Step] = [
    thresholds,  # First: it makes the assignments.
    reasons,  # Before any step changes the codes, as it matches them to `Draft.given` by position.
    provisional,  # Likewise.
    pins,
    vocabulary,  # After the pins, so that a pinned code which is now retired or blocked is mapped or dropped.
    rules,  # After both, as they overrule it. Before the matches, so that a rule's code gets its own.
    matches,  # Before the ancestors, so that a match gets its own.
    derived_rules,  # So that a barred match gets no ancestors.
    ancestors,
    derived_rules,
    abstention,  # Last: it gives a status to whatever is left with no codes.
]


class Finisher:
    """The steps that have work to do in one context. The others are never called."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._steps = [step.apply for step in STEPS if step.is_needed(context)]

    def finish(self, batch: ScoredBatch) -> list[Assignment]:
        """The garbage collector is paused meanwhile.

        Assignments are thousands of lists with no cycles. Making them would start one collection after another, and
        scanning the caller's heap would take as long as coding the stories.
        """
        draft = Draft()
        # Only a call that will resume it may pause it. Otherwise two threads could leave it paused.
        if was_collecting := gc.isenabled():
            gc.disable()
        try:
            for apply in self._steps:
                apply(draft, batch, self._context)
        finally:
            if was_collecting:
                gc.enable()
        return draft.assignments
