"""The editor's name, from a proxy that is trusted and from no one else."""

from ipaddress import ip_network

import pytest

from tests.commands import wirecoder
from tests.web.test_guard import TOKEN, client_of
from wirecoder.formats.wire import read_correction

HEADER = "X-Forwarded-User"


def behind(network):
    return {"editor_header": HEADER, "trusted_proxies": (ip_network(network),)}


@pytest.mark.parametrize(("network", "editor"), [("127.0.0.0/8", "rédaction"), ("192.0.2.0/24", None)])
async def test_only_the_trusted_proxy_names_the_editor_and_it_overrules_the_request(newsroom, network, editor):
    await newsroom.start(start_empty=True, **behind(network))
    headers = {HEADER: "rédaction", "X-Forwarded-For": "192.0.2.1"}
    assert (await (await newsroom.http.get("/v1/desk/session", headers=headers)).json())["editor"] == editor

    said = {"story_id": "a", "add": ["topic/oil"], "editor": "claimed"}
    assert (await newsroom.http.post("/v1/corrections", json=said, headers=headers)).status == 202
    assert (await newsroom.http.post("/v1/corrections", json=said)).status == 202
    topic = newsroom.topics.corrections
    (partition,) = (each for each, end in (await newsroom.broker.end_offsets(topic)).items() if end)
    records = await newsroom.broker.fetch(topic, partition, [0, 1])
    assert [read_correction(records[each].value).editor for each in (0, 1)] == [editor or "claimed", "claimed"]


async def test_the_proxy_must_name_one_editor_and_a_name_is_no_token(newsroom):
    async with client_of(newsroom, token=TOKEN, **behind("127.0.0.1")) as client:
        assert (await client.get("/v1/desk/session", headers={HEADER: "day"})).status == 401
        for names, status in (([], 403), ([" "], 403), (["day", "night"], 403), (["day"], 200)):
            headers = [("Authorization", f"Bearer {TOKEN}"), *((HEADER, name) for name in names)]
            assert (await client.get("/v1/desk/session", headers=headers)).status == status


@pytest.mark.parametrize("options", [[], ["--trusted-proxy", "proxy.example"]])
def test_a_header_needs_the_address_of_its_proxy(options):
    assert "--trusted-proxy" in wirecoder("serve", "--editor-header", HEADER, *options, status=1).stderr
