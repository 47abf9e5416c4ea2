"""What the groups of benchmarks share: corpora, and models that are fitted once."""

import shutil
import sys
import time
import zlib
from dataclasses import dataclass, field
from functools import cached_property
from importlib.metadata import version
from inspect import getsource
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from benchmarks import generate
from benchmarks.corpus import Corpus, read_stories
from benchmarks.peers import Peer
from benchmarks.timing import on_cores, seconds_for
from wirecoder import CodedStory, WirecoderError

if TYPE_CHECKING:
    from wirecoder import Coder

WIRE, SNIPPETS, LONG = "reuters-wire", "nyt-snippets", "900-word stories"


def note(text: str) -> None:
    print(time.strftime("%H:%M:%S"), text, file=sys.stderr, flush=True)


@dataclass
class Bench:
    corpora: Path
    cache: Path
    scale: float = 1.0
    soak_minutes: float = 20.0
    _read: dict[str, Corpus] = field(default_factory=dict)
    _coders: dict[str, "Coder"] = field(default_factory=dict)
    _peers: dict[tuple[type[Peer], str], Peer] = field(default_factory=dict)

    def scaled(self, size: int) -> int:
        return max(1, round(size * self.scale))

    def present(self, *names: str) -> list[str]:
        """Those of the corpora that the user has."""
        missing = [name for name in names if name != LONG and not (self.corpora / name).is_dir()]
        for name in missing:
            note(f"leaving out {name}, which is not in {self.corpora}")
        return [name for name in names if name not in missing]

    def corpus(self, name: str) -> Corpus:
        if name not in self._read:
            self._read[name] = self._long_stories() if name == LONG else self._read_corpus(name)
        return self._read[name]

    @cached_property
    def generator(self) -> generate.Generator:
        return generate.Generator(self._read_part(WIRE, "train"))

    def coder(self, corpus: Corpus) -> "Coder":
        """wirecoder with its default method and settings. Never kept between runs: it is what changes."""
        from wirecoder import Coder

        if corpus.name not in self._coders:
            note(f"fitting wirecoder on {corpus.name}")
            self._coders[corpus.name] = Coder.fit(corpus.train)
        return self._coders[corpus.name]

    def time_coder_fit(self, corpus: Corpus) -> float:
        self._coders.pop(corpus.name, None)
        with on_cores(1):
            return seconds_for(lambda: self.coder(corpus))

    def peer(self, kind: type[Peer], corpus: Corpus) -> Peer:
        """A fitted peer: from this run, else from the cache, else fitted now."""
        if (kind, corpus.name) not in self._peers:
            folder = self._peer_folder(kind, corpus)
            if folder.is_dir():
                peer = kind(corpus)
                peer.load(folder)
                self._keep(peer)
            else:
                self.time_peer_fit(kind, corpus)
        return self._peers[kind, corpus.name]

    def time_peer_fit(self, kind: type[Peer], corpus: Corpus) -> float:
        note(f"fitting {kind.name} on {corpus.name}")
        peer = kind(corpus)
        with on_cores(1):
            seconds = seconds_for(peer.fit)
        folder = self._peer_folder(kind, corpus)
        if not folder.is_dir():
            unfinished = folder.with_suffix(".part")
            shutil.rmtree(unfinished, ignore_errors=True)
            unfinished.mkdir(parents=True)
            peer.save(unfinished)
            unfinished.rename(folder)
        self._keep(peer)
        return seconds

    def _keep(self, peer: Peer) -> None:
        peer.calibrate()
        self._peers[type(peer), peer.corpus.name] = peer

    def _peer_folder(self, kind: type[Peer], corpus: Corpus) -> Path:
        """Named for all that shapes the model, so that a stale one is never loaded."""
        examples = [(story.headline, story.body, story.codes) for story in corpus.train]
        recipe = f"{getsource(kind.fit)} {version('scikit-learn')} {examples}"
        return self.cache / f"{kind.__name__}-{zlib.crc32(recipe.encode()):08x}"

    def _read_corpus(self, name: str) -> Corpus:
        train, test = self._read_part(name, "train"), self._read_part(name, "test")
        return Corpus(name, train[: self.scaled(len(train))], test[: self.scaled(len(test))])

    def _read_part(self, name: str, part: str) -> list[CodedStory]:
        if not (file := self.corpora / name / f"{part}.jsonl.gz").is_file():
            raise WirecoderError(f"needs {file}: docs/performance.md says how to make it")
        return read_stories(file)

    def _long_stories(self) -> Corpus:
        stories = self.generator.stories("long", words=900)
        train, test = (list(islice(stories, self.scaled(size))) for size in (10_000, 2_000))
        return Corpus(LONG, train, test, real=False)
