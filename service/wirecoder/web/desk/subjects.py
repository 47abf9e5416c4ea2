"""Groups among the wire's recent stories that may need a code of their own."""

import asyncio
from collections.abc import Iterable

from wirecoder.discover import ClusterMethod
from wirecoder.discover.clusters import cluster
from wirecoder.discover.novelty import Subject, doubtful, new_subjects
from wirecoder.store.story_history import StoryHistory
from wirecoder.web.desk.desk import Desk


async def subjects_among(
    desk: Desk, recent: Iterable[StoryHistory], count: int | None, method: ClusterMethod
) -> list[Subject]:
    """The stories must be distinct and fit to show. Those that an editor has judged are left out, as is a lone one.

    Given a `count` or another `method`, it clusters every story that lacks a sure code, and ranks by size alone.
    """
    coder = desk.service.model.coder
    unjudged = [history for history in recent if not history.is_judged]
    coded = [(each.story, each.assignment) for each in await desk.coded(unjudged)]

    def find() -> list[Subject]:
        if count is None and method == "seeded":
            return new_subjects(coded, coder)
        return [Subject(each, None) for each in cluster(doubtful(coded, coder), count, method, fewest_stories=2)]

    return await asyncio.to_thread(find)
