"""Training stories as they would be without the imports that came after some position.

Only the imports are taken out. Corrections, kills and holds count whenever they came.
"""

from collections.abc import Iterator, Sequence

from msgspec import structs

from wirecoder.domain.training_story import TrainingStory
from wirecoder.store import facts, imported_rows
from wirecoder.store.snapshot import Labels, Snapshot
from wirecoder.store.stored_story import StoredStory, stored_story


class LateImports:
    def __init__(self, snapshot: Snapshot, position: int) -> None:
        self._snapshot = snapshot
        self._position = position
        keys = snapshot.session.run("SELECT key FROM records WHERE key GLOB 'imports/*' AND offset >= ?", (position,))
        self._import_ids = {key.partition("/")[2] for (key,) in keys}

    def touched(self, stories: Sequence[TrainingStory]) -> set[str]:
        """The ids of the stories that a late import has written, under any of their ids."""
        if not self._import_ids:
            return set()
        rows = self._snapshot.session.among(
            f"""SELECT story_id, value FROM facts
                WHERE story_id IN ({{}}) AND +key GLOB 'import/*' AND offset >= {self._position:d}""",
            (id for story in stories for id in (story.id, *story.earlier_ids)),
        )
        late = {story_id for story_id, value in rows if self._imports_in(facts.decode(value))}
        return {story.id for story in stories if not late.isdisjoint((story.id, *story.earlier_ids))}

    def without(self, stories: Sequence[TrainingStory]) -> Iterator[TrainingStory]:
        """The stories with the text and codes that late imports overwrote. One that they brought is left out."""
        touched = self.touched([story for story in stories if not story.is_notice])
        stored = {story.life.id: story for story in self._snapshot.stories(touched)}
        for story in stories:
            if story.id not in touched:
                yield story
                continue
            earlier = self._earlier(story, stored[story.id])
            # What an editor said of the late text holds, so that text is learnt.
            was_judged_late = story.corrected and (earlier is None or earlier.corrected != story.corrected)
            if was_judged_late or (story.pins and earlier is None):
                yield story
            elif earlier:
                yield earlier

    def _earlier(self, story: TrainingStory, stored: StoredStory) -> TrainingStory | None:
        kept = []
        for fact in stored.facts:
            for import_id in self._imports_in(fact):
                if isinstance(fact, facts.Imported):
                    fact = imported_rows.without_import(fact, import_id)
            kept.append(fact)
        was = stored_story(stored.life.ids, kept)
        if was.state != "coded" or was.text is None:
            return None
        text, labels = was.text.story, Labels.of(was)
        return structs.replace(
            story,
            headline=text.headline,
            body=text.body,
            codes=labels.codes,
            pins=labels.pins,
            corrected=labels.corrected,
        )

    def _imports_in(self, fact: facts.Fact) -> set[str]:
        if not isinstance(fact, facts.Imported):
            return set()
        return self._import_ids & {fact.import_id, *(row.import_id for row in fact.overwritten)}
