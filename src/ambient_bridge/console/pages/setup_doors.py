"""First run: what the bridge found, which doors it guards, and which covers are only blinds."""

from collections import Counter

from starlette.responses import Response
from starlette.routing import Route

from ambient_bridge.approvals.effect_words import name_in, verb
from ambient_bridge.console.browser_request import BrowserRequest
from ambient_bridge.console.session_guard import SessionGuard
from ambient_bridge.console.setup_pages import after_saving, any_clients_context, setup_page
from ambient_bridge.control.analysis.clients import client_classes
from ambient_bridge.control.analysis.doors import openings
from ambient_bridge.control.policy_edits.history import PolicyEdit
from ambient_bridge.errors import BridgeError, InvalidArgument
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.phrases import counted, some_of
from ambient_bridge.policy.editing import RuleChange
from ambient_bridge.policy.rules import Policy
from ambient_bridge.policy.starter import unclassified_covers
from ambient_bridge.store.setup_record import SetupRecord, SetupStep

_COUNTED = {Kind.LIGHT: "light", Kind.BLIND: "blind", Kind.CLIMATE: "thermostat", Kind.MEDIA: "player"}
_COUNTED |= {Kind.SCENE: "scene", Kind.SCRIPT: "script", Kind.AUTOMATION: "automation"}
_MOST_NAMED = 8
_MOST_IN_A_FORM = 150


def routes(guard: SessionGuard) -> list[Route]:
    """Return this page's addresses."""
    return [guard.route("/setup/doors", page, "GET", "POST")]


def covers_in_doubt(policy: Policy, home: Home) -> list[str]:
    """Return the covers that are guarded only because neither Home Assistant nor the policy says what they are."""
    return [cover_id for cover_id in unclassified_covers(home) if cover_id not in policy.treat_as]


async def page(browser: BrowserRequest) -> Response:
    """Show the guarded devices. A POST declares the ticked covers blinds, and remembers that the others are not."""
    error = None
    if browser.posted:
        try:
            return after_saving(browser, await _declare_blinds(browser))
        except BridgeError as refusal:
            error = refusal
    context = await any_clients_context(browser)
    if context is None:
        return await setup_page(browser, "setup_doors.html", error=error, connected=False)
    home, policy = context.home.whole, context.policy
    declined = await SetupRecord(browser.bridge.database).declined(SetupStep.BLINDS)
    covers = sorted(covers_in_doubt(policy, home), key=declined.__contains__)[:_MOST_IN_A_FORM]
    kinds = Counter(map(policy.kind_of, home.entities.values()))
    return await setup_page(
        browser,
        "setup_doors.html",
        error=error,
        connected=True,
        home=home,
        found=[counted(kinds[kind], noun) for kind, noun in _COUNTED.items() if kinds[kind]],
        openings=openings(client_classes(context)),
        refusing=bool(policy.missing),
        verb=verb,
        covers=[home.entities[cover_id] for cover_id in covers],
        all_answered=declined.issuperset(covers),
        ticked=browser.values("blind"),
    )


async def _declare_blinds(browser: BrowserRequest) -> PolicyEdit | None:
    bridge = browser.bridge
    home, blinds = bridge.hub.home, browser.values("blind")
    # A form that is out of date must not turn what is now known to be a garage door into a blind.
    unclassified = set(covers_in_doubt(bridge.policy.bound(home), home))
    if not unclassified.issuperset(blinds):
        raise InvalidArgument("One of those covers has changed meanwhile, so nothing was saved.", "Look again.")
    edit = None
    if blinds:
        names = some_of([f"“{name_in(home, cover_id)}”" for cover_id in blinds], _MOST_NAMED)
        change = RuleChange(treat_as=dict.fromkeys(blinds, Kind.BLIND))
        edit = await bridge.pipeline.policy_editor.apply(
            change, by=browser.actor, summary=f"Counted as blinds: {names}."
        )
    others = unclassified.intersection(browser.form.get("shown", "").split()).difference(blinds)
    await SetupRecord(bridge.database).decline(SetupStep.BLINDS, others)
    return edit
