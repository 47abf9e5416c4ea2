"""Codes in a native story, or in JSON of the user's own: objects in `codes`, or where `--field codes=` points."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from wirecoder.domain.codes import scheme_of
from wirecoder.domain.messages import AssignedCode
from wirecoder.domain.validation.values import field_name, scalar, with_scheme
from wirecoder.formats.code_lists.marks import creator_of, is_ours
from wirecoder.formats.interface import CodeList
from wirecoder.formats.splicing.objects import Put

NATIVE = (("", "codes"),)

OWN_FIELD = "wirecoder_codes"
"""For codes that have no list to go to: the story keeps its own in one string, say, or has none for their scheme."""


class _List(NamedTuple):
    """`owner[key]`, which may be missing. Each entry has its code under `name`, less the `scheme`."""

    owner: dict[str, Any]
    key: str
    name: str = "code"
    scheme: str = ""

    def ours(self) -> dict[int, str]:
        """By their places in the list."""
        entries = self.owner.get(self.key)
        marked = ((at, each) for at, each in enumerate(entries if type(entries) is list else ()) if is_ours(each))
        codes = ((at, scalar(each.get(self.name) or each.get("code"))) for at, each in marked)
        return {at: with_scheme(self.scheme, code) if self.scheme else code for at, code in codes}

    def put(self, codes: Sequence[AssignedCode]) -> Put:
        return Put(self.owner, self.key, list(map(self._entry, codes)), self.ours().keys())

    def _entry(self, assigned: AssignedCode) -> dict[str, Any]:
        code = assigned.code[len(self.scheme) + 1 :] if self.scheme else assigned.code
        entry = {"confidence": assigned.confidence, "by": assigned.by, "creator": creator_of(assigned)}
        label = {"label": assigned.label} if assigned.label and self.name != "label" else {}
        return {self.name: code} | label | entry


def code_list(record: dict[str, Any], paths: Sequence[tuple[str, str]]) -> CodeList:
    """`paths` has the scheme, or "" for any, and the path of each list that the record's codes are read from."""
    lists = [found._replace(scheme=scheme) for scheme, path in paths if (found := _list_at(record, path))]
    own_field = _List(record, OWN_FIELD)
    ours = [code for each in lists for code in each.ours().values() if code]
    return CodeList(ours, partial(_puts, [*lists, own_field]), list(own_field.ours().values()))


def may_have_ours(record: dict[str, Any]) -> bool:
    """A quick test, for a record with only native keys."""
    return type(codes := record.get("codes")) is list and dict in map(type, codes)


def _puts(lists: list[_List], codes: Sequence[AssignedCode]) -> list[Put]:
    """Each code goes to the first list for its scheme, or else to the first for any."""
    places = {each.scheme: at for at, each in reversed(list(enumerate(lists)))}
    puts: dict[tuple[int, str], Put] = {}
    for at, each in enumerate(lists):
        own = [assigned for assigned in codes if places.get(scheme_of(assigned.code), places[""]) == at]
        if own or each.ours():
            where, put = (id(each.owner), each.key), each.put(own)
            # Two schemes may be mapped to different names in the entries of one list.
            puts[where] = put._replace(added=puts[where].added + put.added) if where in puts else put
    return list(puts.values())


def _list_at(record: dict[str, Any], path: str) -> _List | None:
    """None if the path leads to something other than a list, or ends early where its shape would be a guess."""
    keys = [key for key in path.replace("[", ".").replace("]", "").split(".") if key not in ("", "*", "$")]
    owner, keys = record, [path] if path in record else keys
    if any(map(str.isdecimal, keys)):
        return None
    for at, key in enumerate(keys):
        key, rest = key_in(owner, key) or key, keys[at + 1 :]
        found = owner.get(key)
        if found is None and (not rest or path.endswith((f"].{rest[0]}", f"*.{rest[0]}"))):
            found = []
        if isinstance(found, list) and len(rest) <= 1:
            return _List(owner, key, name=rest[0] if rest else "code")
        if not isinstance(found, dict):
            return None
        owner = found
    return None


def key_in(record: dict[str, Any], name: str) -> str | None:
    """The key as the record spells it."""
    if name in record:
        return name
    return next((key for key in record if field_name(key) == field_name(name)), None)
