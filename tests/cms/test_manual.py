"""Follows docs/cms.md on a real Kafka: runs its commands, and expects what it shows."""

import os
import re
import signal
import subprocess
import sys
import uuid
from contextlib import suppress
from pathlib import Path

from tests import needs
from tests.kafka import local_kafka

ROOT = Path(__file__).parents[2]


def test_the_page_on_connecting_a_cms(kafka, tmp_path):
    needs.program("curl")
    page = (ROOT / "docs/cms.md").read_text()
    commands, shown = ("".join(re.findall(rf"```{kind}\n(.*?)```", page, re.DOTALL)) for kind in ("sh", "text"))
    commands = commands.replace("127.0.0.1:9092", kafka).replace(":8480", f":{local_kafka.free_port()}")
    (tmp_path / "service").symlink_to(ROOT / "service")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "WIRECODER_PREFIX": f"manual-{uuid.uuid4().hex[:8]}"}
    with (tmp_path / "printed").open("w") as printed:
        shell = subprocess.Popen(
            ["bash", "-ec", commands], cwd=tmp_path, env=environment, stdout=printed, start_new_session=True
        )
    try:
        status = shell.wait(300)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)
    assert (status, (tmp_path / "printed").read_text()) == (0, shown)
