"""A real Prometheus scrapes two replicas on a real Kafka, and is asked every query of the dashboard."""

import json
import math
import re
import subprocess
import sys
import time
import uuid
from contextlib import ExitStack, contextmanager, suppress
from urllib.error import URLError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import pytest
import yaml
from confluent_kafka import KafkaException, Producer
from confluent_kafka.admin import AdminClient

from tests import needs
from tests.commands import COMMAND, json_lines, wirecoder
from tests.deploy.files import DEPLOY, documented_metrics
from tests.kafka import local_kafka
from tests.newsroom import WORDS, archive, story
from tests.rules.writing import toml

PANELS = json.loads((DEPLOY / "grafana" / "wirecoder.json").read_text())["panels"]
QUERIES = {
    f"{panel['title']} {target['refId']}": target["expr"] for panel in PANELS for target in panel.get("targets", ())
}

ARCHIVE, STORIES, JUDGED, REFUSED, EARLY = 90, 120, 60, 12, 3


def get(address, path, body=None):
    with build_opener(ProxyHandler({})).open(f"http://{address}{path}", body, timeout=30) as response:
        return response.read().decode()


def wait_for(holds, seconds=240):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(URLError, ConnectionError):
            if holds():
                return
        time.sleep(0.1)
    pytest.fail(f"not so after {seconds} s")


@contextmanager
def running(*command):
    with subprocess.Popen(command) as process:
        try:
            yield process
        finally:
            process.kill()


def free_address():
    return f"127.0.0.1:{local_kafka.free_port()}"


class Deployment:
    def __init__(self, folder, kafka):
        self.folder, self.kafka, self.prefix = folder, kafka, f"test-{uuid.uuid4().hex[:8]}"
        self.replicas, self.prometheus = [free_address(), free_address()], free_address()
        self.moment = None

    def options(self, name):
        return "--kafka", self.kafka, "--prefix", self.prefix, "--data", self.folder / name

    def command(self, name, rows):
        wirecoder(name, "-", *self.options("client"), given=json_lines(rows))

    def serve(self, number):
        own = "--listen", self.replicas[number], "--audit-share", "1"
        return running(*COMMAND, "serve", *self.options(f"replica-{number}"), *own)

    def scrape(self):
        """The deployment's own configuration, with these replicas and a quicker clock."""
        settings = yaml.safe_load((DEPLOY / "prometheus" / "prometheus.yml").read_text())
        settings["global"] = {"scrape_interval": "250ms", "evaluation_interval": "250ms"}
        settings["rule_files"] = [str(DEPLOY / "prometheus" / name) for name in settings["rule_files"]]
        settings["scrape_configs"][0]["static_configs"] = [{"targets": self.replicas}]
        (self.folder / "prometheus.yml").write_text(yaml.safe_dump(settings))
        return running(
            needs.program("prometheus"),
            f"--config.file={self.folder / 'prometheus.yml'}",
            f"--storage.tsdb.path={self.folder / 'samples'}",
            f"--web.listen-address={self.prometheus}",
        )

    def ask(self, query):
        """Each series' value by its labels, with the variables filled in as Grafana would."""
        for variable, value in {"$job": "wirecoder", "$__rate_interval": "10m", "$__range": "10m"}.items():
            query = query.replace(variable, value)
        reply = get(self.prometheus, "/api/v1/query?" + urlencode({"query": query, "time": self.moment or time.time()}))
        found = json.loads(reply)["data"]["result"]
        return {frozenset(each["metric"].items()): float(each["value"][1]) for each in found}

    def until(self, query):
        wait_for(lambda: self.ask(query))

    def work(self):
        """Stories for both replicas, some messages that are none, and corrections of every kind."""
        topics = list(WORDS)[:3]
        wirecoder("rules", "-", *self.options("client"), given=toml(cap={"scheme": "topic", "most": 2}))
        self.until("min(wirecoder_rules) == 1")
        stories = [
            story(f"new-{number}", topics[number % 3], "place/north", desk=f"desk {number % 30}")
            for number in range(STORIES)
        ]
        self.command("send", stories)
        producer = Producer({"bootstrap.servers": self.kafka})
        for number in range(REFUSED):
            producer.produce(f"{self.prefix}.stories", b"{broken", partition=number % 6)
        assert producer.flush(30) == 0
        self.until(f"sum(wirecoder_stories_total) == {STORIES} and sum(wirecoder_dead_letters_total) == {REFUSED}")

        for replica in self.replicas:
            get(replica, "/v1/classify", json.dumps(stories[0]).encode())

        moved = {"add": ["place/south"], "remove": ["place/north"]}
        corrections = [
            {"story_id": each["id"]} | ({"confirm": True} if number % 4 else moved)
            for number, each in enumerate(stories[:JUDGED])
        ]
        self.command("correct", corrections + [{"story_id": f"early-{n}", "confirm": True} for n in range(EARLY)])
        self.until(
            f"min(wirecoder_index_stories) == {ARCHIVE + JUDGED} and min(wirecoder_waiting_corrections) == {EARLY}"
        )
        self.until(f"min(wirecoder_audit_marked_stories) == {STORIES}")


@pytest.fixture(scope="module")
def deployment(tmp_path_factory, kafka):
    """At rest after a known amount of work."""
    deployment = Deployment(tmp_path_factory.mktemp("deployment"), kafka)
    with ExitStack() as stack:
        stack.enter_context(deployment.scrape())
        deployment.command("import", archive(ARCHIVE))
        for number in range(2):
            stack.enter_context(deployment.serve(number))
        wait_for(lambda: has_two_coders(deployment))
        deployment.until("count(count_over_time(wirecoder_index_stories[1m]) > 4) == 2")
        deployment.work()
        # Rules are evaluated on a clock of their own, some time after the scrape that feeds them.
        deployment.until("count(job_outcome:wirecoder_audit_codes:delta7d) == 3")
        deployment.moment = time.time()
        yield deployment


def has_two_coders(deployment):
    admin = AdminClient({"bootstrap.servers": deployment.kafka})
    (described,) = admin.describe_consumer_groups([f"{deployment.prefix}.code"]).values()
    with suppress(KafkaException):
        return sum(bool(member.assignment.topic_partitions) for member in described.result().members) == 2


def test_both_replicas_did_some_of_the_work(deployment):
    assert len(deployment.ask("sum by (instance) (wirecoder_stories_total) > 0")) == 2


def test_every_query_of_the_dashboard_returns_data(deployment):
    answers = {name: deployment.ask(query).values() for name, query in QUERIES.items()}
    assert [name for name, values in answers.items() if not values or not all(map(math.isfinite, values))] == []


def test_the_dashboard_counts_everything_once(deployment):
    totals = {
        "Ready replicas A": 2,
        "Corrections A": JUDGED,
        "Waiting corrections A": EARLY,
        "Stories in the index A": ARCHIVE + JUDGED,
        "Stories in the index B": JUDGED,
        "Audit size A": JUDGED,
        "Audit size B": STORIES,
        "Audit response A": JUDGED / STORIES,
        "Judged codes by desk A": 2 * JUDGED + JUDGED // 4,
    }
    assert {name: sum(deployment.ask(QUERIES[name]).values()) for name in totals} == totals

    # Prometheus stretches an increase a little past its first and last samples.
    increases = {
        "Stories A": STORIES,
        "Dead letters A": REFUSED,
        "Stories a second A": STORIES / 600,
        "Dead letters a second A": REFUSED / 600,
        "Corrections a minute A": JUDGED / 10,
        "Codes an hour A": 6 * 2 * STORIES,
        "Requests to code a minute A": 2 / 10,
    }
    assert {name: sum(deployment.ask(QUERIES[name]).values()) for name in increases} == pytest.approx(
        increases, rel=0.2
    )


def test_desks_beyond_the_bound_are_other(deployment):
    desks = {dict(labels)["desk"] for labels in deployment.ask(QUERIES["Precision by desk A"])}
    assert len(desks) == 21 and "other" in desks


def test_what_comes_from_the_store_reads_the_same_from_one_replica_as_from_two(deployment):
    shared = {name for name, combined in documented_metrics().items() if combined == "max"}
    queries = [query for query in QUERIES.values() if shared.intersection(re.findall(r"\w+", query))]
    assert len(queries) > 10
    for query in [*queries, *(f'max without (instance) ({name}{{job="$job"}})' for name in shared)]:
        for replica in deployment.replicas:
            alone = deployment.ask(query.replace('job="$job"', f'job="$job", instance="{replica}"'))
            assert alone == pytest.approx(deployment.ask(query), rel=0.2 if "rate(" in query else 1e-6), query


def test_the_rules_name_only_metrics_that_exist_and_see_a_working_service(deployment):
    rules = json.loads(get(deployment.prometheus, "/api/v1/rules"))["data"]["groups"]
    rules = [rule for group in rules for rule in group["rules"]]
    selectors = {found for rule in rules for found in re.findall(r"[\w:]*wirecoder_[\w:]+(?:{.*?})?", rule["query"])}
    assert [selector for selector in selectors if not deployment.ask(selector)] == []
    assert {rule["health"] for rule in rules} == {"ok"}
    assert not deployment.ask('ALERTS{alertname=~"WirecoderNot.*|WirecoderReplica.*"}')


def test_promtool_finds_no_fault_in_the_metrics(deployment):
    metrics = get(deployment.replicas[0], "/metrics")
    done = subprocess.run(
        [needs.program("promtool"), "check", "metrics"], input=metrics, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


def test_the_manual_lists_every_metric_and_no_other(deployment):
    exported = re.findall(r"^# TYPE (wirecoder_\w+)", get(deployment.replicas[0], "/metrics"), re.MULTILINE)
    assert {name for name in exported if not name.endswith("_created")} == documented_metrics().keys()


def test_the_demo_feed_imports_sends_and_answers_the_audit(tmp_path, kafka):
    deployment = Deployment(tmp_path, kafka)
    feed = sys.executable, DEPLOY / "compose" / "feed.py", kafka, "--prefix", deployment.prefix, "--pause", "0.2"
    with deployment.serve(0), running(*feed):
        wait_for(lambda: re.search(r"^wirecoder_audit_stories [1-9]", get(deployment.replicas[0], "/metrics"), re.M))
