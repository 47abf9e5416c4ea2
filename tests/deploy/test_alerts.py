"""Each alert, through promtool: it fires on its symptom, waits first, and stays quiet on the nearest healthy case."""

import re
import subprocess
from dataclasses import dataclass

import pytest
import yaml

from tests import needs
from tests.deploy.files import DEPLOY, ROOT

RULES = DEPLOY / "prometheus" / "alerts.yml"
ALERTS = {
    rule["alert"]: rule
    for group in yaml.safe_load(RULES.read_text())["groups"]
    for rule in group["rules"]
    if "alert" in rule
}


def series(name, a, b=None, **labels):
    """A metric on the replicas a and b, as promtool's values. Without `b`, they report the same."""
    named = "".join(f',{label}="{value}"' for label, value in labels.items())
    return [
        {"series": f'{name}{{job="wirecoder",instance="{instance}"{named}}}', "values": values}
        for instance, values in (("a", a), ("b", b or a))
    ]


def steady(value):
    return f"{value}+0x200"


def rising(step):
    return f"0+{step}x200"


def replicas(loop, ready=(1, 1), stalled=(0, 0)):
    return (
        series("up", steady(1))
        + series("wirecoder_ready", *map(steady, ready))
        + series("wirecoder_stalled_seconds", *map(steady, stalled), loop=loop)
    )


def latencies(quick):
    """Of every hundred batches, so many take under ten seconds."""
    buckets = {"10.0": quick, "60.0": 100, "+Inf": 100}
    return [
        each for le, n in buckets.items() for each in series("wirecoder_batch_latency_seconds_bucket", rising(n), le=le)
    ]


def counted(name, label, **values):
    return [each for value, row in values.items() for each in series(name, row, **{label: value})]


def traffic(refused, coded):
    """So many messages a minute, on each replica."""
    return counted("wirecoder_dead_letters_total", "reason", malformed=rising(refused)) + counted(
        "wirecoder_stories_total", "status", coded=rising(coded)
    )


def audit(**codes):
    return [
        each
        for outcome, values in codes.items()
        for each in series("wirecoder_judged_codes", values, sample="audit", scheme="all", outcome=outcome)
    ]


def response(ratio, marked):
    return series("wirecoder_audit_response_ratio", steady(ratio)) + series(
        "wirecoder_audit_marked_stories", steady(marked)
    )


@dataclass
class Case:
    """On `ill`, the alert is pending at `waiting` and fires at `firing`. On each of `well`, it does neither."""

    alert: str
    waiting: str
    firing: str
    ill: list
    well: list[list]
    step: str = "1m"


CASES = [
    Case("NotCoding", "4m", "6m", replicas("code", ready=(0, 0)), [replicas("code", ready=(0, 1))]),
    Case("NotCoding", "4m", "6m", replicas("code", stalled=(90, 90)), [replicas("code", stalled=(90, 0))]),
    Case("NotCoding", "4m", "6m", replicas("learn"), [replicas("code")]),
    Case("NotCoding", "4m", "6m", series("up", steady(0)), [replicas("code")]),
    Case("NotCoding", "4m", "6m", [], [replicas("code")]),
    Case("NotLearning", "14m", "16m", replicas("code"), [replicas("learn", stalled=(90, 0))]),
    Case("ReplicaUnavailable", "29m", "31m", replicas("code", ready=(0, 1)), [replicas("code")]),
    Case("ReplicaUnavailable", "29m", "31m", series("up", steady(0)), [replicas("code")]),
    Case("LoopStuck", "2m", "4m", replicas("follow", stalled=(0, 90)), [replicas("follow", stalled=(0, 30))]),
    Case("StoriesLate", "9m", "12m", latencies(quick=90), [latencies(quick=99)]),
    Case(
        "CorrectionsLate",
        "14m",
        "16m",
        series("wirecoder_lag", steady(0), steady(2000), loop="follow"),
        [series("wirecoder_lag", steady(600), loop="follow"), series("wirecoder_lag", steady(2000), loop="code")],
    ),
    Case(
        "CorrectionsUnmatched",
        "59m",
        "61m",
        series("wirecoder_waiting_corrections", steady(101)),
        [series("wirecoder_waiting_corrections", steady(60))],
    ),
    Case(
        "MessagesRefused",
        "5m",
        "8m",
        series("wirecoder_dead_letters_total", "0 0 " + steady(1), steady(0), reason="malformed"),
        [series("wirecoder_dead_letters_total", steady(7), reason="malformed")],
    ),
    Case("MostlyRefused", "4m", "9m", traffic(60, coded=40), [traffic(60, coded=80), traffic(4, coded=0)]),
    Case(
        "MessagesLost",
        "0m",
        "2m",
        series("wirecoder_skipped_messages_total", steady(5), steady(0), loop="code"),
        [series("wirecoder_skipped_messages_total", steady(0), loop="code")],
    ),
    Case(
        "MessagesLost",
        "91m",
        "93m",
        series("wirecoder_skipped_messages_total", "0+0x90 " + steady(5), steady(0), loop="code"),
        [series("wirecoder_skipped_messages_total", steady(5), loop="code")],
    ),
    Case(
        "TrainingTopicReset",
        "0m",
        "2m",
        series("wirecoder_training_topic_resets_total", steady(1), steady(0)),
        [series("wirecoder_training_topic_resets_total", steady(0))],
    ),
    Case(
        "Paused",
        "0m",
        "2m",
        series("wirecoder_paused_partitions", steady(0), steady(1), cause="flood"),
        [series("wirecoder_paused_partitions", steady(0), cause="flood")],
    ),
    Case(
        "TransactionOpen",
        "0m",
        "2m",
        series("wirecoder_open_transaction_seconds", steady(90), topic="assignments"),
        [series("wirecoder_open_transaction_seconds", steady(35), topic="assignments")],
    ),
    Case(
        "RefitRefused",
        "4m",
        "6m",
        series("wirecoder_refit_refused", steady(1)),
        [series("wirecoder_refit_refused", steady(0))],
    ),
    Case(
        "ModelPinned",
        "167h",
        "169h",
        series("wirecoder_model_pinned", steady(1)),
        [series("wirecoder_model_pinned", steady(0))],
        step="1h",
    ),
    Case(
        "ModelStale",
        "29m",
        "32m",
        counted("wirecoder_refits_total", "outcome", failed=rising(1), done=steady(3)),
        [counted("wirecoder_refits_total", "outcome", failed=rising(1), done=rising(1))],
    ),
    Case(
        "StoriesUncoded",
        "29m",
        "32m",
        counted("wirecoder_stories_total", "status", coded=rising(7), abstained=rising(3)),
        [counted("wirecoder_stories_total", "status", coded=rising(8), abstained=rising(2))],
    ),
    Case(
        "CodesWrong",
        "5h",
        "7h",
        audit(right=steady(130), wrong=steady(70)),
        [audit(right=steady(150), wrong=steady(50), missed=steady(500)), audit(right=steady(60), wrong=steady(60))],
        step="5m",
    ),
    Case(
        "CodesMissed",
        "5h",
        "7h",
        audit(right=steady(110), missed=steady(90)),
        [audit(right=steady(130), missed=steady(70), wrong=steady(500)), audit(right=steady(60), missed=steady(60))],
        step="5m",
    ),
    # A bad week shows through a good year.
    Case(
        "CodesWrong",
        "173h",
        "175h",
        audit(right="90000+3x200", wrong="1000+3x200"),
        [audit(right="90000+5x200", wrong="1000+1x200")],
        step="1h",
    ),
    Case("AuditUnanswered", "23h", "25h", response(0.7, 80), [response(0.95, 80), response(0.1, 30)], step="1h"),
]


def promtool(*arguments):
    done = subprocess.run([needs.program("promtool"), *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def expect(case, given, states):
    """One of promtool's tests: at each time, the alert is in that state, or in none."""
    query = f'group by (alertstate) (ALERTS{{alertname="Wirecoder{case.alert}"}})'
    checks = [
        {
            "expr": query,
            "eval_time": time,
            "exp_samples": [{"labels": f'{{alertstate="{state}"}}', "value": 1}] if state else [],
        }
        for time, state in states.items()
    ]
    return {"interval": case.step, "input_series": given, "promql_expr_test": checks}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.alert)
def test_an_alert_waits_then_fires_and_only_on_its_symptom(case, tmp_path):
    tests = [expect(case, case.ill, {case.waiting: "pending", case.firing: "firing"})]
    tests += [expect(case, given, {case.waiting: None, case.firing: None}) for given in case.well]
    plan = {"rule_files": [str(RULES)], "evaluation_interval": case.step, "tests": tests}
    (tmp_path / "tests.yml").write_text(yaml.safe_dump(plan))
    promtool("test", "rules", tmp_path / "tests.yml")


def test_the_configuration_and_its_rules_are_sound():
    promtool("check", "config", "--lint-fatal", DEPLOY / "prometheus" / "prometheus.yml")


def test_every_alert_has_a_case_and_an_entry_in_the_runbook():
    entries = re.findall(r"^### (Wirecoder\w+)$", (ROOT / "docs" / "monitoring.md").read_text(), re.MULTILINE)
    assert set(entries) == ALERTS.keys() == {f"Wirecoder{case.alert}" for case in CASES}
    for name, rule in ALERTS.items():
        assert rule["annotations"]["runbook"] == f"docs/monitoring.md#{name.lower()}"
