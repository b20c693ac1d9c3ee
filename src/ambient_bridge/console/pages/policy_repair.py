"""Mend a policy that names something which is gone, and that therefore refuses every change."""

from starlette.responses import Response
from starlette.routing import Route

from ambient_bridge.console.browser_request import BrowserRequest
from ambient_bridge.console.policy_preview import confirm_page
from ambient_bridge.console.rule_words import rule_words, warning_words
from ambient_bridge.console.session_guard import SessionGuard
from ambient_bridge.control.policy_edits.repairs import GoneName, gone_names, replacing, rules_naming, successors_of
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.kind_words import PLURALS
from ambient_bridge.policy.examples import failures


def routes(guard: SessionGuard) -> list[Route]:
    """Return this page's addresses."""
    return [guard.route("/policy/repair", listing), guard.route("/policy/repair/preview", confirm, "GET", "POST")]


async def listing(browser: BrowserRequest) -> Response:
    """Ask of each name that is gone what has taken its place."""
    home, policy = await browser.bridge.hub.current(), browser.bridge.policy.current()
    new_ids, gone = browser.bridge.policy.new_ids(home), []
    for name in gone_names(policy, home):
        rules = [rule_words(rule, home) for rule in rules_naming(policy, name)]
        gone.append((name, rules, successors_of(name, policy, home, new_ids.get(name.name))))
    failing = [failure for failure in failures(browser.bridge.policy.bound(home), home) if failure.looser]
    tests = [warning_words(str(failure), home) for failure in failing]
    return await browser.page(
        "policy_repair.html",
        gone=gone,
        tests=tests,
        new_ids=new_ids,
        kinds={id: PLURALS[kind] for id, kind in policy.treat_as.items()},
        is_refusing=bool(browser.bridge.policy.bound(home).missing),
    )


async def confirm(browser: BrowserRequest) -> Response:
    """Show what one repair would change, and save it."""
    home, policy = await browser.bridge.hub.current(), browser.bridge.policy.current()
    gone = GoneName(browser.asked("noun"), browser.asked("name"))
    if gone not in gone_names(policy, home):
        return browser.redirect("/policy/repair")
    successor, successors = browser.asked("successor"), successors_of(gone, policy, home)
    if successor in successors:
        title = f"Put {successors[successor]} in the place of “{gone.name}”"
    elif browser.asked("drop"):
        title, successor = f"Take “{gone.name}” out of the policy", ""
    else:
        raise InvalidArgument("Nothing was chosen.", "Go back, and choose what has taken its place.")
    draft = browser.bridge.pipeline.policy_editor.draft(replacing(policy, gone, successor or None))
    return await confirm_page(browser, draft, f"{title}?", f"{title}.", "/policy/repair")
