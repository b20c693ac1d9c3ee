"""`owner`: the two ways into the console."""

from functools import partial

from cyclopts import App

from ambient_bridge.access.owner import LINK_SECONDS, Owner
from ambient_bridge.approvals.console_address import running_console
from ambient_bridge.audit import journal
from ambient_bridge.audit.journal import AuditEvent
from ambient_bridge.cli import context, output, prompts
from ambient_bridge.errors import ConfigurationError, InvalidArgument
from ambient_bridge.home.caller import CLI
from ambient_bridge.home.periods import spoken

app = App(name="owner", help="Sign in to the console.")


@app.command
async def password() -> None:
    """Set the console's password: typed unseen, or a line of standard input. Every browser is signed out."""
    with context.database() as database:
        chosen = prompts.secret("The new password")
        if prompts.can_ask() and prompts.secret("The same again") != chosen:
            raise InvalidArgument("The two passwords differ, so nothing was changed.", "Run the command again.")
        entry = journal.owner_entry(AuditEvent.ACCESS_CHANGED, CLI, "Set the console's password.", {})
        await Owner(database).set_password(chosen, record=partial(journal.append, entry=entry))
    if output.wants_json():
        output.print_json({"ok": True})
    else:
        output.line("The password is set, and every browser is signed out.")


@app.command
async def link() -> None:
    """Print a link that signs one browser in to the console, once."""
    settings = context.settings_with_database()
    if not (console := running_console(settings.data_dir) or settings.public_url):
        raise ConfigurationError("No console is running for this home.", "Start it with `ambient-bridge serve`.")
    with context.database() as database:
        url = await Owner(database).sign_in_link(console)
    if output.wants_json():
        output.print_json({"ok": True, "url": url, "expires_in_seconds": LINK_SECONDS})
    else:
        output.note(f"This link works once, within {spoken(LINK_SECONDS)}. Whoever opens it is the owner.")
        output.line(url)
