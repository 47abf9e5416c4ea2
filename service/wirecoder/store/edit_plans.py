"""Checks a keeper's request against the store, and works out what it would change."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from wirecoder.domain import vocabulary_edit
from wirecoder.domain.edit_requests import Clash, Merge, Rename, Request, Retire, Split, UndoEdit, revision_of
from wirecoder.domain.messages import Story
from wirecoder.domain.vocabulary import Vocabulary
from wirecoder.domain.vocabulary_edit import Difference, concept_for
from wirecoder.store import code_index, recoding
from wirecoder.store.facts.edits import EditKind, VocabularyEdited
from wirecoder.store.known_codes import Codes, tidy_label
from wirecoder.store.recoding import Move
from wirecoder.support.errors import BadInput

Placer = Callable[[Split, Sequence[Story], Codes], list[list[str]]]
"""Gives the parts for each of some stories that the keeper could not review. It must always give the same."""


class Plan(Struct):
    kind: EditKind
    code: str
    difference: Difference
    into: tuple[str, ...] = ()
    made: tuple[str, ...] = ()
    label: str | None = None
    moves: Sequence[Move] = ()
    held_moves: Sequence[Move] = ()
    undoes: VocabularyEdited | None = None


def plan(request: Request, codes: Codes, earlier: Sequence[VocabularyEdited], place: Placer) -> Plan:
    """Raises `BadInput` or `Clash`."""
    if isinstance(request, UndoEdit):
        return _undo(request, codes.vocabulary, earlier)
    assert isinstance(request, Rename | Merge | Retire | Split)
    code, vocabulary = codes.in_use(request.code), codes.vocabulary
    if request.revision != revision_of(vocabulary, code):
        raise Clash(f"{code} has been changed since you opened it: look at it again")
    match request:
        case Rename():
            return _rename(request, code, codes)
        case Merge():
            if (into := codes.in_use(request.into)) == code:
                raise BadInput(f"{code} cannot be merged into itself")
            return Plan("merge", code, vocabulary_edit.merged(vocabulary, code, into), (into,))
        case Retire():
            return Plan("retire", code, vocabulary_edit.retired(vocabulary, code))
        case Split():
            parts, new = codes.parts(code, request.parts)
            difference = vocabulary_edit.split(vocabulary, code, new, keeps_code=code in parts)
            moves = _moves(request, code, parts, codes, vocabulary_edit.edited(vocabulary, [difference]))
            held = [] if code in parts else _held_moves(request, code, codes, place)
            return Plan("split", code, difference, tuple(parts), tuple(new), moves=moves, held_moves=held)


def _rename(request: Rename, code: str, codes: Codes) -> Plan:
    new, label = codes.spelt(request.new_code or code), tidy_label(request.label)
    if new == code and label in (None, codes.vocabulary.label(code)):
        raise BadInput(f"give {code} another label or another code")
    if new != code and not codes.is_free(new, for_part_of=code):
        if concept_for(codes.vocabulary, new).assignable:
            raise Clash(f"there is already a code {new}: merge {code} into it, or choose another")
        raise Clash(f"{new} has been in use before, and stories may still have it: choose another")
    made = (new,) if new != code else ()
    return Plan("rename", code, vocabulary_edit.renamed(codes.vocabulary, code, new, label), made, made, label)


def _moves(request: Split, code: str, into: Sequence[str], codes: Codes, after: Vocabulary) -> list[Move]:
    reviewed = {story.id: story for story in request.stories}
    if len(reviewed) < len(request.stories):
        raise BadInput("a story is listed twice in the split")
    spelt = {typed: codes.spelt(typed) for story in request.stories for typed in story.codes}
    if strays := set(spelt.values()).difference(into):
        raise BadInput(f"a story is given {min(strays)}, which is not one of the parts")

    carriers = code_index.newest(codes.snapshot.session, codes.spellings(code), sum(codes.volumes.values()))
    now = recoding.standings(codes.snapshot, reviewed.keys() & carriers.keys())
    changed = sum(id not in now or now[id].revision != story.revision for id, story in reviewed.items())
    # A story may be left as it is only if its spelling of the code still leads there. A part may take an old one away.
    lost = {each for each in codes.spellings(code) if after.current_code(each) != code}
    if changed := changed + (len(carriers.keys() - reviewed.keys()) if lost else 0):
        raise Clash(f"of the stories of {code}, {changed:,} changed or went unreviewed: propose the split again")

    moves = []
    for id, story in sorted(reviewed.items()):
        wanted = {spelt[typed] for typed in story.codes}
        remove = [each for each in recoding.spellings(code, now[id].codes, codes.vocabulary) if each not in wanted]
        if code in wanted and lost.isdisjoint(now[id].codes):
            wanted, remove = wanted - {code}, []
        if wanted or remove:
            moves.append(Move(id, sorted(wanted), remove))
    return moves


def _held_moves(request: Split, code: str, codes: Codes, place: Placer) -> list[Move]:
    """Nobody may review a held story, and it would come back with only a retired code."""
    texts, removals = [], []
    for story in sorted(recoding.held_stories(codes.snapshot), key=lambda story: story.life.id):
        if story.text and code in codes.vocabulary.current(stored := story.coding.codes or ()):
            texts.append(story.text.story)
            removals.append((story.life.id, recoding.spellings(code, stored, codes.vocabulary)))
    placed = place(request, texts, codes) if texts else []
    return [Move(id, sorted(parts), remove) for (id, remove), parts in zip(removals, placed, strict=True)]


def _undo(request: UndoEdit, vocabulary: Vocabulary, earlier: Sequence[VocabularyEdited]) -> Plan:
    edit = next((each for each in earlier if each.id == request.undoes), None)
    if edit is None:
        raise BadInput(f"there is no edit {request.undoes!r}")
    if why := obstacle(edit, vocabulary, earlier):
        raise Clash(why)
    return Plan(
        "undo", edit.code, vocabulary_edit.taken_back(vocabulary, edit.difference, edit.code, edit.made), undoes=edit
    )


def obstacle(edit: VocabularyEdited, vocabulary: Vocabulary, every: Sequence[VocabularyEdited]) -> str | None:
    """Why an edit cannot be undone now, if it cannot."""
    if edit.undoes:
        return "an undo cannot be undone: make the change again"
    undone = {each.undoes for each in every}
    if edit.turn in undone:
        return f"that {edit.kind} has been undone already"
    changed, heirs = set(edit.difference.changed_since(vocabulary)), set(edit.into) - {edit.code}
    for later in reversed(every):
        if later.turn > edit.turn and not later.undoes and later.turn not in undone:
            moved_its_stories = later.kind == "split" and later.code in heirs
            if moved_its_stories or changed & later.difference.codes or set(edit.made) & set(later.into):
                return f"the later {later.kind} of {later.code} depends on it: undo that first"
    # A load of the same file again puts labels and parents back, which is what the undo would do.
    if changed := changed - {each.code for each in edit.difference.before if vocabulary.concept(each.code) == each}:
        return f"{min(changed)} has been changed since, by a load of the vocabulary or an undo"
    for concept in edit.difference.before:
        if concept.code in vocabulary_edit.ancestors(vocabulary, concept.code, edit.difference.before):
            return f"{concept.code} would be its own ancestor, as codes have been moved since"
    return None
