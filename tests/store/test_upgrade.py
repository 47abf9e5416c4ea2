"""Replicas of the first release, taken from this repository's history, are replaced one at a time on Kafka."""

import asyncio
import os
import signal
import subprocess
from collections import Counter
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from tests.brokers.outsider import Outsider
from tests.commands import COMMAND, json_lines, printed
from tests.newsroom import archive, eventually, open_newsroom, story
from wirecoder.store.training_store import open_training_store

FIRST_RELEASE = "f51afe6"
ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def first_release(tmp_path_factory):
    """The environment in which `python -m wirecoder` runs it."""
    folder = tmp_path_factory.mktemp("first-release")
    packed = subprocess.run(["git", "archive", FIRST_RELEASE, "service"], cwd=ROOT, capture_output=True)
    if packed.returncode:
        pytest.skip(f"needs a clone with the commit {FIRST_RELEASE}")
    subprocess.run(["tar", "-x", "-C", folder], input=packed.stdout, check=True)
    return os.environ | {"PYTHONPATH": str(folder / "service")}


@contextmanager
def replica(folder, options, env=None):
    """Gives the process and its log."""
    log = folder.with_suffix(".log")
    command = [*COMMAND, "serve", *options, "--data", folder, "--method", "knn", "--listen", "127.0.0.1:0"]
    with log.open("w") as output, subprocess.Popen(command, env=env, stderr=output) as process:
        try:
            yield process, log
        finally:
            process.send_signal(signal.SIGTERM)


async def test_a_rolling_upgrade_loses_and_doubles_nothing(kafka, first_release, tmp_path):
    outsider = Outsider(kafka)
    async with open_newsroom(tmp_path / "newsroom", kafka) as room:
        options = ["--kafka", kafka, "--prefix", room.connection.prefix]
        importing = [*COMMAND, "import", "-", *options, "--data", tmp_path / "a"]
        subprocess.run(importing, input=json_lines(archive()), text=True, env=first_release, check=True)
        sent = []

        async def traffic():
            """A story and its correction, and now and then a kill of the one before."""
            while True:
                name = f"s{len(sent)}"
                kills = [{"id": sent[-1], "status": "canceled"}] if len(sent) % 10 == 9 else []
                await room.publish(room.topics.stories, story(name, "topic/oil"), *kills)
                await room.publish(room.topics.corrections, {"story_id": name, "codes": [f"topic/{name}"]})
                sent.append(name)
                if stop.is_set():
                    return
                await asyncio.sleep(0.05)

        async def start(name, env=None):
            process, log = running[name].enter_context(replica(tmp_path / name, options, env))
            await eventually(lambda: "ready, with" in log.read_text() or process.poll() is not None, 200)
            assert process.poll() is None, log.read_text()

        async def let_traffic_flow():
            wanted = len(sent) + 40
            await eventually(lambda: len(sent) >= wanted)

        stop, running = asyncio.Event(), {"a": ExitStack(), "b": ExitStack()}
        with running["a"], running["b"]:
            for name in running:
                await start(name, first_release)
            flowing = asyncio.create_task(traffic())
            for name in running:
                await let_traffic_flow()
                await asyncio.to_thread(running[name].close)
                await start(name)
            await let_traffic_flow()
            stop.set()
            await flowing

            killed = set(sent[8:-1:10])
            expected = {each["id"]: each["codes"] for each in archive()}
            expected |= {name: [f"topic/{name}"] for name in sent if name not in killed}

            async def is_all_stored():
                exported = await asyncio.to_thread(printed, "export", *options, "--data", tmp_path / "b")
                return {each["id"]: each["codes"] for each in exported} == expected

            await eventually(is_all_stored, 60)
        assignments = Counter(record.key().decode() for record in outsider.read(room.topics.assignments))
        assert assignments == Counter([*sent, *killed])


async def test_a_raised_format_stops_the_first_release(newsroom, first_release):
    await newsroom.import_stories(archive())
    connection = newsroom.connection
    with replica(connection.data, ["--prefix", connection.prefix], first_release) as (process, log):
        await eventually(lambda: "ready, with" in log.read_text(), 200)
        elsewhere = replace(connection, data=connection.data.with_name("elsewhere"))
        async with open_training_store(newsroom.broker, elsewhere) as store:
            await store.require_format(2)
        await eventually(lambda: process.poll() == 1, 30)
        assert "does not begin as a training topic does" in log.read_text()
