"""A CMS that only calls over HTTP."""

import json
from dataclasses import replace

from tests.cms.site import Site, open_site
from tests.cms.test_final_topic import COCOA, NORTH, OIL, wire
from tests.formats import samples
from tests.newsroom import eventually
from wirecoder.runtime.settings import Role
from wirecoder.support.errors import Unavailable


async def post(site, path, body, status=200):
    async with site.http.post(path, data=json.dumps(body) if isinstance(body, dict) else body) as response:
        assert response.status == status
        return await response.read(), response.headers


async def test_calls_are_counted_and_timed(site):
    await post(site, "/v1/classify", wire())
    await post(site, "/v1/classify", b"{", 400)
    body, headers = await post(site, "/v1/enrich", samples.g2(content=wire()["body"]))
    assert headers["Content-Type"] == "application/xml" and b'<subject literal="topic/cocoa" creator=' in body
    for endpoint, outcome in (("classify", "answered"), ("classify", "refused"), ("enrich", "answered")):
        assert await site.metric("wirecoder_classify_requests_total", endpoint=endpoint, outcome=outcome) == 1
    assert await site.metric("wirecoder_classify_seconds_count", endpoint="classify") == 1
    assert await site.broker.end_offsets(site.topics.enriched) == {0: 0}


async def test_feedback_is_scored_and_audited_against_a_call_that_another_replica_answered(tmp_path, kafka):
    async with open_site(tmp_path / "learner", kafka) as site:
        await site.stop()
        other = Site(replace(site.connection, data=tmp_path / "other"), site.broker)
        await other.start(roles=frozenset({Role.CODE}), audit_share=1)
        try:
            for name in ("corrected", "textless", "published"):
                body, _ = await post(other, "/v1/classify", wire(name))
            _, headers = await post(other, "/v1/enrich", wire("unanswered"))
        finally:
            await other.stop()
        assert json.loads(body)["review"] == headers["Wirecoder-Review"] == "audit"

        await site.start()
        added = {"story_id": "corrected", "add": [OIL], "story": wire("corrected")}
        await site.correct(added, {"story_id": "textless", "confirm": True})
        await site.save(wire("published", codes=[OIL, NORTH]))
        assert site.score() == ([NORTH] * 3 + [COCOA] * 2, [COCOA], [OIL] * 2)
        assert await site.metric("wirecoder_audit_response_ratio") == 3 / 4


async def test_a_replica_scores_its_own_calls_without_the_calls_topic(site, monkeypatch, caplog):
    publish = site.service.broker.publish

    async def refusing_calls(messages):
        if any(message.topic == site.topics.calls for message in messages):
            raise Unavailable("forbidden")
        await publish(messages)

    monkeypatch.setattr(site.service.broker, "publish", refusing_calls)
    await post(site, "/v1/classify", wire())
    await eventually(lambda: "only by their assignment_id" in caplog.text)
    await site.correct({"story_id": "w", "remove": [COCOA]})
    assert site.score() == ([NORTH], [COCOA], [])


async def test_what_was_enriched_over_http_is_known_when_it_comes_back(site):
    body, _ = await post(site, "/v1/enrich", wire("é\n", codes=["a/b"]))
    assert await site.save(body) == ["unreviewed"]
    assert await site.save(body.replace(b'"a/b"', b'"topic/oil"')) == ["reviewed"]
    assert site.score() == ([NORTH, COCOA], [], [OIL])


async def test_an_assignment_s_id_stands_in_for_a_call_to_another_replica(site):
    _, headers = await post(site, "/v1/enrich", wire("elsewhere"))
    named = [("wirecoder.assignment_id", headers["Wirecoder-Assignment-Id"].encode())]
    await site.save(wire("not-called", codes=[OIL, NORTH]), headers=named)
    assert site.score() == ([NORTH], [COCOA], [OIL])
