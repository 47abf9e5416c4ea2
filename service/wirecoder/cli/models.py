"""`models`: list, pin, roll back and accept."""

from typing import TYPE_CHECKING, Annotated

import typer

from wirecoder.cli.app import command
from wirecoder.cli.connecting import with_store
from wirecoder.cli.options import ConnectionOptions
from wirecoder.cli.terminal import print_json_lines, remark
from wirecoder.support.errors import WirecoderError

if TYPE_CHECKING:
    from wirecoder.store.models import ModelHistory
    from wirecoder.store.training_store import TrainingStore


@command()
def models(
    pin: Annotated[int | None, typer.Option(metavar="VERSION", help="Keep to this model's imports.")] = None,
    roll_back: Annotated[bool, typer.Option("--roll-back", help="Pin the model before the last import.")] = False,
    unpin: Annotated[bool, typer.Option("--unpin", help="Let later imports in again.")] = False,
    accept: Annotated[int | None, typer.Option(metavar="VERSION", help="Let this refused model go live.")] = None,
    *,
    connection: ConnectionOptions,
) -> None:
    """List the models, newest first, or choose one for every replica."""
    from wirecoder.store import facts, model_choice
    from wirecoder.store.models import history

    if (pin is not None) + roll_back + unpin + (accept is not None) > 1:
        raise WirecoderError("give only one of --pin, --roll-back, --unpin and --accept")

    async def run(store: "TrainingStore") -> None:
        with store.cache.snapshot() as snapshot:
            known, position = history(snapshot), snapshot.position
        fact: facts.ModelFact | None
        if pin is not None:
            fact = model_choice.pin(known, pin, position)
        elif roll_back:
            fact = model_choice.roll_back(known, position)
        elif unpin:
            fact = model_choice.unpin(known, position)
        elif accept is not None:
            fact = model_choice.accept(known, accept, position)
        else:
            print_json_lines(model_choice.listing(known))
            if summary := _summary(known):
                remark(summary)
            return
        if fact is None:
            remark("That is so already: nothing has changed.")
            return
        await store.write([fact])
        done = f"Pinned model {fact.version}" if isinstance(fact, facts.ModelPinned) else "Done"
        remark(f"{done}. Each replica follows once it has refitted.")

    with_store(connection, run)


def _summary(known: "ModelHistory") -> str | None:
    if known.pin:
        return f"Model {known.pin.version} is pinned: later imports wait for --unpin."
    if known.refusal:
        version = known.refusal.position
        return f"Model {version} was refused: mend or undo the import, or give --accept {version}."
    return None if known.fits else "No model has been fitted yet."
