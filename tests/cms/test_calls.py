"""A CMS that only calls over HTTP."""

import json

from tests.cms.test_final_topic import COCOA, NORTH, OIL, wire
from tests.formats import samples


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


async def test_feedback_that_names_no_assignment_is_scored_against_the_call_even_after_a_restart(site):
    for name in ("corrected", "textless", "published"):
        await post(site, "/v1/classify", wire(name))
    await site.stop()
    await site.start()
    await site.correct(
        {"story_id": "corrected", "add": [OIL], "story": wire("corrected")}, {"story_id": "textless", "confirm": True}
    )
    await site.save(wire("published", codes=[OIL, NORTH]))
    assert site.score() == ([NORTH] * 3 + [COCOA] * 2, [COCOA], [OIL] * 2)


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
