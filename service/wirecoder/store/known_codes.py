"""Which codes there are, and what a keeper means by one that is typed."""

from collections.abc import Sequence

from wirecoder.domain.codes import words_of
from wirecoder.domain.edit_requests import Clash, Part
from wirecoder.domain.newscodes import to_qcode
from wirecoder.domain.rules.rule import Rules
from wirecoder.domain.spelling import normal_code
from wirecoder.domain.vocabulary import Vocabulary
from wirecoder.domain.vocabulary_edit import concept_for
from wirecoder.store import code_index, recoding
from wirecoder.store.snapshot import Snapshot
from wirecoder.support.errors import BadInput


class Codes:
    """The codes of one snapshot: those that the vocabulary lists, that stories have, or that rules bring in."""

    def __init__(self, snapshot: Snapshot, vocabulary: Vocabulary, rules: Rules) -> None:
        self.snapshot, self.vocabulary, self.rules = snapshot, vocabulary, rules
        self.volumes = code_index.volumes(snapshot.session)

    def spelt(self, typed: str) -> str:
        code = self.vocabulary.resolve(normal_code(typed))
        if not words_of(code).strip():
            raise BadInput(f"{typed!r} is no code: write one such as topic/cocoa")
        return code if self.exists(code) else to_qcode(code)

    def exists(self, code: str) -> bool:
        return code in self.vocabulary or code in self.volumes or code in self.rules.new_codes

    def every(self) -> set[str]:
        listed = (concept.code for concept in self.vocabulary.concepts)
        return {*listed, *map(self.vocabulary.resolve, (*self.volumes, *self.rules.new_codes))}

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
        """Whether a code is new, or leads to that one and so may be brought back."""
        leads_there = code != for_part_of and self.vocabulary.current_code(code) == for_part_of
        return not self.exists(code) or (leads_there and not concept_for(self.vocabulary, code).blocked)

    def parts(self, code: str, parts: Sequence[Part]) -> tuple[list[str], dict[str, str | None]]:
        """Their codes, and the labels of those that are new."""
        into = [self.spelt(part.code) for part in parts]
        if len(set(into)) < len(into):
            raise BadInput("the parts of a split must have different codes")
        labels = dict(zip(into, (tidy_label(part.label) for part in parts), strict=True))
        new = {each: labels[each] for each in into if self.is_free(each, for_part_of=code)}
        return [each if each in new else self.in_use(each) for each in into], new


def tidy_label(label: str | None) -> str | None:
    """Without what cannot be seen, as a code is. None if that leaves nothing."""
    return normal_code(label or "") or None
