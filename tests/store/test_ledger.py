"""The ledger gives back what it was given."""

from contextlib import closing

from wirecoder.store.ledger import Entry, Ledger


def test_entries_come_back_whole_and_blanks_stay_blank(tmp_path):
    plain = Entry("a", 0, 10, 0, 0, "1-0-0-0", None, withdrawn=False, has_text=True, held=False, review=None)
    full = Entry("b", 2, 11, 1, 5, "2-1-5-0", "c", True, False, True, "audit", embargo=99, withheld=True)
    with closing(Ledger(tmp_path / "ledger.sqlite")) as ledger:
        ledger.add([plain, full, plain])
        assert (ledger.entries(["a", "b"]), ledger.last_added()) == ([plain, full], full)
        assert list(ledger.newest_first(for_review=True)) == [[full]]
        assert ledger.mentioned(["", "c"]) == {"c"}
