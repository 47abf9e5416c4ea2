"""Random histories of a few ids, and what docs/story-life.md says that they come to, worked out the slow way."""

import random
from collections import namedtuple

from tests.newsroom import WORDS, story

CORRECTION, ARCHIVE, WIRE = range(3)
PAST, FUTURE = "2001-01-01T00:00:00Z", "2100-01-01T00:00:00Z"

Event = namedtuple("Event", "origin row")
Outcome = namedtuple("Outcome", "ids killed held body codes on_wire held_by_wire")


def history(seed, origins=(ARCHIVE,), length=7):
    """Versions, copies, notices, holds, kills, forks and cycles among three or four ids."""
    chance = random.Random(seed)
    ids = [f"{seed}{letter}" for letter in "abcd"[: chance.randint(3, 4)]]
    events = []
    for step in range(length):
        origin, code = chance.choice(origins), chance.choice(list(WORDS))
        row = {"id": chance.choice(ids), "version": chance.choice([0, 1, 1, 1, 2, 3]), "codes": [code]}
        if origin == CORRECTION or chance.random() < 0.65:
            row["body"] = f"{story(f'{seed}-{step}', code)['body']} common"
        else:
            row |= {"body": chance.choice(["", " \n"]), "codes": chance.choice([[], [], [code]])}
        if chance.random() < 0.3:
            row["replaces"] = chance.choice(ids)
        if chance.random() < 0.3:
            row["published"] = f"2020-01-0{chance.randint(1, 3)}T00:00:00Z"
        holds = [{"status": "withheld"}, {"embargo_until": FUTURE}, {"embargo_until": PAST}]
        kills = [] if origin == CORRECTION else [{"status": "canceled"}]
        events.append(Event(origin, row | chance.choice([{}] * 12 + holds + kills)))
    return events


def outcomes(events, imports=None):
    """One for each story. `imports` numbers the import that each event is in, if they are shared among several."""
    said, killed, killed_now = [], set(), set()
    imports = imports or [0] * len(events)
    for step, (origin, row) in enumerate(events):
        row = row | {"origin": origin, "step": step}
        if row.get("status") == "canceled":
            killed_now.add(row["id"])
        elif origin == ARCHIVE:
            for earlier in [each for each in said if each["origin"] == ARCHIVE and _is_copy(each, row)]:
                said.remove(earlier)
                if not row["body"].strip():
                    kept = {name: row.get(name) or earlier.get(name) for name in ("replaces", "codes")}
                    row = earlier | kept | {name: row.get(name) for name in ("status", "embargo_until")}
                    is_unchanged = all(row.get(name) == earlier.get(name) for name in row)
                    row["step"] = earlier["step"] if is_unchanged else step
        said.append(row)
        killed_now = {other for story_id in killed_now for other in _joined(story_id, said)}
        if imports[step + 1 : step + 2] != [imports[step]]:
            killed, killed_now = {other for story_id in killed | killed_now for other in _joined(story_id, said)}, set()
    stories = {frozenset(_joined(row["id"], said)) for row in said}
    return [_outcome(ids, [row for row in said if row["id"] in ids], bool(ids & killed)) for ids in stories]


def learnt(events, imports=None):
    """The body and codes, by id, of each story that may be exported and learnt from."""
    return {
        each.ids[-1]: (each.body, each.codes)
        for each in outcomes(events, imports)
        if each.body and each.codes is not None and not (each.killed or each.held)
    }


def _is_copy(one, other):
    return (one["id"], one["version"]) == (other["id"], other["version"]) and one.get("status") != "canceled"


def _links(rows):
    return {(row["id"], row["replaces"]) for row in rows if row.get("replaces") not in (None, row["id"])}


def _joined(story_id, rows):
    ids = {story_id}
    for _ in rows:
        ids |= {each for link in _links(rows) if ids & set(link) for each in link}
    return ids


def _longest(story_id, links, passed=()):
    if story_id in passed:
        return float("inf")
    return max((1 + _longest(b, links, (*passed, a)) for a, b in links if a == story_id), default=0)


def _outcome(ids, rows, killed):
    rows = sorted(rows, key=lambda row: (row["version"], row["origin"], row["step"]))
    links = _links(rows)

    def age(story_id):
        own = [row for row in rows if row["id"] == story_id]
        received = [row["step"] for row in own if row["origin"] != ARCHIVE]
        published = [row["published"] for row in own if row["origin"] == ARCHIVE and row.get("published")]
        replaced_by = _longest(story_id, {link[::-1] for link in links})
        return -replaced_by, sorted(received)[:1], published[-1:], _longest(story_id, links), story_id

    ids = sorted(ids, key=age)
    rows.sort(key=lambda row: ids.index(row["id"]))
    holds = [
        row
        for place, row in enumerate(rows)
        if row.get("status") == "withheld" or row.get("embargo_until") == FUTURE
        if not any(_lifts(newer, row) for newer in rows[place + 1 :])
    ]
    texts = [row for row in rows if row["body"].strip()]
    codings = [row for row in rows if row["origin"] == ARCHIVE and (row["codes"] or row in texts)]
    codings += sorted((row for row in rows if row["origin"] == CORRECTION), key=lambda row: row["step"])
    body, codes = texts[-1]["body"] if texts else None, codings[-1]["codes"] if codings else None
    on_wire, held_by_wire = (any(row["origin"] == WIRE for row in some) for some in (texts, holds))
    return Outcome(ids, killed, bool(holds), body, codes, on_wire, held_by_wire)


def _lifts(newer, hold):
    origins = newer["origin"], hold["origin"]
    came_later = newer["step"] > hold["step"] or origins == (ARCHIVE, ARCHIVE)
    if origins in ((CORRECTION, WIRE), (CORRECTION, ARCHIVE)):
        return False
    if newer["id"] != hold["id"]:
        return came_later
    if newer["version"] > max(hold["version"], 0 if newer["origin"] == WIRE else 1):
        return True
    return came_later and (newer["origin"] == WIRE or origins in ((ARCHIVE, ARCHIVE), (ARCHIVE, CORRECTION)))
