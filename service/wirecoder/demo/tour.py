"""Runs the real service in a folder of its own, and tells what happens as sample stories pass through it."""

import asyncio
import itertools
import signal
import uuid
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping, Sequence
from contextlib import aclosing
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from rich.console import Console
from rich.text import Text

from wirecoder.brokers.assignments import read_assignment
from wirecoder.brokers.connection import Connection, Topics
from wirecoder.brokers.interface import Outgoing
from wirecoder.domain.messages import Assignment, CodedStory, Correction, Story
from wirecoder.formats.archive import read_archive, read_story_files
from wirecoder.runtime.service import Service
from wirecoder.runtime.settings import Settings
from wirecoder.store.importing import CheckedArchive, import_archive
from wirecoder.store.training_store import open_training_store
from wirecoder.support import clock
from wirecoder.support.tasks import all_of, first_of
from wirecoder.web.process import open_service

_SAMPLE = Path(__file__).parent / "sample"
_SHOWN = 4
_FEED_SECONDS = 4
_JUDGED_EVERY = 3


def run_demo(kafka: str | None, host: str, port: int, *, desk: bool) -> None:
    prefix = f"wirecoder-demo-{uuid.uuid4().hex[:8]}"
    with TemporaryDirectory(prefix="wirecoder-demo-") as folder:
        connection = Connection(Path(folder), kafka, prefix, Topics.under(prefix))
        asyncio.run(_run(Settings(connection, host=host, port=port, audit_share=0.15), desk))


async def _run(settings: Settings, desk: bool) -> None:
    async with open_service(settings) as (service, address), aclosing(_assignments(service)) as assignments:
        tour = Tour(service, assignments)
        await tour.import_archive()

        async def guide() -> None:
            await tour.show_the_loop(keep_unjudged=desk)
            if desk:
                await tour.feed(address)
            service.stop()

        for each in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(each, service.stop)
        await all_of(service.run(), first_of(guide(), service.stopping.wait()))


async def _assignments(service: Service) -> AsyncGenerator[Assignment]:
    async with aclosing(service.broker.follow(service.settings.connection.topics.assignments, {})) as pages:
        async for page in pages:
            for assignment in filter(None, map(read_assignment, page.records)):
                yield assignment


class Tour:
    def __init__(self, service: Service, assignments: AsyncIterator[Assignment]) -> None:
        self._service = service
        self._topics = service.settings.connection.topics
        self._assignments = assignments
        self._console = Console(highlight=False, markup=False, soft_wrap=True)
        self._archive, self._wire, self._new_code = (
            list(read_archive([_SAMPLE / f"{name}.jsonl"])) for name in ("archive", "wire", "new-code")
        )
        self._headlines = {story.id: story.headline for story in (*self._archive, *self._wire, *self._new_code)}

    async def import_archive(self) -> None:
        self._heading(f"1. Import {len(self._archive)} coded stories")
        self._console.print("They are fiction, model-written and model-labelled.")
        async with open_training_store(self._service.broker, self._service.settings.connection) as store:
            with CheckedArchive(self._archive) as archive:
                await import_archive(store, archive)

    async def show_the_loop(self, *, keep_unjudged: bool) -> None:
        with Console(stderr=True).status("Fitting. The first run also compiles the kernels, which can take a minute."):
            await self._until(lambda: self._service.not_ready is None)

        self._heading(f"2. Stream {len(self._wire)} new stories")
        for story, assignment in list(zip(self._wire, await self._code(self._wire), strict=True))[:_SHOWN]:
            self._show(story, assignment)
        self._console.print(f"... and {len(self._wire) - _SHOWN} more.")

        first, second = self._new_code
        self._heading("3. A story on a subject that the archive has no code for")
        self._show(first, *await self._code([first]))
        self._console.print(f"An editor corrects it to: {', '.join(first.codes)}")
        await self._correct([first])

        self._heading("4. The next story on that subject, with no refit")
        self._show(second, *await self._code([second]))

        self._heading("5. Editors judge the stories, and /metrics has the score")
        await self._correct(self._wire[::2] if keep_unjudged else self._wire)
        for metric in self._service.registry.collect():
            for sample in metric.samples if metric.name in ("wirecoder_precision", "wirecoder_recall") else ():
                if sample.labels["sample"] == "reviewed":
                    self._console.print(f'{sample.name}{{scheme="{sample.labels["scheme"]}"}} {sample.value:.2f}')
        self._console.print(
            "These figures show the loop at work. They say nothing of its quality on real news.", style="dim"
        )

    async def feed(self, address: str) -> None:
        """Send stories on subjects that have no code and one under embargo, then the sample round and round."""
        *unforeseen, embargoed = read_story_files([_SAMPLE / "unforeseen.jsonl"])
        embargoed.embargo_until = clock.moment(clock.now() + clock.DAY)
        await self._code([embargoed, *unforeseen])
        self._heading(f"The desk is at {address}/ until you press Ctrl-C")
        for number, story in enumerate(itertools.cycle(self._wire[1::2]), 1):
            await asyncio.sleep(_FEED_SECONDS)
            again = msgspec.structs.replace(story, id=f"live-{number}", published=None)
            await self._code([again])
            if number % _JUDGED_EVERY == 0:
                judged = Correction(story_id=again.id, codes=again.codes, editor="demo-desk")
                await self._publish(self._topics.corrections, {again.id: judged})

    async def _code(self, stories: Sequence[Story]) -> list[Assignment]:
        uncoded = [msgspec.convert(story, Story) for story in map(msgspec.structs.asdict, stories)]
        await self._publish(self._topics.stories, {story.id: story for story in uncoded})
        coded = [await anext(self._assignments) for _ in stories]
        by_id = {assignment.story_id: assignment for assignment in coded}
        return [by_id[story.id] for story in stories]

    async def _correct(self, stories: Sequence[CodedStory]) -> None:
        """Return once the index has learnt them."""
        corrections = {
            story.id: Correction(story_id=story.id, codes=story.codes, editor="demo-desk") for story in stories
        }
        known = len(self._service.model.coder)
        await self._publish(self._topics.corrections, corrections)
        await self._until(lambda: len(self._service.model.coder) >= known + len(stories))

    async def _publish(self, topic: str, messages: Mapping[str, object]) -> None:
        encode = msgspec.msgpack.encode
        await self._service.broker.publish(
            [Outgoing(topic, key.encode(), encode(each)) for key, each in messages.items()]
        )

    async def _until(self, holds: Callable[[], bool]) -> None:
        while not holds():
            await asyncio.sleep(0.02)

    def _heading(self, text: str) -> None:
        self._console.print(f"\n{text}\n", style="bold")

    def _show(self, story: Story, assignment: Assignment) -> None:
        self._console.print(story.headline, style="cyan")
        for code in assignment.codes:
            self._console.print(
                Text.assemble(f"  {code.code:<28} {code.confidence:.2f}  ", (", ".join(code.terms), "dim"))
            )
        if not assignment.codes:
            self._console.print(f"  no code: {assignment.reason}")
        for neighbour in assignment.neighbours[:2]:
            self._console.print(f"  like {neighbour.similarity:.2f}  {self._headlines[neighbour.id]}", style="dim")
        self._console.print()
