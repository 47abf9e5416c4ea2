"""A running `wirecoder serve`, seen through its HTTP port."""

import re
import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from http.client import HTTPConnection

from benchmarks.processes import Process, running, wirecoder

HOST = "127.0.0.1"
# Long enough to copy a million stories and fit them.
READY_WITHIN_SECONDS = 3600


@dataclass(frozen=True)
class Replica:
    process: Process
    port: int

    def connect(self) -> closing[HTTPConnection]:
        return closing(HTTPConnection(HOST, self.port, timeout=60))

    def is_ready(self) -> bool:
        try:
            return self._get("/readyz")[0] == HTTPStatus.OK
        except ConnectionError:
            return False

    def metric(self, name: str) -> float:
        """The sum of a metric's samples, over all labels."""
        samples = re.findall(rf"^wirecoder_{name}(?:{{.*}})? (\S+)", self._get("/metrics")[1], re.MULTILINE)
        if not samples:
            raise self.process.failure(f"exports no wirecoder_{name}")
        return sum(map(float, samples))

    def _get(self, path: str) -> tuple[int, str]:
        with self.connect() as connection:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.status, response.read().decode()


@contextmanager
def serving(*options: object) -> Iterator[Replica]:
    """A replica that is ready."""
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    with running(wirecoder("serve", "--listen", f"{HOST}:{port}", *options)) as process:
        replica = Replica(process, port)
        process.wait_until(replica.is_ready, READY_WITHIN_SECONDS)
        yield replica
