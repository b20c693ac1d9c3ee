"""First run: the switches and buttons that may work a door. The owner says yes or no to each, or names another."""

from collections import Counter, defaultdict
from functools import partial
from urllib.parse import urlencode

from starlette.responses import Response
from starlette.routing import Route

from ambient_bridge.approvals.effect_words import name_in
from ambient_bridge.bridge import Bridge
from ambient_bridge.console.any_client import owners_context
from ambient_bridge.console.browser_request import BrowserRequest
from ambient_bridge.console.policy_preview import confirm_page
from ambient_bridge.console.session_guard import SessionGuard
from ambient_bridge.console.setup_pages import after_saving, setup_page
from ambient_bridge.control.policy_edits.comparison import device_shifts
from ambient_bridge.control.trust_items.suspected_relays import WHAT_IT_WORKS, undeclared_relays
from ambient_bridge.errors import BridgeError, InvalidArgument, NotFound
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import GUARDED, Kind
from ambient_bridge.hub.probe import glance
from ambient_bridge.policy.editing import RuleChange
from ambient_bridge.policy.relays import LikelyRelay
from ambient_bridge.policy.rules import Policy
from ambient_bridge.store.setup_record import SetupRecord, SetupStep

_DOMAINS = {
    "switch": "Switches",
    "button": "Buttons",
    "light": "Lights",
    "input_boolean": "Helpers",
    "input_button": "Helpers",
    "script": "Scripts",
    "scene": "Scenes",
}


def routes(guard: SessionGuard) -> list[Route]:
    """Return this page's addresses."""
    return [
        guard.route("/setup/relays", page, "GET", "POST"),
        guard.route("/setup/relays/preview", confirm, "GET", "POST"),
    ]


async def suggested_relays(bridge: Bridge) -> list[LikelyRelay]:
    """Return the likely relays of which the policy says nothing yet. With the hub down, it raises as any read does."""
    return await undeclared_relays(bridge.definitions, bridge.policy.bound(bridge.hub.home))


async def page(browser: BrowserRequest) -> Response:
    """Show the suggestions and the relays that are guarded already. A POST answers for one entity."""
    bridge, error = browser.bridge, None
    if browser.posted:
        try:
            return await _answer(browser)
        except BridgeError as refusal:
            error = refusal
    if not (await glance(bridge.hub)).connected:
        return await setup_page(browser, "setup_relays.html", error=error, connected=False)
    declined = await SetupRecord(bridge.database).declined(SetupStep.RELAYS)
    relays, home = await suggested_relays(bridge), bridge.hub.home
    policy = bridge.policy.bound(home)
    declared = [home.entities[id] for id, kind in policy.treat_as.items() if kind in GUARDED and id in home.entities]
    return await setup_page(
        browser,
        "setup_relays.html",
        error=error,
        connected=True,
        home=home,
        name=partial(name_in, home),
        unanswered=[relay for relay in relays if relay.entity_id not in declined],
        declined=[relay for relay in relays if relay.entity_id in declined],
        declared=[(entity, policy.kind_of(entity)) for entity in declared if entity.domain in _DOMAINS],
        what_it_works=WHAT_IT_WORKS,
        choices=_choices(policy, home),
        form=browser.form,
    )


async def confirm(browser: BrowserRequest) -> Response:
    """Show what a yes would change, where the rules on its new kind are looser than those on its present one."""
    entity = _entity(browser, browser.asked("entity"))
    change, summary = _declaring(entity, browser.asked("kind"), browser.bridge.hub.home)
    draft = browser.bridge.pipeline.policy_editor.draft(change)
    return await confirm_page(browser, draft, "This would also loosen it", summary, "/setup/relays")


async def _answer(browser: BrowserRequest) -> Response:
    bridge, form = browser.bridge, browser.form
    entity, editor = _entity(browser, form.get("entity", "")), bridge.pipeline.policy_editor
    if form.get("answer") == "no":
        await SetupRecord(bridge.database).decline(SetupStep.RELAYS, [entity.id])
        return after_saving(browser, None)
    kind = form.get("kind", "") if form.get("answer") == "yes" else ""
    change, summary = _declaring(entity, kind, bridge.hub.home)
    context = await owners_context(bridge)
    draft = await bridge.pipeline.trust_pins.bound_draft(editor.draft(change).policy, context.home.whole)
    if any(line.finding.is_looser for line in await device_shifts(context, draft)):
        return browser.redirect(f"/setup/relays/preview?{urlencode({'entity': entity.id, 'kind': kind})}")
    return after_saving(browser, await editor.apply(change, by=browser.actor, summary=summary))


def _entity(browser: BrowserRequest, entity_id: str) -> Entity:
    entity = browser.bridge.hub.home.entities.get(entity_id)
    if entity is None or entity.domain not in _DOMAINS:
        raise NotFound(
            "Home Assistant has no such switch or button, so nothing was saved.", "Choose one from the list."
        )
    return entity


def _declaring(entity: Entity, given_kind: str, home: Home) -> tuple[RuleChange, str]:
    """Return the change that guards the entity, and its sentence for the log."""
    if given_kind not in WHAT_IT_WORKS:
        raise InvalidArgument("That does not say what it works, so nothing was saved.", "Choose from the list.")
    kind, name = Kind(given_kind), name_in(home, entity.id)
    return RuleChange(treat_as={entity.id: kind}), f"“{name}” is guarded, as it works {WHAT_IT_WORKS[kind]}."


def _choices(policy: Policy, home: Home) -> dict[str, dict[str, str]]:
    """Return what the owner can name as a relay: under each heading, a label by entity ID."""
    choices: dict[str, dict[str, str]] = defaultdict(dict)
    for domain, heading in _DOMAINS.items():
        entities = [home.entities[entity_id] for entity_id in home.ids("domain", domain)]
        labels = {
            entity.id: _label(entity, home)
            for entity in sorted(entities, key=lambda entity: (entity.name.casefold(), entity.id))
            if policy.kind_of(entity) not in GUARDED and not entity.is_group and not entity.category
        }
        uses = Counter(labels.values())
        for entity_id, label in labels.items():
            choices[heading][entity_id] = label if uses[label] == 1 else f"{label} ({entity_id})"
    return choices


def _label(entity: Entity, home: Home) -> str:
    area = home.areas.get(entity.area_id or "")
    return f"{entity.name} · {area.name}" if area else entity.name
