import os

import pytest

from tests.newsroom import archive, open_newsroom

pytest_plugins = ["tests.kafka"]


@pytest.fixture(autouse=True)
def no_settings_from_outside(monkeypatch, tmp_path):
    """No test may reach the broker or the data folder that its user's own environment names."""
    for name in ("KAFKA", "PREFIX", "TOKEN", "LISTEN"):
        monkeypatch.delenv(f"WIRECODER_{name}", raising=False)
    monkeypatch.setitem(os.environ, "WIRECODER_DATA", str(tmp_path / "default-data"))


@pytest.fixture
async def newsroom(tmp_path):
    """On the embedded broker, with no service started."""
    async with open_newsroom(tmp_path / "data") as opened:
        yield opened


@pytest.fixture(params=["embedded", "kafka"])
def address(request):
    """What `--kafka` would be given, once for each broker."""
    return request.getfixturevalue("kafka") if request.param == "kafka" else None


@pytest.fixture
async def either_newsroom(tmp_path, address):
    async with open_newsroom(tmp_path / "data", address) as opened:
        yield opened


@pytest.fixture
async def running(newsroom):
    """A service that has fitted the small archive."""
    await newsroom.import_stories(archive())
    await newsroom.start()
    return newsroom
