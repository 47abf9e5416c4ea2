"""A real `wirecoder serve` process, and the harm that can come to it."""

import json
import os
import resource
import signal
import subprocess
import sys
import threading
import urllib.error
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from tests.brokers.outsider import wait_until
from tests.commands import printed
from tests.kafka import local_kafka

START_SECONDS = 240
"""Long, because the first start on a machine compiles the kernels."""

_OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Replica:
    def __init__(self, folder, broker_options, *serve_options):
        folder.mkdir(parents=True)
        self.data, self._trigger, self._log = folder / "data", folder / "trigger", folder / "log.txt"
        self.options = ["--data", str(self.data), *broker_options]
        self.address = host, port = "127.0.0.1", local_kafka.free_port()
        self._listen = f"{host}:{port}"
        self._arguments = ["serve", *self.options, "--listen", self._listen, *serve_options]
        self._process = self._copying = None

    def start(self, descriptors=None):
        """`descriptors` limits its open files."""
        self._process = subprocess.Popen(
            [sys.executable, "-m", "tests.faults.rigged", self._trigger, *self._arguments],
            cwd=Path(__file__).parents[2],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        if descriptors:
            resource.prlimit(self._process.pid, resource.RLIMIT_NOFILE, (descriptors, descriptors))
        # Through a pipe, so that the log is not on the disk that fills.
        self._copying = threading.Thread(target=self._copy_log, args=[self._process.stdout], daemon=True)
        self._copying.start()

    def _copy_log(self, output):
        with output, self._log.open("ab", buffering=0) as log:
            log.writelines(output)

    def log(self):
        return self._log.read_text()

    def check_alive(self):
        assert self._process.poll() is None, f"a replica exited by itself:\n{self.log()[-3000:]}"

    def get(self, path):
        """The body of a 200, or None."""
        self.check_alive()
        with suppress(OSError), _OPENER.open(f"http://{self._listen}{path}", timeout=10) as response:
            return response.read().decode()
        return None

    def post(self, path, body):
        """The status and the body of the answer."""
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(f"http://{self._listen}{path}", json.dumps(body).encode(), headers)
        try:
            response = _OPENER.open(request, timeout=60)
        except urllib.error.HTTPError as refusal:
            response = refusal
        with response:
            return response.status, json.load(response)

    def wait_until_ready(self):
        wait_until(lambda: self.get("/readyz") is not None, "a replica to be ready", START_SECONDS)

    def metrics(self, *names):
        families = text_string_to_metric_families(self.get("/metrics") or "")
        samples = [sample for family in families for sample in family.samples if sample.name in names]
        return {(s.name, *sorted(s.labels.values())): s.value for s in samples if "holdout" not in s.labels.values()}

    def total(self, name):
        """A metric, summed over its labels."""
        return sum(self.metrics(name).values())

    def export(self):
        return {story["id"]: story for story in printed("export", *self.options)}

    def arm(self, failpoint, blow):
        draft = self._trigger.with_suffix(".new")
        draft.write_text(f"{failpoint} {blow.name}")
        draft.rename(self._trigger)

    def wait_for_failpoint(self):
        """Returns what was struck there: a transactional id, or a refit's process id."""

        def reached():
            has_exited = self._process.poll() is not None
            if not self._trigger.exists():
                return True
            assert not has_exited, f"a replica exited by itself:\n{self.log()[-3000:]}"
            return False

        wait_until(reached, "a failpoint", START_SECONDS)
        return self._trigger.with_suffix(".struck").read_text()

    def send(self, blow):
        self._process.send_signal(blow)

    def exit_status(self):
        status = self._process.wait(START_SECONDS)
        self.kill()
        return status

    def terminate(self):
        self.wait_until_ready()
        self.send(signal.SIGTERM)
        assert self.exit_status() == 0, self.log()[-3000:]

    def kill(self):
        """Together with any refit that it had started."""
        if self._process is not None:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            self._copying.join()
            self._process = None

    @contextmanager
    def disk_full(self):
        """The kernel refuses every write to a file, as it does when there is no room."""
        before = resource.prlimit(self._process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(self._process.pid, resource.RLIMIT_FSIZE, (0, before[1]))
        try:
            yield
        finally:
            resource.prlimit(self._process.pid, resource.RLIMIT_FSIZE, before)

    def corrupt_cache(self, chance):
        """Noise over the start of every file."""
        for path in (self.data / "cache").rglob("*"):
            if path.is_file():
                with path.open("r+b") as file:
                    file.write(chance.randbytes(min(path.stat().st_size, 16_384)))
