"""Each alert, through promtool: it fires on its symptom, waits first, and stays quiet on the nearest healthy case."""

import math
import re
import subprocess
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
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


def hourly(name, *hours, **labels):
    """A counter in steps of ten minutes, from pairs of a number of hours and how much it rises in each."""
    rises = [rate / 12 for length, rate in hours for _ in range(6 * length)]
    return series(name, " ".join(map(str, accumulate(rises, initial=0))), **labels)


def volumes(usual, then, others=1):
    """One code's hourly volume for 174 hours and after that, beside other codes that then change by a factor."""
    name = "wirecoder_codes_total"
    codes = hourly(name, (174, usual), (4, then), code="a") + hourly(name, (174, 500), (4, 500 * others), code="other")
    return codes + wire(usual + 500, then + 500 * others)


def wire(usual, then):
    return hourly("wirecoder_stories_total", (174, usual), (4, then), status="coded")


def calls(**outcomes):
    return counted("wirecoder_classify_requests_total", "outcome", **{key: rising(n) for key, n in outcomes.items()})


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
        "CodeSurged",
        "174h30m",
        "175h30m",
        volumes(50, 900),
        [volumes(50, 150), volumes(1, 25), volumes(50, 900, others=18)],
        step="10m",
    ),
    Case("CodeSurged", "174h40m", "175h30m", volumes(0, 120), [volumes(0, 20)], step="10m"),
    Case(
        "CodeCollapsed",
        "175h10m",
        "176h",
        volumes(100, 5),
        [volumes(100, 40), volumes(20, 0), volumes(100, 10, others=0.1), volumes(100, 0, others=0)],
        step="10m",
    ),
    Case("WireQuiet", "175h10m", "176h", wire(300, 0), [wire(300, 100), wire(20, 0)], step="10m"),
    Case("CallsFailing", "14m", "17m", calls(answered=8, failed=1, refused=1), [calls(answered=99, refused=1)]),
    Case(
        "EnrichmentFailed",
        "4m",
        "7m",
        series("wirecoder_enriched_messages_total", rising(1), outcome="failed"),
        [series("wirecoder_enriched_messages_total", rising(1), outcome="unchanged")],
    ),
    Case(
        "RulesOutdated",
        "4m",
        "6m",
        series("wirecoder_outdated_rules", steady(1)),
        [series("wirecoder_outdated_rules", steady(0))],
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
    run_tests(f"Wirecoder{case.alert}", tests, case.step, tmp_path)


def run_tests(alert, tests, step, folder):
    """With only the group of rules that has this alert, as days of the others would take long."""
    groups = [group for group in yaml.safe_load(RULES.read_text())["groups"] if ALERTS[alert] in group["rules"]]
    (folder / "rules.yml").write_text(yaml.safe_dump({"groups": groups}))
    plan = {"rule_files": ["rules.yml"], "evaluation_interval": step, "tests": tests}
    (folder / "tests.yml").write_text(yaml.safe_dump(plan))
    promtool("test", "rules", folder / "tests.yml")


def usual_volumes(hour):
    """By the hour since a Monday began: quiet nights, markets that open on weekdays, and sport at the weekend."""
    daylight, is_weekend = 1.05 - math.cos(math.tau * hour / 24), hour // 24 % 7 >= 5
    # The clocks go forward after a week.
    is_trading = 8 <= (hour + (hour >= 168)) % 24 < 17 and not is_weekend
    sport = (600 if is_weekend else 40) * daylight
    return {"markets": 400 * is_trading + 2, "sport": sport, "rare": 3 * daylight, "other": 500 * daylight}


def test_a_daily_and_weekly_rhythm_raises_no_alert_on_volume_and_does_not_hide_a_change(tmp_path):
    chance, hours = np.random.default_rng(0), np.arange(0, 16 * 24, 1 / 4)
    counts = {code: chance.poisson([usual_volumes(hour)[code] / 8 for hour in hours]) for code in usual_volumes(0)}
    tuesday_noon = hours >= 15 * 24 + 12
    counts["markets"][tuesday_noon], counts["rare"][tuesday_noon] = 0, 20

    def counter(rises):
        """With a restart on the tenth day."""
        return " ".join(str(total) for run in np.split(rises, [9 * 96 + 50]) for total in run.cumsum())

    given = counted("wirecoder_codes_total", "code", **{code: counter(rises) for code, rises in counts.items()})
    given += series("wirecoder_stories_total", counter(sum(counts.values())), status="coded")

    def alerts(time, over_the_last, *expected):
        about_volume = 'alertname=~"Wirecoder(CodeSurged|CodeCollapsed|WireQuiet)", alertstate="firing"'
        samples = [{"labels": f'{{alertname="Wirecoder{name}", code="{code}"}}', "value": 1} for name, code in expected]
        query = f"group by (alertname, code) (count_over_time(ALERTS{{{about_volume}}}[{over_the_last}]))"
        return {"expr": query, "eval_time": time, "exp_samples": samples}

    checks = [
        alerts("15d12h", "15d12h"),
        alerts("15d15h", "3h", ("CodeSurged", "rare"), ("CodeCollapsed", "markets")),
    ]
    test = {"interval": "15m", "input_series": given, "promql_expr_test": checks}
    run_tests("WirecoderCodeSurged", [test], "15m", tmp_path)


def test_the_configuration_and_its_rules_are_sound():
    promtool("check", "config", "--lint-fatal", DEPLOY / "prometheus" / "prometheus.yml")


def test_every_alert_has_a_case_and_an_entry_in_the_runbook():
    entries = re.findall(r"^### (Wirecoder\w+)$", (ROOT / "docs" / "monitoring.md").read_text(), re.MULTILINE)
    assert set(entries) == ALERTS.keys() == {f"Wirecoder{case.alert}" for case in CASES}
    for name, rule in ALERTS.items():
        assert rule["annotations"]["runbook"] == f"docs/monitoring.md#{name.lower()}"
