"""Says why an assignment has no codes: the story was withdrawn, or the coder abstains."""

from wirecoder.classifier.finishing.interface import Context, Draft, ScoredBatch, has_text
from wirecoder.domain.messages import Abstention


def is_needed(context: Context) -> bool:
    return True


def apply(draft: Draft, batch: ScoredBatch, context: Context) -> None:
    """A status that an earlier step gave stands, and so does an editor's choice of no codes."""
    for position, assignment in enumerate(draft.assignments):
        if assignment.codes or assignment.status != "coded" or position in draft.settled:
            continue
        if batch.stories[position].status == "canceled":
            assignment.status = "withdrawn"
        else:
            assignment.status, assignment.reason = "abstained", reason_for(position, batch, context)
            assignment.review = "unsure" if assignment.reason == "low_confidence" else None


def reason_for(position: int, batch: ScoredBatch, context: Context) -> Abstention:
    if not has_text(batch.stories[position]):
        return "no_text"
    if context.index_is_empty:
        return "empty_index"
    if position in batch.unfamiliar:
        return "unfamiliar_language"
    return "low_confidence" if batch.neighbours.has_any(position) else "no_known_terms"
