"""`rules`: load, print, list and go back."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wirecoder.cli.app import command
from wirecoder.cli.connecting import with_broker, with_store
from wirecoder.cli.options import ConnectionOptions
from wirecoder.cli.terminal import print_json_lines, remark
from wirecoder.support.errors import BadInput, WirecoderError

if TYPE_CHECKING:
    from wirecoder.brokers.interface import Broker
    from wirecoder.domain.rules.rule import Rules
    from wirecoder.store.training_store import TrainingStore

_NAMES_SHOWN = 10


@command()
def rules(
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="TOML, or - for standard input.")] = None,
    history: Annotated[bool, typer.Option("--history", help="List the versions, newest first.")] = False,
    show: Annotated[int | None, typer.Option(metavar="VERSION", help="Print an earlier version.")] = None,
    revert: Annotated[int | None, typer.Option(metavar="VERSION", help="Load an earlier version again.")] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Go back to having no rules.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check and say what would change.")] = False,
    *,
    connection: ConnectionOptions,
) -> None:
    """Put this file's editorial rules in force on every replica. With no file, print the rules in force."""
    from wirecoder.domain.rules.rule import NO_RULES, Rules
    from wirecoder.formats.rules import read_rules
    from wirecoder.store import rule_history

    loads = (file is not None) + (revert is not None) + clear
    if loads + history + (show is not None) > 1:
        raise WirecoderError("give only one of a file, --history, --show, --revert and --clear")
    if dry_run and not loads:
        raise WirecoderError("--dry-run needs a file, --revert or --clear")
    given = read_rules(file) if file else Rules(file="--clear")
    if file and not given:
        raise WirecoderError(f"{given.file} has no rules; --clear removes those in force")

    async def has_store(broker: "Broker") -> bool:
        return bool((await broker.end_offsets(connection.topics.training)).get(0))

    async def run(store: "TrainingStore") -> None:
        with store.cache.snapshot() as snapshot:
            if history:
                return print_json_lines(rule_history.versions(snapshot.session))
            number = revert if loads else show
            earlier = None if number is None else rule_history.version(snapshot.session, number)
        if loads:
            return await _load(store, given if earlier is None else earlier, dry_run=dry_run)
        return _print_in_force(store) if earlier is None else print(earlier.text, end="")

    if dry_run and file and not with_broker(connection, has_store):
        from wirecoder.domain.rules.checking import check_rules
        from wirecoder.domain.vocabulary import Vocabulary

        check_rules(given, Vocabulary())
        return _report(NO_RULES, given, None, has_stories=False)
    return with_store(connection, run, create=file is not None)


def _print_in_force(store: "TrainingStore") -> None:
    from wirecoder.domain.rules.checking import check_rules

    with store.cache.snapshot() as snapshot:
        in_force, vocabulary = snapshot.rules(), snapshot.vocabulary()
    print(in_force.text, end="")
    if not in_force:
        remark("No rules are in force.")
    try:
        check_rules(in_force, vocabulary)
    except BadInput as error:
        remark(f"Warning: the vocabulary has changed since these were loaded: {error}")


async def _load(store: "TrainingStore", new: "Rules", *, dry_run: bool) -> None:
    from wirecoder.domain.rules.checking import check_rules
    from wirecoder.store import rule_history

    with store.cache.snapshot() as snapshot:
        old, in_use = snapshot.rules(), snapshot.codes_in_use()
        check_rules(new, snapshot.vocabulary(), in_use)
    if new.text == old.text:
        return remark("The rules are unchanged.")
    if dry_run:
        return _report(old, new, None, has_stories=bool(in_use))
    try:
        await store.write([fact := rule_history.fact_for(new)])
    except BadInput as error:
        raise BadInput(f"the rules do not fit in one record: {error}", error.reason) from None
    await store.catch_up()
    with store.cache.snapshot() as snapshot:
        number, last = rule_history.number_of(snapshot.session, fact), rule_history.count(snapshot.session)
    if number < last:
        raise WirecoderError(f"these rules became version {number}, but version {last} was loaded just after them")
    return _report(old, new, number, has_stories=bool(in_use))


def _report(old: "Rules", new: "Rules", version: int | None, *, has_stories: bool) -> None:
    """With no `version`, nothing was loaded."""
    count = "1 rule" if len(new) == 1 else f"{len(new):,} rules"
    remark(f"Version {version} is in force, with {count}." if version else f"{count} would be in force.")
    before, after = ({rule.name: rule for rule in each.rules} for each in (old, new))
    for change, names in (
        ("added", [name for name in after if name not in before]),
        ("changed", [name for name in after if before.get(name, after[name]) != after[name]]),
        ("removed", [name for name in before if name not in after]),
    ):
        if names:
            more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
            remark(f"  {change}: {', '.join(map(repr, names[:_NAMES_SHOWN]))}{more}")
    if new and not has_stories:
        remark("Warning: the store has no coded stories yet, so only a vocabulary could show a mistyped code.")
    if not version:
        remark("Nothing was changed.")
