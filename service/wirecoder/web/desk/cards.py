"""A story as an editor is shown it."""

from collections.abc import Mapping
from datetime import datetime

from msgspec import Struct

from wirecoder.domain.messages import Abstention, AssignedCode, Assignment, Story
from wirecoder.domain.vocabulary import Vocabulary
from wirecoder.store.facts import Imported
from wirecoder.store.lookup import Sighting
from wirecoder.store.standing import Standing
from wirecoder.store.verdict import as_judged, before_the_editor
from wirecoder.support import clock
from wirecoder.web.desk.lines import Hold, Line

OPENING_CHARACTERS = 200
BODY_CHARACTERS = 100_000
HEADLINE_CHARACTERS = 500


class Precedent(Struct):
    """An earlier story that carries a code."""

    id: str
    headline: str


class CardCode(Struct):
    """`by` is `model`, `editor`, `derived` or `archive`. `terms` are the story's words that earned the code."""

    code: str
    label: str | None
    by: str
    confidence: float | None
    terms: list[str]
    precedents: list[Precedent]


class Card(Struct, kw_only=True):
    """A story with its codes as they now stand. In a list it has only the opening of its body, and no precedents."""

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


def title_of(story: Story) -> str:
    return story.headline[:HEADLINE_CHARACTERS] or story.body[:OPENING_CHARACTERS]


def card_of(story: Story, assignment: Assignment | None, headlines: Mapping[str, str] | None) -> Card:
    """`headlines` has the stories that may be cited. Without it, the card is one for a list."""

    def shown(code: AssignedCode) -> CardCode:
        cited = [Precedent(id, headlines[id]) for id in code.neighbours if id in headlines] if headlines else []
        return CardCode(code.code, code.label, code.by, code.confidence, code.terms, cited)

    return Card(
        id=story.id,
        assignment_id=assignment.assignment_id if assignment else None,
        headline=story.headline[:HEADLINE_CHARACTERS],
        body=story.body[: OPENING_CHARACTERS if headlines is None else BODY_CHARACTERS],
        language=story.language,
        at=story.published,
        codes=[shown(code) for code in assignment.codes] if assignment else [],
        abstention=assignment.reason if assignment else None,
    )


def story_of(line: Line, sighting: Sighting | None) -> Story | None:
    """The wire's text, or the store's once the wire has let it go."""
    if sighting and sighting.story:
        return sighting.story
    return text.story if (text := line.standing.text) else None


def card_of_line(
    line: Line, sighting: Sighting | None, vocabulary: Vocabulary, headlines: Mapping[str, str] | None
) -> Card | None:
    """With what editors have said since the assignment. None for a killed story, or one whose text is gone."""
    story = story_of(line, sighting)
    if story is None or line.killed:
        return None
    card = card_of(story, sighting.assignment if sighting else None, headlines)
    card.judged, card.hold = line.judged, line.hold
    if line.hold == "embargoed":
        card.embargo_until = story.embargo_until
    if line.coded:
        card.at = clock.moment(line.coded.at)
    card.codes = _as_they_stand(card.codes, line.standing, sighting, vocabulary)
    return card


def _as_they_stand(
    assigned: list[CardCode], standing: Standing, sighting: Sighting | None, vocabulary: Vocabulary
) -> list[CardCode]:
    """Just what the store would hold if the editor confirmed, and the assignment's broader codes."""
    verdict = standing.verdict
    given = set(verdict.codes or ())
    if sighting:
        given = before_the_editor(verdict.pins, as_judged(sighting.assignment, standing.corrections))
    archived = {code for fact in standing.versions if isinstance(fact, Imported) for code in fact.story.codes}
    pins = {vocabulary.resolve(pin.code): pin.wanted for pin in verdict.pins}

    codes = {code.code: code for code in assigned if code.code in given or code.by == "derived"}
    for stored in sorted(given):
        by = "archive" if stored in archived else "editor" if stored in (verdict.codes or ()) else "model"
        for code in vocabulary.current([stored]):
            codes.setdefault(code, CardCode(code, vocabulary.label(code), by, None, [], []))
    return [code for code in codes.values() if pins.get(code.code, True)]
