import logging

from wirecoder.support import clock
from wirecoder.support.logs import RateLimit


def test_a_flood_is_cut_short_and_counted_and_hides_no_other_message(monkeypatch):
    limit = RateLimit()

    def logged(messages, line=1, level=logging.ERROR):
        records = [logging.LogRecord("any", level, "file.py", line, "%s", (each,), None) for each in messages]
        return [record.getMessage() for record in records if limit.filter(record)]

    monkeypatch.setattr(clock, "monotonic", lambda: 1000)
    assert logged(["same"] * 2000 + ["other"]) == ["same"] * 5 + ["other"]
    assert len(logged(range(100), line=2)) == 30
    assert len(logged(range(100), line=3, level=logging.INFO)) == 100
    monkeypatch.setattr(clock, "monotonic", lambda: 1061)
    assert logged(["same"] * 2) == ["same (1,995 more like this were not logged)", "same"]
