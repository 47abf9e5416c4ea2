"""Applies the editorial rules to matches and ancestors, so that no barred code comes back as one."""

from wirecoder.classifier.finishing import ancestors, matches
from wirecoder.classifier.finishing.interface import Context, Draft, ScoredBatch
from wirecoder.domain.rules.deciding import screen_derived


def is_needed(context: Context) -> bool:
    return context.rules is not None and (matches.is_needed(context) or ancestors.is_needed(context))


def apply(draft: Draft, batch: ScoredBatch, context: Context) -> None:
    assert context.rules is not None
    for at, in_force in draft.rules.items():
        screen_derived(draft.assignments[at], in_force, context.rules.coverage, is_settled=at in draft.settled)
