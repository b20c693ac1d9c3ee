"""The rules in force, in words, and removing one."""

from contextlib import suppress
from functools import partial

from starlette.responses import Response
from starlette.routing import Route

from ambient_bridge.approvals.effect_words import name_in
from ambient_bridge.console.browser_request import BrowserRequest
from ambient_bridge.console.pages.policy import callers_by_name
from ambient_bridge.console.policy_preview import confirm_page
from ambient_bridge.console.rule_words import key_of, rule_words, warning_words
from ambient_bridge.console.session_guard import SessionGuard
from ambient_bridge.control.editing.dashboards.lookup import misspelt_dashboards
from ambient_bridge.control.policy_edits.repairs import gone_names
from ambient_bridge.errors import HubUnauthorized, HubUnreachable, NotFound
from ambient_bridge.home.kind_words import PLURALS
from ambient_bridge.home.names import fold
from ambient_bridge.policy import review
from ambient_bridge.policy.editing import RuleChange
from ambient_bridge.policy.slips import slips


def routes(guard: SessionGuard) -> list[Route]:
    """Return this page's addresses."""
    return [guard.route("/policy", rules), guard.route("/policy/rules/{key}/remove", remove, "GET", "POST")]


async def rules(browser: BrowserRequest) -> Response:
    """List the rules, below whatever is wrong with them."""
    reloader, hub = browser.bridge.policy, browser.bridge.hub
    policy, home = reloader.current(), None if hub.problem else hub.home
    callers = await callers_by_name(browser)
    warnings = review.warnings(policy, home, callers)
    if home:
        with suppress(HubUnreachable, HubUnauthorized):
            warnings += await browser.bridge.pipeline.trust_pins.lapses()
            warnings += await misspelt_dashboards(hub, policy)
    all_rules, words = [rule_words(rule, hub.home) for rule in policy.rules], fold(browser.asked("find")).split()
    return await browser.page(
        "policy_rules.html",
        policy=policy,
        rules=[rule for rule in all_rules if all(word in fold(str(rule)) for word in words)],
        find=browser.asked("find"),
        in_words=partial(warning_words, home=hub.home),
        treated_as=[(name_in(hub.home, entity_id), PLURALS[kind]) for entity_id, kind in policy.treat_as.items()],
        problem=reloader.problem,
        missing=review.faults(policy, home) if home else (),
        can_repair=bool(home and gone_names(policy, home)),
        slips=slips(policy, home, callers),
        warnings=warnings,
    )


async def remove(browser: BrowserRequest) -> Response:
    """Show what would change without one rule, and remove it."""
    key = browser.request.path_params["key"]
    rule = next((rule for rule in browser.bridge.policy.current().rules if key_of(rule) == key), None)
    if rule is None:
        raise NotFound("The policy no longer has that rule.", "It has been changed or removed. Look under Policy.")
    change = RuleChange(remove=lambda written: key_of(written) == key, correct_tests=True)
    draft = browser.bridge.pipeline.policy_editor.draft(change)
    name = rule_words(rule, browser.bridge.hub.home).name
    return await confirm_page(browser, draft, f"Remove “{name}”?", f"Removed the rule “{name}”.", "/policy")
