"""Rules written briefly."""

import json
import re
from pathlib import Path

from wirecoder.domain.rules.parsing import parse_rules

MANUAL = (Path(__file__).parents[2] / "docs" / "rules.md").read_text()
EXAMPLES = re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL)


def toml(**rules):
    """Each rule's name with its keys, where `when_desk` stands for `when.desk`."""
    return "".join(
        f'[[rule]]\nname = "{name}"\n'
        + "".join(
            f"{re.sub('^(when|unless)_', lambda side: side[1] + '.', key)} = {json.dumps(value, ensure_ascii=False)}\n"
            for key, value in keys.items()
        )
        for name, keys in rules.items()
    )


def rules(**named):
    return parse_rules(toml(**named))
