"""Quality's figures, which are kept up change by change, against a plain count of the store's scores."""

from random import Random

import msgspec

from tests.newsroom import WORDS, archive, story
from tests.web.desk_tools import load_vocabulary
from tests.web.keeping import call
from wirecoder.domain.codes import scheme_of
from wirecoder.domain.renaming import name_today
from wirecoder.domain.tally import Tally
from wirecoder.domain.vocabulary import Concept
from wirecoder.store import scoreboard
from wirecoder.store.audit import intervals
from wirecoder.store.coding import Score, tallies_by
from wirecoder.support import clock


def tally_of(figures):
    return Tally(figures["right"], figures["wrong"], figures["missed"])


async def check(room, since=0, **scope):
    vocabulary = room.service.store.vocabulary()

    def chosen(codes):
        names = [name_today(code, vocabulary) for code in codes]
        return [name for name in names if set(scope.values()) <= {name, scheme_of(name)}]

    scores = [
        Score(each.at, each.audit, chosen(each.right), chosen(each.wrong), chosen(each.missed))
        for each in room.ask(lambda store: scoreboard.changes(store.session, 0)).values()
        if each.at >= since
    ]
    scores = [each for each in scores if not scope or each.right or each.wrong or each.missed]
    audits = [each for each in scores if each.audit]
    shown = await call(room, "quality", since=clock.moment(since).isoformat(), **scope)

    assert (shown["stories"], shown["audit_stories"]) == (len(scores), len(audits))
    for name, some in (("total", scores), ("audit", audits)):
        assert tally_of(shown[name]) == tallies_by(some, lambda *_: "all")["all"]
    rounded = [
        {name: ends and [round(end, 9) for end in ends] for name, ends in each.items()}
        for each in (shown["audit_intervals"], intervals(audits))
    ]
    assert rounded[0] == rounded[1]
    step = shown["step_seconds"] * 1000
    steps = tallies_by(scores, lambda score, _: msgspec.to_builtins(clock.moment(score.at // step * step)))
    assert {each["start"]: tally_of(each["figures"]) for each in shown["steps"]} == steps
    if "code" not in scope:
        by_code = tallies_by(scores, lambda _, code: None if code == scoreboard.UNNAMED else code)
        assert {code: tally_of(each) for code, each in shown["codes"].items()} == by_code
    return scores


async def test_the_figures_follow_every_kind_of_change_and_decode_only_that(newsroom, monkeypatch):
    async def check_all():
        await newsroom.settled()
        times = sorted(each.at for each in await check(newsroom))
        for scope in ({"scheme": "place"}, {"code": "topic/oil"}, {"code": "topic/none"}):
            await check(newsroom, **scope)
        await check(newsroom, max(times, default=0))
        return len(times)

    chance, codes = Random(0), list(WORDS)
    await newsroom.import_stories(archive())
    await newsroom.start(audit_share=0.5)
    await newsroom.code(*(story(f"s{n}", *chance.sample(codes, 2)) for n in range(30)), {"id": "odd", "body": "qqq"})
    assert await check_all() == 0
    await newsroom.correct({"story_id": "odd", "confirm": True})
    for ids in (range(20), range(10, 30)):
        await newsroom.correct(*({"story_id": f"s{n}", "codes": chance.sample(codes, 2)} for n in ids))
        await check_all()

    (only,) = await call(newsroom, "history", story="s25")
    await call(newsroom, "undo", {"correction_id": only["correction"]["correction_id"]})
    await newsroom.code({"id": "s1", "status": "canceled"}, {"id": "s2", "status": "withheld"})
    await newsroom.code(story("later", "topic/oil", replaces="s3"))
    assert await check_all() == 30
    await load_vocabulary(newsroom, Concept("topic/oil"), Concept("topic/cocoa", retired=True, replaced_by="topic/oil"))
    await check_all()

    await newsroom.correct({"story_id": "s4", "add": ["topic/oil"]})
    read, changes = [], scoreboard.changes
    monkeypatch.setattr(scoreboard, "changes", lambda *asked: read.append(changes(*asked)) or read[-1])
    await call(newsroom, "quality")
    assert [list(each) for each in read] == [["s4"]]
