"""The service as a process: its broker, its HTTP server, its signals and its log."""

import asyncio
import gc
import logging
import signal
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module

from wirecoder.brokers.opening import open_broker
from wirecoder.domain.validation.times import read_time
from wirecoder.runtime.service import Service
from wirecoder.runtime.settings import Settings
from wirecoder.support import descriptors
from wirecoder.support.logs import LogFormat, start_logging
from wirecoder.web.app import listening

log = logging.getLogger(__name__)


@asynccontextmanager
async def open_service(settings: Settings) -> AsyncIterator[tuple[Service, str]]:
    """The service, listening at the address given but not yet running."""
    async with open_broker(settings.connection) as broker:
        service = Service(settings, broker)
        async with listening(service) as address:
            yield service, address


def run_service(settings: Settings, log_format: LogFormat) -> None:
    """Returns after SIGTERM or Ctrl-C."""

    async def run() -> None:
        async with open_service(settings) as (service, address):
            for each in (signal.SIGTERM, signal.SIGINT):
                asyncio.get_running_loop().add_signal_handler(each, service.stop)
            log.info("listening on %s", address)
            await service.run()
            log.info("stopped")

    start_logging(log_format)
    descriptors.raise_limit()
    _load_parsers()
    # A correction crosses threads many times on its way to the index, and waits this long for the GIL at each.
    sys.setswitchinterval(0.001)
    gc.freeze()  # What has been imported need never be scanned for cycles.
    asyncio.run(run())


def _load_parsers() -> None:
    """They are otherwise imported for the first story that needs them, when no file descriptor may be left."""
    import_module("lxml.etree")
    read_time("1 March 2024 09:00 GMT")
