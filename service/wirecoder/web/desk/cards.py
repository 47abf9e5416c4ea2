"""A story as an editor is shown it."""

from collections.abc import Iterable, Mapping
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from wirecoder.domain.lifecycle import Hold
from wirecoder.domain.messages import Abstention, AssignedCode, Assignment, Story
from wirecoder.domain.vocabulary import Vocabulary
from wirecoder.domain.vocabulary_edit import ancestors
from wirecoder.runtime.judge import Judge
from wirecoder.store.coding import codes_if_confirmed
from wirecoder.store.facts import Imported
from wirecoder.store.published import Published
from wirecoder.store.rewrites import is_rewritten
from wirecoder.store.stored_story import StoredStory
from wirecoder.store.story_history import StoryHistory
from wirecoder.support import clock

OPENING_CHARACTERS = 200
BODY_CHARACTERS = 100_000
HEADLINE_CHARACTERS = 500


class Precedent(Struct):
    """An earlier story that carries a code."""

    id: str
    headline: str


class CardCode(Struct):
    """`by` is `model`, `editor`, `derived`, `rule` or `archive`. `terms` are the story's words that earned the code."""

    code: str
    label: str | None
    by: str
    confidence: float | None
    terms: list[str]
    precedents: list[Precedent]
    provisional: bool = False
    rule: str | None = None


class CardEdit(Struct):
    """A correction of the story."""

    correction_id: str
    editor: str | None
    undone: bool


class Card(Struct, kw_only=True):
    """A story with its codes as they now stand. In a list it has only the opening of its body, and no precedents.

    `at` is when it was last coded, or else published. Once `rewritten`, it is not `judged` until it is judged again.
    """

    id: str
    assignment_id: str | None
    headline: str
    body: str
    language: str | None
    at: datetime | None
    codes: list[CardCode]
    abstention: Abstention | None
    judged: bool = False
    hold: Hold | None = None
    embargo_until: datetime | None = None
    similarity: float | None = None
    published: datetime | None = None
    earlier_ids: list[str] = []
    rewritten: bool = False
    edits: list[CardEdit] = []
    suggested: list[CardCode] = []
    ruled_out: list[CardCode] = []


def title_of(story: Story) -> str:
    return story.headline[:HEADLINE_CHARACTERS] or story.body[:OPENING_CHARACTERS]


def card_of(story: Story, assignment: Assignment | None, headlines: Mapping[str, str] | None) -> Card:
    """`headlines` has the stories that may be cited. Without it, the card is one for a list."""

    def shown(code: AssignedCode) -> CardCode:
        cited = [Precedent(id, headlines[id]) for id in code.neighbours if id in headlines] if headlines else []
        return CardCode(code.code, code.label, code.by, code.confidence, code.terms, cited, code.provisional, code.rule)

    return Card(
        id=story.id,
        assignment_id=assignment.assignment_id if assignment else None,
        headline=story.headline[:HEADLINE_CHARACTERS],
        body=story.body[: OPENING_CHARACTERS if headlines is None else BODY_CHARACTERS],
        language=story.language,
        at=story.published,
        published=story.published,
        codes=[shown(code) for code in assignment.codes] if assignment else [],
        abstention=assignment.reason if assignment else None,
        suggested=[shown(code) for code in assignment.suggested] if assignment else [],
        ruled_out=[shown(code) for code in assignment.removed] if assignment else [],
    )


def labels_of(codes: Iterable[str], vocabulary: Vocabulary) -> dict[str, str]:
    return {code: label for code in codes if (label := vocabulary.label(code))}


def edits_of(history: StoryHistory) -> list[CardEdit]:
    """Oldest first."""
    stored = history.stored
    return [CardEdit(fact.name, fact.correction.editor, fact.order in stored.undone) for fact in stored.corrections]


def is_settled(history: StoryHistory) -> bool:
    """Whether an editor has judged the words that it has now."""
    return history.is_judged and not is_rewritten(history.stored)


def public_title(history: StoryHistory) -> str | None:
    """From the store's text. That may be older than the wire's, so it must not be held itself."""
    stored, now = history.stored, clock.now()
    return (
        title_of(stored.text.story)
        if stored.text and history.life.is_public(now) and stored.life.is_public(now)
        else None
    )


def current_story(history: StoryHistory, published: Published | None) -> Story | None:
    """The current text under the current id. If that text has left the wire unstored, the store's is the next best."""
    text, stored = history.life.text, history.stored.text
    on_wire = published.story if published and text and text.payload is history.latest_entry else None
    story = on_wire or (stored.story if stored else None)
    return story and replace(story, id=history.life.id)


def story_card(
    history: StoryHistory,
    published: Published | None,
    judge: Judge,
    vocabulary: Vocabulary,
    headlines: Mapping[str, str] | None,
) -> Card | None:
    """With what editors have said since the assignment. None for a killed story, or one whose text is gone."""
    story, life = current_story(history, published), history.life
    if story is None or life.killed:
        return None
    card = card_of(story, published.assignment if published else None, headlines)
    card.judged, card.hold = is_settled(history), life.hold(clock.now())
    card.rewritten = history.is_judged and not card.judged
    card.edits, card.earlier_ids = edits_of(history), life.ids[:-1]
    if entry := history.latest_entry:
        card.assignment_id, card.at = entry.assignment_id, clock.moment(entry.at)
    if card.hold == "embargoed" and life.embargo:
        card.embargo_until = clock.moment(life.embargo)
    card.codes = _current_codes(card.codes, history.stored, published, judge, vocabulary)
    decided = {code.code for code in card.codes} | {pin.code for pin in history.stored.coding.pins}
    card.suggested = [code for code in card.suggested if not card.judged and code.code not in decided]
    card.ruled_out = [code for code in card.ruled_out if code.code not in decided]
    return card


def _current_codes(
    assigned: list[CardCode], stored: StoredStory, published: Published | None, judge: Judge, vocabulary: Vocabulary
) -> list[CardCode]:
    """Exactly what the store would hold if the editor confirmed, and the codes that still derive from those."""
    coding, edited = stored.coding, [stored]
    given = set(coding.codes or ())
    if published:
        given = codes_if_confirmed(coding.pins, judge.judged(published.assignment, published.story, stored))
        edited += judge.corrected_copies(published.assignment, stored)
    archived = {code for fact in stored.facts if isinstance(fact, Imported) for code in fact.story.codes}
    by_editors = {code for story in edited if story.corrections_in_force for code in story.coding.codes or ()}
    pins = {vocabulary.resolve(pin.code): pin.wanted for pin in coding.pins}

    matches = {match for code in given for match in vocabulary.matches(code)}
    broader = matches | {vocabulary.resolve(each) for code in given | matches for each in ancestors(vocabulary, code)}
    stands = {"model": given, "rule": given, "editor": given & by_editors, "derived": given | broader}
    codes: dict[str, CardCode] = {}
    for each in assigned:
        # The keeper may have renamed, merged or retired it since it was assigned.
        for code in vocabulary.current([each.code] if each.code in stands[each.by] else []):
            codes.setdefault(code, replace(each, code=code, label=vocabulary.label(code) or each.label))
    for spelt in sorted(given):
        by = "archive" if spelt in archived else "editor" if spelt in by_editors else "model"
        for code in vocabulary.current([spelt]):
            codes.setdefault(code, CardCode(code, vocabulary.label(code), by, None, [], []))
    return [code for code in codes.values() if pins.get(code.code, True)]
