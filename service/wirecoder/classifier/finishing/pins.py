"""Overrules the model with what editors decided about the story, its earlier versions and its near duplicates."""

from collections import Counter
from collections.abc import Mapping

from wirecoder.classifier.finishing.interface import Context, Draft, ScoredBatch, has_text
from wirecoder.classifier.finishing.reasons import NEIGHBOURS_PER_CODE
from wirecoder.classifier.index.duplicates import NEAR_DUPLICATE
from wirecoder.classifier.index.pins import Ruling, text_digest
from wirecoder.classifier.methods.decisions import to_four_places
from wirecoder.classifier.methods.limits import Limits
from wirecoder.domain.messages import AssignedCode, Neighbour, Story


def is_needed(context: Context) -> bool:
    return bool(context.index.rulings)


def apply(draft: Draft, batch: ScoredBatch, context: Context) -> None:
    ruling_on = context.index.rulings.get
    duplicates = context.index.near_duplicates(
        batch.hashed_vectors(), batch.neighbours.nearest, context.model.neighbours
    )
    settled, numbers = [], dict[str, int]()
    for at, story in enumerate(batch.stories):
        on_duplicates = [ruling for id in duplicates[at] if (ruling := ruling_on(id))] if at in duplicates else []
        own = [ruling for id in (story.id, story.replaces) if id and (ruling := ruling_on(id))]
        if not (own or on_duplicates) or story.status == "canceled" or not has_text(story):
            continue
        assignment = draft.assignments[at]
        rulings = own + on_duplicates
        assignment.codes, draft.refused[at], is_settled = _overrule(assignment.codes, story, rulings)
        if is_settled:
            settled.append(at)
            assignment.review = None
        elif context.limits:
            numbers = numbers or {code: number for number, code in enumerate(context.codes)}
            codes = assignment.codes + _crowded_out(assignment.codes, rulings, at, batch, context)
            assignment.codes = _within_limits(codes, rulings, numbers, context.limits)
        for code in assignment.codes:
            code.provisional = code.provisional and not any(code.code in ruling.codes for ruling in rulings)
        for code in assignment.codes if context.with_reasons else ():
            if not code.neighbours:
                with_code = [ruling.story_id for ruling in on_duplicates if code.code in ruling.codes]
                code.neighbours = with_code[:NEIGHBOURS_PER_CODE]
        if unnamed := _deciding(on_duplicates) - {neighbour.id for neighbour in assignment.neighbours}:
            assignment.neighbours = _with_duplicates(assignment.neighbours, unnamed, at, batch, context)
    draft.settled = frozenset(settled)


def _deciding(rulings: list[Ruling]) -> set[str]:
    """The stories with the last word on some code, and the last few whose whole set was settled."""
    pins = sorted((pin.order, pin.code, ruling.story_id) for ruling in rulings for pin in ruling.pins)
    last = {code: story_id for _, code, story_id in pins}
    sets = [(ruling.corrected, ruling.story_id) for ruling in rulings if ruling.corrected]
    return {*last.values(), *(story_id for _, story_id in sorted(sets)[-NEIGHBOURS_PER_CODE:])}


def _with_duplicates(
    named: list[Neighbour], ids: set[str], at: int, batch: ScoredBatch, context: Context
) -> list[Neighbour]:
    """Even an assignment without reasons names these, as that is how an undo of their corrections reaches it."""
    near = batch.neighbours.nearest
    found = context.index.ids_of(near.keys[near.span(at)].tolist())
    similarities = dict(zip(found, near.values[near.span(at)].tolist(), strict=True))
    more = [Neighbour(id, min(round(similarities.get(id, NEAR_DUPLICATE), 4), 1.0)) for id in sorted(ids)]
    return sorted([*named, *more], key=lambda neighbour: -neighbour.similarity)


def _overrule(
    codes: list[AssignedCode], story: Story, rulings: list[Ruling]
) -> tuple[list[AssignedCode], list[str], bool]:
    """The model's codes as the rulings leave them, those that they remove, and whether they settle this text's set.

    Of two pins on a code, the later wins. A set that was settled for this very text beats every pin before it.
    """
    pins = sorted((pin for ruling in rulings for pin in ruling.pins), key=lambda pin: (pin.order, pin.wanted))
    wanted = {pin.code: pin.wanted for pin in pins}
    given = {code.code: code for code in codes}
    text = text_digest(story)
    settled = [(ruling.corrected, ruling.codes) for ruling in rulings if ruling.corrected and ruling.text == text != ""]
    if settled:
        when, whole_set = max(settled)
        # A code of the set stays the model's own if the model gave it and no editor pinned it.
        by_editor = {code: wanted.get(code, False) or code not in given for code in whole_set}
        wanted = (
            {code: False for code in given if code not in by_editor}
            | {code: True for code in by_editor if by_editor[code]}
            | {pin.code: pin.wanted for pin in pins if pin.order > when}
        )
    pinned = [_pinned(code, given) for code in sorted(wanted) if wanted[code]]
    removed = [code for code in wanted if not wanted[code]]
    return pinned + [code for code in codes if code.code not in wanted], removed, bool(settled)


def _crowded_out(
    codes: list[AssignedCode], rulings: list[Ruling], at: int, batch: ScoredBatch, context: Context
) -> list[AssignedCode]:
    """The codes that editors left on the story and that reach their thresholds, but that a limit had no room for."""
    decided = {code.code for code in codes} | {pin.code for ruling in rulings for pin in ruling.pins}
    left = {code for ruling in rulings for code in ruling.codes} - decided
    span = batch.confidences.span(at)
    numbers, confidences = batch.confidences.keys[span], batch.confidences.values[span]
    passes = (confidences >= context.thresholds[numbers]) & (confidences > 0)
    pairs = zip(numbers[passes].tolist(), to_four_places(confidences[passes]).tolist(), strict=True)
    found = {context.codes[number]: confidence for number, confidence in pairs}
    return [AssignedCode(code, found[code], "model", [], []) for code in sorted(left & found.keys())]


def _within_limits(
    codes: list[AssignedCode], rulings: list[Ruling], numbers: Mapping[str, int], limits: Limits
) -> list[AssignedCode]:
    """Editors' codes take their schemes' places first. A scheme has as many as editors used, if that is more."""

    def limited_scheme(code: str) -> int:
        return int(limits.schemes[numbers[code]]) if code in numbers else -1

    used, taken, kept = Counter[int](), Counter[int](), []
    for ruling in rulings:
        used |= Counter(map(limited_scheme, ruling.codes))
    for code in sorted(codes, key=lambda code: (code.by != "editor", -code.confidence)):
        scheme = limited_scheme(code.code)
        if code.by == "editor" or scheme < 0 or taken[scheme] < max(limits.most[scheme], used[scheme]):
            taken[scheme] += 1
            kept.append(code)
    return kept


def _pinned(code: str, given: Mapping[str, AssignedCode]) -> AssignedCode:
    terms, neighbours = (given[code].terms, given[code].neighbours) if code in given else ([], [])
    return AssignedCode(code, 1.0, "editor", terms, neighbours)
