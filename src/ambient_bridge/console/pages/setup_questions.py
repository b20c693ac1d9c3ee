"""First run: the questions of `policy review`. A yes writes the question's trust rules, and a no is remembered."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass

import orjson
from starlette.responses import Response
from starlette.routing import Route

from ambient_bridge.approvals.effect_words import name_in
from ambient_bridge.console.browser_request import BrowserRequest
from ambient_bridge.console.session_guard import SessionGuard
from ambient_bridge.console.setup_pages import after_saving, any_clients_context, setup_page
from ambient_bridge.control.analysis.review import RankedItem, review_home
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.policy_edits.history import PolicyEdit
from ambient_bridge.control.policy_edits.trusting import trust_items
from ambient_bridge.control.trust_items.questions import heading_for, question_for
from ambient_bridge.control.trust_items.suspected_relays import unanswered_relays
from ambient_bridge.errors import BridgeError, HubUnreachable, InvalidArgument, StorageError
from ambient_bridge.store.setup_record import SetupRecord, SetupStep

_MOST_IN_A_FORM = 150


@dataclass(frozen=True, slots=True)
class _Question:
    ranked: RankedItem
    heading: str
    words: str
    all_names: list[str]
    """What it is about, where that is more than its words name."""
    answer: str
    """What a yes sends. An item keeps its ID when it comes to cover more, so this also holds a digest of its rules."""


def routes(guard: SessionGuard) -> list[Route]:
    """Return this page's addresses."""
    return [guard.route("/setup/questions", page, "GET", "POST")]


async def page(browser: BrowserRequest) -> Response:
    """Review the home and show its questions. A POST says yes to the ticked ones, and no to the others."""
    context, error = await any_clients_context(browser), None
    if context is None:
        unsaved = HubUnreachable("Nothing was saved.", "Try again later.") if browser.posted else None
        return await setup_page(browser, "setup_questions.html", error=unsaved, connected=False)
    relays = await unanswered_relays(context.definitions, context.policy, browser.bridge.database)
    review = await review_home(context, leave_out={relay.entity_id for relay in relays})
    questions = [_question(ranked, context) for ranked in review.items]
    if browser.posted:
        try:
            return after_saving(browser, await _answer(browser, questions, context))
        except BridgeError as refusal:
            error = refusal

    record = SetupRecord(browser.bridge.database)
    declined = await record.declined(SetupStep.QUESTIONS)
    unanswered = [question for question in questions if question.ranked.item.id not in declined]
    refused = [question for question in questions if question.ranked.item.id in declined]
    # While every write is refused nothing asks, which is no sign that the questions are answered.
    if not context.policy.missing:
        with suppress(StorageError):
            await record.note_open_questions(len(unanswered) + len(review.withheld))
    return await setup_page(
        browser,
        "setup_questions.html",
        error=error,
        connected=True,
        review=review,
        withheld=sorted(name_in(context.home.whole, entity_id) for entity_id in review.withheld),
        refusing=bool(context.policy.missing),
        unanswered=unanswered[:_MOST_IN_A_FORM],
        declined=refused[:_MOST_IN_A_FORM],
        ticked=browser.values("yes"),
    )


def _question(ranked: RankedItem, context: PlanContext) -> _Question:
    item, home = ranked.item, context.home.whole
    names = sorted(name_in(home, entity_id) for entity_id in {grant.entity_id for grant in item.grants})
    words = question_for(item, home)
    are_all_named = all(f"“{name}”" in words for name in names)
    digest = hashlib.sha256(orjson.dumps(item.rules())).hexdigest()[:12]
    return _Question(ranked, heading_for(item, home), words, [] if are_all_named else names, f"{item.id}:{digest}")


async def _answer(browser: BrowserRequest, questions: list[_Question], context: PlanContext) -> PolicyEdit | None:
    bridge, ticked = browser.bridge, set(browser.values("yes"))
    accepted = [question.ranked.item for question in questions if question.answer in ticked]
    if len(accepted) < len(ticked):
        raise InvalidArgument(
            "A question has changed since you read it, or is answered already, so nothing was saved.",
            "Read them again, and save.",
        )
    edit = None
    if accepted:
        edit = await trust_items(bridge.pipeline.policy_editor, accepted, context, by=browser.actor)
    shown = set(browser.form.get("shown", "").split())
    others = {question.ranked.item.id for question in questions if question.answer not in ticked}
    await SetupRecord(bridge.database).decline(SetupStep.QUESTIONS, others & shown)
    return edit
