"""What operators do to the training store, by accident or on purpose, while the feed goes on."""

from dataclasses import astuple
from signal import SIGTERM

from tests.brokers.outsider import wait_until
from tests.commands import json_lines, printed, wirecoder
from tests.faults.replica import START_SECONDS
from wirecoder.brokers.connection import Topics


def training_partitions_added(stage):
    """Each replica is restarted, as it would otherwise go on writing by the count that it has cached."""
    topic = stage.topics.training
    stage.outsider.widen(topic, len(stage.outsider.partitions(topic)) + 3)
    for replica in stage.replicas:
        stage.kill_archived_story()
        replica.terminate()
        replica.start()
    stage.kill_archived_story()
    stage.check_stores()
    assert {message.partition() for message in stage.outsider.read(topic)} == {0}


def _backup(stage):
    path = stage.folder / f"{stage.new_id()}.backup"
    wirecoder("backup", path, *stage.operator.options)
    return path


def backup_under_load(stage):
    """The copy must have all that was stored before it began, and nothing that the store did not have when it ended."""

    def contents(replica):
        history = printed("undo", "--list", *replica.options)
        return replica.export(), {(each["story_id"], each["correction_id"]): each for each in history}

    stage.kill_archived_story()
    with stage.feed_paused():
        stage.check_stores()
        stories_before, history_before = contents(stage.operator)
    path, prefix = _backup(stage), f"{stage.prefix}-{stage.new_id()}"
    copy = stage.bystander(prefix)
    wirecoder("restore", path, *copy.options)
    (stories, history), (stories_after, history_after) = contents(copy), contents(stage.operator)
    assert stories_before.items() <= stories.items() and stories.keys() <= stories_after.keys()
    assert history_before.items() <= history.items()
    # Only the keys, since a correction that waited for its story in the copy has been judged since.
    assert history.keys() <= history_after.keys()
    assert len(history) < len(history_after), "no correction came while the backup was made and restored"
    for topic in filter(None, astuple(Topics.under(prefix))):
        stage.outsider.delete(topic)


def training_topic_deleted_and_restored(stage):
    """Every replica must say so and stay up. The corrections made since the backup are sent again."""

    def resets(replica):
        return replica.total("wirecoder_training_topic_resets_total")

    stage.kill_archived_story()
    with stage.feed_paused():
        stage.check_stores()
        backed_up = len(stage.corrections_sent)
    path, before = _backup(stage), {replica: resets(replica) for replica in stage.replicas}
    stage.outsider.delete(stage.topics.training, may_return=True)
    wait_until(lambda: all(resets(each) > before[each] for each in stage.replicas), "every replica to see the loss")
    for replica in stage.replicas:
        replica.send(SIGTERM)
    assert [replica.exit_status() for replica in stage.replicas] == [0] * len(stage.replicas)

    # The replicas have made the topic again, and a backup goes only into an empty one.
    if stage.outsider.partitions(stage.topics.training):
        stage.outsider.delete(stage.topics.training)
    wirecoder("restore", path, *stage.operator.options)
    stage.compact_eagerly()
    for replica in stage.replicas:
        replica.start()
    stage.resend_corrections(backed_up)
    stage.check_stores()


def _import_new_code(stage, *others):
    """Imports stories with a code and words of their own. Returns a test of whether a replica gives that code."""
    name = stage.new_id()
    words = " ".join(f"{''.join(stage.chance.choices('bcdfghjklm', k=8))}o" for _ in range(12))
    stories = [{"id": f"{name}-{n}", "body": f"{words} filler{'x' * n}", "codes": [f"topic/{name}"]} for n in range(20)]
    wirecoder("import", "-", *stage.operator.options, given=json_lines([*stories, *others]))

    def gives_code(replica):
        replica.wait_until_ready()
        status, assignment = replica.post("/v1/classify", {"id": "probe", "body": words})
        assert status == 200, assignment
        return f"topic/{name}" in {each["code"] for each in assignment["codes"]}

    return gives_code


def _until_all(stage, holds, what):
    """The script's corrections are random, so a refit can be refused by chance. It is then accepted by hand."""

    def all_hold():
        if any(replica.total("wirecoder_refit_refused") for replica in stage.replicas):
            for model in printed("models", *stage.operator.options):
                if "refused" in model["state"]:
                    wirecoder("models", "--accept", model["version"], *stage.operator.options)
        return all(map(holds, stage.replicas))

    wait_until(all_hold, f"every replica {what}", START_SECONDS)


def import_undone(stage):
    """What the import added goes, what it overwrote returns, and a story that was killed meanwhile stays killed."""
    with stage.feed_paused():
        stage.check_stores()
        before = stage.operator.export()
    overwritten = [story_id for story_id in before if story_id.startswith("old-")][:5]
    gives_code = _import_new_code(stage, *(before[each] | {"codes": ["topic/mistaken"]} for each in overwritten))
    _until_all(stage, gives_code, "to learn the import")
    stage.kill_story(overwritten[0])
    stage.wait_for_work()
    wirecoder("imports", "--undo", printed("imports", *stage.operator.options)[0]["id"], *stage.operator.options)
    _until_all(stage, lambda replica: not gives_code(replica), "to forget the import")
    stage.check_stores()
    after = stage.operator.export()
    del before[overwritten[0]]
    assert before.items() <= after.items()
    assert all(story_id.startswith(("w-", "late-")) for story_id in after.keys() - before.keys())


def model_pinned_and_unpinned(stage):
    """The pin keeps an import out of every replica, a restarted one too, while corrections and kills go on."""
    options = stage.operator.options
    [live] = [model for model in printed("models", *options) if "live" in model["state"]]
    wirecoder("models", "--pin", live["version"], *options)
    gives_code = _import_new_code(stage)
    stage.kill_archived_story()
    restarted = stage.chance.choice(stage.replicas)
    restarted.terminate()
    restarted.start()
    stage.check_stores()
    _until_all(stage, lambda replica: replica.total("wirecoder_model_pinned"), "to show the pin")
    assert not any(map(gives_code, stage.replicas))
    wirecoder("models", "--unpin", *options)
    _until_all(stage, gives_code, "to learn the import")


OF_OPERATORS = {
    "training partitions added": training_partitions_added,
    "backup under load": backup_under_load,
    "training topic deleted and restored": training_topic_deleted_and_restored,
    "import undone": import_undone,
    "model pinned and unpinned": model_pinned_and_unpinned,
}
