import asyncio
import shutil

import pytest

from tests.cms.site import open_site


@pytest.fixture(scope="session")
def fitted_folder(tmp_path_factory):
    """A data folder with the small archive and its model, so that a test need not fit one."""

    async def fit(folder):
        async with open_site(folder):
            return folder

    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        return runner.run(fit(tmp_path_factory.mktemp("fitted") / "data"))


@pytest.fixture
async def site(tmp_path, fitted_folder):
    """A running service with an enriched and a final topic, on the embedded broker."""
    async with open_site(shutil.copytree(fitted_folder, tmp_path / "data"), start=False) as opened:
        await opened.start()
        yield opened
