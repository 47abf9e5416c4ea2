"""Accidents of feeds and editors. Each does its harm to a stage and returns when the harm has ended."""

import resource
import socket
from contextlib import ExitStack

from tests.brokers.outsider import wait_until
from tests.newsroom import story

_KAFKA_DEFAULT_BYTES = 1_048_588
_USUAL_DESCRIPTORS, _CROWD = 1024, 1100
_FLOOD, _FLOOD_LET_THROUGH = 2000, 100
_EXTREME_TIMES = ("0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z", "9999-12-31T23:59:59-14:00")
_BEFORE_THE_CALENDAR = "0001-01-01T00:00:00+14:00"


def large_waiting_correction(stage):
    """It must hold up no other correction, and must count once its story comes."""
    topic, story_id = stage.topics.training, stage.new_id()
    limit = stage.outsider.setting(topic, "max.message.bytes")
    stage.outsider.alter(topic, max_message_bytes=_KAFKA_DEFAULT_BYTES)
    stage.correct(story_id, note=stage.chance.randbytes(630_000).hex())
    stage.wait_for_work()
    stage.send_story(story(story_id, "topic/oil"))
    stage.check_stores()
    stage.outsider.alter(topic, max_message_bytes=limit)


def half_sent_requests(stage):
    """More connections than the replica may have open files. It must go on coding and answering, with its cache."""
    victim = stage.chance.choice(stage.replicas)
    victim.wait_until_ready()
    victim.terminate()
    victim.start(descriptors=_USUAL_DESCRIPTORS)
    victim.wait_until_ready()
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    logged = len(victim.log())
    with ExitStack() as crowd:
        for _ in range(_CROWD):
            connection = crowd.enter_context(socket.create_connection(victim.address, timeout=30))
            connection.sendall(b"POST /v1/classify HTTP/1.1\r\nHost: 127.0.0.1\r\n")
        coded = victim.total("wirecoder_stories_total")
        stage.wait_for_work()
        wait_until(lambda: victim.total("wirecoder_stories_total") > coded, "the crowded replica to code")
        assert victim.get("/healthz")
    log = victim.log()[logged:]
    assert "rebuilding the cache" not in log and len(log) < 20_000, log[:3000]


def undo_straight_after_its_correction(stage):
    """Two editors use the same id. Only the one correction is undone, through a replica that has yet to learn of it."""
    kept, mistaken = stage.new_id(), stage.new_id()
    for story_id in (kept, mistaken):
        stage.send_story(story(story_id, "topic/oil"))
    stage.correct(kept, correction_id="1", editor="ann")
    stage.correct(mistaken)
    stage.wait_for_work()
    sender, undoer = (stage.chance.choice(stage.replicas) for _ in range(2))
    for replica in (sender, undoer):
        replica.wait_until_ready()
    mistake = {"story_id": mistaken, "codes": ["topic/mistaken"], "correction_id": "1", "editor": "bob"}
    assert sender.post("/v1/corrections", mistake)[0] == 202
    stage.script.corrections += 1
    assert undoer.post("/v1/desk/undo", {"correction_id": "1"})[0] == 400
    assert undoer.post("/v1/desk/undo", {"correction_id": "1", "story_id": mistaken}) == (200, {"undone": 1})
    stage.check_stores()


def extreme_dates(stage):
    """A time at either end of the calendar is kept, and one before it is refused. Neither is a server's error."""
    replica = stage.chance.choice(stage.replicas)
    replica.wait_until_ready()
    for time in _EXTREME_TIMES:
        stage.send_story(story(story_id := stage.new_id(), "topic/oil", published=time))
        stage.correct(story_id)
    stage.send_story(story(f"bad-{stage.new_id()}", "topic/oil", published=_BEFORE_THE_CALENDAR))
    stage.check_stores()
    for time in (*_EXTREME_TIMES, _BEFORE_THE_CALENDAR):
        answers = [
            replica.post("/v1/classify", story("probe", "topic/oil", published=time, embargo_until=time)),
            replica.post("/v1/desk/undo", {"editor": "nobody", "since": time}),
            replica.post("/v1/desk/search", {"q": "crude", "since": time[:10], "until": time[:10]}),
        ]
        assert all(status < 500 for status, _ in answers), (time, answers)


def flood_of_dead_letters(stage):
    """One partition pauses and the others go on. The pause outlasts its replica, and ends when good stories follow."""

    def paused():
        return [replica for replica in stage.replicas if replica.total("wirecoder_paused_partitions")]

    partition = stage.chance.randrange(stage.story_partitions)
    with stage.flooded(partition, _FLOOD) as flood:
        [holder] = wait_until(paused, "a partition to pause")
        stage.wait_for_work()
        assert holder.get("/healthz")
        holder.terminate()
        holder.start()
        holder.wait_until_ready()
        wait_until(paused, "the pause to be taken over")
        stage.wait_for_work()
        assert sum(source in stage.results.counts for source in flood) < _FLOOD_LET_THROUGH
    stage.wait_for_work()
    wait_until(lambda: not paused(), "the pause to end")


OF_CLIENTS = {
    "large waiting correction": large_waiting_correction,
    "half-sent requests": half_sent_requests,
    "undo straight after its correction": undo_straight_after_its_correction,
    "extreme dates": extreme_dates,
    "flood of dead letters": flood_of_dead_letters,
}
