"""Checks a keeper's request against the store, and works out what it would change."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from wirecoder.domain import vocabulary_edit
from wirecoder.domain.codes import words_of
from wirecoder.domain.edit_requests import Clash, Merge, Part, Rename, Request, Retire, Split, UndoEdit, revision_of
from wirecoder.domain.messages import Story
from wirecoder.domain.newscodes import to_qcode
from wirecoder.domain.spelling import normal_code
from wirecoder.domain.vocabulary import Vocabulary
from wirecoder.domain.vocabulary_edit import Difference, concept_for
from wirecoder.store import code_index, recoding
from wirecoder.store.facts.edits import EditKind, VocabularyEdited
from wirecoder.store.recoding import Move
from wirecoder.store.snapshot import Snapshot
from wirecoder.support.errors import BadInput

Placer = Callable[[Split, Sequence[Story], "Codes"], list[list[str]]]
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


class Codes:
    """The codes of one snapshot: those that the vocabulary lists, and those that stories have."""

    def __init__(self, snapshot: Snapshot, vocabulary: Vocabulary) -> None:
        self.snapshot, self.vocabulary = snapshot, vocabulary
        self.volumes = code_index.volumes(snapshot.session)

    def spelt(self, typed: str) -> str:
        code = self.vocabulary.resolve(normal_code(typed))
        if not words_of(code).strip():
            raise BadInput(f"{typed!r} is no code: write one such as topic/cocoa")
        return code if self.exists(code) else to_qcode(code)

    def exists(self, code: str) -> bool:
        return code in self.vocabulary or code in self.volumes

    def known(self, typed: str) -> str:
        if not self.exists(code := self.spelt(typed)):
            raise BadInput(f"there is no code {typed!r} in the vocabulary or on any stored story", "unknown_code")
        return code

    def in_use(self, typed: str) -> str:
        concept = concept_for(self.vocabulary, code := self.known(typed))
        if not concept.assignable:
            successor = self.vocabulary.current_code(code)
            raise Clash(
                f"{code} is {'blocked' if concept.blocked else 'retired'}" + (f": use {successor}" if successor else "")
            )
        return code

    def spellings(self, code: str) -> list[str]:
        return recoding.spellings(code, self.volumes, self.vocabulary)

    def is_free(self, code: str, *, for_part_of: str) -> bool:
        """Whether a code is new, or was replaced by that one and so may be brought back."""
        concept = concept_for(self.vocabulary, code)
        return not self.exists(code) or (concept.replaced_by == for_part_of and not concept.blocked)

    def parts(self, code: str, parts: Sequence[Part]) -> tuple[list[str], dict[str, str | None]]:
        """Their codes, and the labels of those that are new."""
        into = [self.spelt(part.code) for part in parts]
        if len(set(into)) < len(into):
            raise BadInput("the parts of a split must have different codes")
        labels = dict(zip(into, (_tidy(part.label) for part in parts), strict=True))
        new = {each: labels[each] for each in into if self.is_free(each, for_part_of=code)}
        return [each if each in new else self.in_use(each) for each in into], new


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
            moves = _moves(request, code, parts, codes)
            held = [] if code in parts else _held_moves(request, code, codes, place)
            return Plan("split", code, difference, tuple(parts), tuple(new), moves=moves, held_moves=held)


def _rename(request: Rename, code: str, codes: Codes) -> Plan:
    new, label = codes.spelt(request.new_code or code), _tidy(request.label)
    if new == code and label in (None, codes.vocabulary.label(code)):
        raise BadInput(f"give {code} another label or another code")
    if new != code and not codes.is_free(new, for_part_of=code):
        raise Clash(f"there is already a code {new}: merge {code} into it, or choose another")
    made = (new,) if new != code else ()
    return Plan("rename", code, vocabulary_edit.renamed(codes.vocabulary, code, new, label), made, made, label)


def _moves(request: Split, code: str, into: Sequence[str], codes: Codes) -> list[Move]:
    reviewed = {story.id: story for story in request.stories}
    if len(reviewed) < len(request.stories):
        raise BadInput("a story is listed twice in the split")
    spelt = {typed: codes.spelt(typed) for story in request.stories for typed in story.codes}
    if strays := set(spelt.values()).difference(into):
        raise BadInput(f"a story is given {min(strays)}, which is not one of the parts")

    carriers = code_index.newest(codes.snapshot.session, codes.spellings(code), sum(codes.volumes.values()))
    now = recoding.standings(codes.snapshot, reviewed.keys() & carriers.keys())
    changed = sum(id not in now or now[id].revision != story.revision for id, story in reviewed.items())
    revived = set(into).intersection(codes.spellings(code)) - {code}
    if changed := changed + (0 if code in into and not revived else len(carriers.keys() - reviewed.keys())):
        raise Clash(f"of the stories of {code}, {changed:,} changed or went unreviewed: propose the split again")

    moves = []
    for id, story in sorted(reviewed.items()):
        wanted = {spelt[typed] for typed in story.codes}
        remove = [each for each in recoding.spellings(code, now[id].codes, codes.vocabulary) if each not in wanted]
        if code in wanted and revived.isdisjoint(now[id].codes):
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
    if changed:
        return f"{min(changed)} has been changed since, by a load of the vocabulary or an undo"
    for concept in edit.difference.before:
        if concept.code in vocabulary_edit.ancestors(vocabulary, concept.code, edit.difference.before):
            return f"{concept.code} would be its own ancestor, as codes have been moved since"
    return None


def _tidy(label: str | None) -> str | None:
    return " ".join((label or "").split()) or None
