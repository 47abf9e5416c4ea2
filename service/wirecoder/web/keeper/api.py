"""The endpoints for the keeper of the vocabulary. A request that another keeper has overtaken gets 409."""

from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from wirecoder.domain.edit_requests import Merge, Rename, Request, Retire, Split, UndoEdit
from wirecoder.domain.messages import Code
from wirecoder.store import verdicts
from wirecoder.store.facts import Corrected
from wirecoder.store.facts.edits import VocabularyEdited
from wirecoder.store.known_codes import Codes
from wirecoder.store.verdicts import Verdict
from wirecoder.support import clock
from wirecoder.support.errors import BadInput
from wirecoder.web.api import Accepted
from wirecoder.web.keeper import codes, history, proposals, rules
from wirecoder.web.keeper.history import Edit
from wirecoder.web.keeper.keeper import Keeper
from wirecoder.web.routes import Nothing, Routes
from wirecoder.web.visitor import editor_name

routes = Routes[Keeper]()


class Lately(Struct, kw_only=True):
    days: Annotated[int, Meta(ge=1, le=36_500, description="Quality is of the stories judged in so many days.")] = 30


class OneCode(Lately, kw_only=True):
    code: Code


class PastEdits(Struct):
    code: Annotated[Code | None, Meta(description="Only the edits that concern this code.")] = None
    before: Annotated[int | None, Meta(description="Only those before this turn, for the next page.")] = None
    limit: Annotated[int, Meta(ge=1, le=200)] = 50


@routes.get("/v1/desk/vocabulary")
async def list_codes(keeper: Keeper, asked: Lately) -> list[codes.CodeRow]:
    """Every code that the vocabulary lists, a stored story has or a rule adds, in order of spelling."""
    return await codes.every_code(keeper, asked.days)


@routes.get("/v1/desk/vocabulary/code")
async def code_page(keeper: Keeper, asked: OneCode) -> codes.CodePage:
    """A code's place in the tree, its volume and quality, its typical stories and the model's recent errors."""
    return await codes.page_of(keeper, asked.code, asked.days)


@routes.post("/v1/desk/vocabulary/rename")
async def rename_code(keeper: Keeper, asked: Rename) -> Edit:
    """Give a code another label or spelling. The old ones lead to the new."""
    return await _made(keeper, asked)


@routes.post("/v1/desk/vocabulary/merge")
async def merge_code(keeper: Keeper, asked: Merge) -> Edit:
    """Retire a code in favour of another, which takes its stories and its children."""
    return await _made(keeper, asked)


@routes.post("/v1/desk/vocabulary/retire")
async def retire_code(keeper: Keeper, asked: Retire) -> Edit:
    """Stop a code from being learnt or given. Its children move up a level."""
    return await _made(keeper, asked)


@routes.post("/v1/desk/vocabulary/split/proposal")
async def propose_split(keeper: Keeper, asked: proposals.SplitIdea) -> proposals.Proposal:
    """Share out a code's stories among some parts, for review. Nothing is changed."""
    return await proposals.propose(keeper, asked)


@routes.post("/v1/desk/vocabulary/split")
async def split_code(keeper: Keeper, asked: Split) -> Edit:
    """Re-code exactly the stories listed, or none if any has changed since the proposal."""
    return await _made(keeper, asked)


@routes.post("/v1/desk/vocabulary/undo")
async def undo_edit(keeper: Keeper, asked: UndoEdit) -> Edit:
    """Take an edit back, with any re-coding that it made."""
    return await _made(keeper, asked)


@routes.get("/v1/desk/vocabulary/history")
async def edits_made(keeper: Keeper, asked: PastEdits) -> list[Edit]:
    """Edits of the vocabulary, newest first."""

    def find(known: Codes) -> list[Edit]:
        code = asked.code and known.spelt(asked.code)

        def is_wanted(edit: VocabularyEdited) -> bool:
            is_early = asked.before is None or edit.turn < asked.before
            return is_early and code in (None, edit.code, *edit.into, *edit.difference.codes)

        return history.edits(known, is_wanted, asked.limit)

    return await keeper.query(find)


@routes.get("/v1/desk/rules")
async def rules_in_force(keeper: Keeper, _: Nothing) -> rules.RulesInForce:
    """The editorial rules, each as a sentence with the codes that it names."""
    return await keeper.query(rules.in_force)


@routes.post("/v1/desk/suspects/verdicts")
async def judge_suspects(keeper: Keeper, asked: Annotated[list[Verdict], Meta(max_length=1000)]) -> Accepted:
    """Accept or reject suspect codings. None is recorded unless all can be."""
    if len({(each.story_id, each.code) for each in asked}) < len(asked):
        raise BadInput("a suspect has two verdicts")
    if len({(each.story_id, each.correction_id) for each in asked}) < len(asked):
        raise BadInput("two verdicts on one story need different values of correction_id")
    named = [replace(each, editor=editor_name(each.editor)) for each in asked]
    async with keeper.writing:
        await keeper.desk.catch_up_with_store()
        stories = await keeper.public_stories(each.story_id for each in asked)
        if missing := {each.story_id for each in asked} - stories.keys():
            raise BadInput(f"there is no story {min(missing)!r} to show", "unknown_story")

        def new_facts(known: Codes) -> list[Corrected | None]:
            return [verdicts.fact_for(each, stories[each.story_id], known.vocabulary, clock.now()) for each in named]

        await keeper.desk.service.store.write(filter(None, await keeper.query(new_facts)))
        await keeper.desk.catch_up_with_store()
    return Accepted([each.story_id for each in asked])


async def _made(keeper: Keeper, request: Request) -> Edit:
    await keeper.edit(request)
    (edit,) = await keeper.query(lambda known: history.edits(known, lambda edit: edit.id == request.id, 1))
    return edit
