import pytest

from tests.cms.site import open_site


@pytest.fixture
async def site(tmp_path):
    """A running service with an enriched and a final topic, on the embedded broker."""
    async with open_site(tmp_path / "data") as opened:
        yield opened
