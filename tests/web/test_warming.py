import subprocess
import sys

from tests.newsroom import archive, eventually
from wirecoder import Coder
from wirecoder.web.desk import warming

# In a process of its own, as other tests have loaded every kernel into this one.
PROGRAM = """
import gc, sys
from tests.newsroom import archive
from wirecoder import Coder
from wirecoder.discover.clusters import cluster
from wirecoder.discover.novelty import new_subjects
from wirecoder.discover.splitting import most_typical
from wirecoder.domain.validation.records import as_story
from wirecoder.web.desk.warming import warm

def loaded():
    kernels = [each for each in gc.get_objects() if type(each).__name__ == "CPUDispatcher"]
    return {(each.__name__, str(types)) for each in kernels for types in each.signatures}

coder, stories = Coder.load(sys.argv[1]), list(map(as_story, archive(30)))
coded = list(zip(stories, coder.classify(stories)))
cold = loaded()
warm(coder)
warmed = loaded()
coder.searcher.including(stories).having(stories[0]).ranked(stories[0], 5)
coder.search(stories[0])
new_subjects(coded, coder)
for method in ("seeded", "kmeans", "linking"):
    cluster(stories, None, method)
most_typical(stories, 5)
assert cold < warmed == loaded(), loaded() - warmed
"""


def test_the_desk_needs_no_kernel_that_it_has_not_warmed(tmp_path):
    Coder.fit(archive(30)).save(tmp_path / "model")
    subprocess.run([sys.executable, "-c", PROGRAM, tmp_path / "model"], check=True)


async def test_a_desk_warms_its_kernels_unasked(newsroom, monkeypatch):
    warmed = []
    monkeypatch.setattr(warming, "warm", warmed.append)
    monkeypatch.setattr(warming, "_LOOK_SECONDS", 0.02)
    await newsroom.start(start_empty=True)
    assert isinstance((await eventually(lambda: warmed))[0], Coder)
