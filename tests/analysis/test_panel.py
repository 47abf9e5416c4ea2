import csv
import io
import json

import msgspec
import openpyxl
import pytest

from tests.commands import json_lines, wirecoder
from wirecoder import AssignedCode, Assignment, BadInput
from wirecoder.analysis.ballots import read_machine_codes, read_verdicts
from wirecoder.analysis.panel import Panel, Verdict


def verdict(story, judge, right="", wrong=""):
    return Verdict(story, judge, frozenset(right), frozenset(wrong))


def assignments(*rows):
    """Each row is a story's id, its version, and who gave each of its codes."""
    return json_lines(
        msgspec.to_builtins(
            Assignment(id, id, version, "coded", None, False, [AssignedCode(c, 1, by[c], [], []) for c in by], [])
        )
        for id, version, by in rows
    )


def saved(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def test_a_code_needs_more_than_half_of_the_storys_judges():
    panel = Panel(
        [
            *(
                verdict("three", "first", "ab", "c"),
                verdict("three", "second", "a", "bc"),
                verdict("three", "third", "bcd"),
            ),
            *(verdict("two", "first", "a"), verdict("two", "first", "b"), verdict("two", "second", "a", "b")),
            verdict("one", "third", wrong="a"),
        ]
    )
    assert panel.majority == {"three": ["a", "b"], "two": ["a"], "one": []}


def test_a_coder_is_scored_on_the_judged_stories_that_it_coded():
    panel = Panel([verdict("1", "judge", "abcd", "e"), verdict("2", "judge", "a")])
    found = panel.score("mine", "machine", {"1": "abcef", "unjudged story": "z"})
    assert (found.stories, found.precision, found.recall, found.unjudged) == (1, 3 / 5, 3 / 4, 1)
    with pytest.raises(BadInput, match="none of the stories"):
        panel.score("mine", "machine", {"3": "a"})


def test_a_judge_may_not_say_both_yes_and_no():
    with pytest.raises(BadInput, match="both right and wrong"):
        Panel([verdict("1", "judge", "a"), verdict("1", "judge", wrong="a")])


@pytest.mark.parametrize(
    "text",
    [
        "story_id,code,verdict\n7,a,yes\n7,b,yes\n7,c,no\n7,d,\n",
        "\ufeffPanel of May\r\n\r\nStory ID;Judge;Code;Verdict\r\n7.0;first;a;Y\r\n;;;\r\n7;First. ; b ;TRUE\r\n",
        "id\tcodes\n7\ta|b\n",
    ],
)
def test_verdicts_are_read_as_people_save_them(tmp_path, text):
    assert Panel(read_verdicts([saved(tmp_path / "first.csv", text)])).judges == {"first": {"7": {"a", "b"}}}


def test_files_of_one_name_are_different_judges(tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
    files = [saved(tmp_path / folder / "ballot.csv", "story_id,code,verdict\n7,a,yes\n") for folder in "aba"]
    assert len(Panel(read_verdicts(files)).judges) == 2


def test_a_ballot_is_utf8_in_any_locale(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    editors = saved(tmp_path / "editors.jsonl", json_lines([{"id": "1", "headline": "Café", "codes": ["a"]}]))
    assert "Café" in wirecoder("panel", "--ballot", "--editors", editors).stdout


def test_verdicts_may_be_in_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in [("story_id", "code", "verdict"), (7, "a", True), (7, "b", False)]:
        book.active.append(row)
    book.save(tmp_path / "first.xlsx")
    assert read_verdicts([tmp_path / "first.xlsx"]) == [verdict("7", "first", "a"), verdict("7", "first", wrong="b")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("story_id,code,verdict\n7,a,yes\n7,b,perhaps\n", "line 3: a verdict must be yes or no"),
        ("story_id,code,verdict\n,a,yes\n", "line 2: the row names no story"),
        ("story_id,code,verdict\n7,a,\n", "holds no verdicts"),
        ("story_id,verdict\n7,yes\n", "story_id and code columns"),
        ("story_id,code,right?\n7,a,no\n", "needs a verdict column"),
    ],
)
def test_a_faulty_table_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(BadInput, match=cause):
        read_verdicts([saved(tmp_path / "first.csv", text)])


def test_only_the_models_own_codes_for_the_highest_version_are_the_machines(tmp_path):
    text = assignments(("1", 11, {"a": "model", "b": "editor", "c": "derived"}), ("1", 2, {"d": "model"}))
    assert read_machine_codes(saved(tmp_path / "machine.jsonl", text)) == {"1": ["a"]}
    with pytest.raises(BadInput, match="line 1: not an assignment"):
        read_machine_codes(saved(tmp_path / "stories.jsonl", '{"id": "1"}'))


def test_from_a_blank_ballot_to_the_scores(tmp_path):
    stories = [
        {"id": "=1", "headline": "=SUM(A1)", "codes": ["oil, crude", "gas"]},
        {"id": "2", "body": "-", "codes": []},
    ]
    editors = saved(tmp_path / "editors.jsonl", json_lines(stories))
    machine = saved(tmp_path / "machine.jsonl", assignments(("=1", 1, {"gas": "model", "tin": "model"})))
    coders = ("--editors", editors, "--machine", machine)
    header, *rows = csv.reader(io.StringIO(wirecoder("panel", "--ballot", *coders).stdout))
    assert [row[:2] for row in rows] == [["'=1", "'=SUM(A1)"]] * 3

    answers = {"first": ["yes", "yes", "no"], "second": ["yes", "yes", "yes"], "third": ["yes", "no", "no"]}
    for judge, verdicts in answers.items():
        with (tmp_path / f"{judge}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([header, *([*row[:3], each] for row, each in zip(rows, verdicts, strict=True))])
    filled = [tmp_path / f"{judge}.csv" for judge in answers]
    found = json.loads(wirecoder("panel", *filled, *coders, "--json").stdout)
    assert found["majority"] == {"=1": ["gas", "oil, crude"]}
    assert [(each["role"], each["precision"], each["recall"]) for each in found["standings"]] == [
        ("editors", 1, 1),
        ("machine", 0.5, 0.5),
        ("judge", 1, 1),
        ("judge", 2 / 3, 1),
        ("judge", 1, 0.5),
    ]
    assert wirecoder("panel", *filled, *coders).stdout.splitlines()[3].split()[-3:] == ["50.0"] * 3
