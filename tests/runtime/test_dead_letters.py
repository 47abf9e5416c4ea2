import pytest

from tests.commands import wirecoder


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["--reason", "typo", "--replay"], 2, "unknown_code"),
        (["--source", "stories:0:7", "--replay"], 1, "stories:0:7"),
        (["--reason", "invalid"], 0, "no dead letters with the reason invalid"),
        ([], 0, "no dead letters"),
    ],
)
async def test_a_choice_that_matches_nothing_says_so(newsroom, arguments, status, said):
    reach = ["--data", newsroom.connection.data, "--prefix", newsroom.connection.prefix]
    done = wirecoder("dead-letters", *arguments, *reach, status=status)
    assert said in done.stderr and not done.stdout
