"""`policy`: write, check and try the policy. None of these commands sends anything, and only `forget` is audited."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from ambient_bridge.cli import context, failure, output, policy_review, policy_views, remembered_views
from ambient_bridge.cli.invocation import Exit, command
from ambient_bridge.cli.policy_context import bridge_under, client_names, clients_meant, owners_context
from ambient_bridge.control.analysis import replay as replaying
from ambient_bridge.control.analysis import routes as routing
from ambient_bridge.control.analysis.explain import try_for_clients
from ambient_bridge.control.analysis.remembered import check_routes
from ambient_bridge.control.editing.dashboards.lookup import misspelt_dashboards
from ambient_bridge.control.planning.route_memory import RouteMemory
from ambient_bridge.errors import ConfigurationError, HubUnauthorized, HubUnreachable, InvalidArgument
from ambient_bridge.home.caller import CLI
from ambient_bridge.home.periods import parse_duration
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.definitions import Definitions
from ambient_bridge.policy import review
from ambient_bridge.policy.loader import load_policy
from ambient_bridge.policy.slips import slips
from ambient_bridge.policy.starter import starter_policy

app = App(name="policy", help="Write, check and try the policy.")


@app.command(sort_key=1)
async def init(file: Path = Path("policy.toml"), /) -> None:
    """Write a starter policy for this home. A file that exists is left as it is."""
    settings = context.settings()
    settings.require_hub()
    async with Hub(settings).running() as hub:
        graph = await Definitions(hub).graph()
        text = starter_policy(await hub.current(), configuration=graph.configuration)
    try:
        with file.open("x", encoding="utf-8") as stream:
            stream.write(text)
    except FileExistsError:
        again = command("policy", "init", "draft.toml")
        raise ConfigurationError(f"{file} already exists, and was left as it is.", f"Try `{again}`.") from None
    except OSError as error:
        raise ConfigurationError(f"{file} cannot be written: {error.strerror}.", "Choose another path.") from None
    in_force = settings.policy_in_force
    policy_views.written(file, in_force=bool(in_force and in_force.resolve() == file.resolve()))


@app.command(sort_key=2)
async def check(file: Path | None = None, /) -> Exit:
    """Validate a policy, run its tests and warn of dead rules. Exit 1 on a fault.

    Parameters
    ----------
    file
        Default: the policy in force.
    """
    settings = context.settings()
    try:
        policy = load_policy(file or settings.policy_in_force)
    except ConfigurationError as error:
        failure.report(error)
        return Exit.NO
    names = await client_names(settings)
    faults, warnings = slips(policy, None, names), review.warnings(policy, None, names)
    unchecked = "no hub is set"
    if settings.home_assistant_url and settings.home_assistant_token:
        try:
            async with bridge_under(file) as bridge:
                home = await bridge.hub.current()
                faults = [*slips(policy, home, names), *review.faults(policy, home)]
                warnings = review.warnings(policy, home, names)
                warnings += await bridge.pipeline.trust_pins.lapses()
                warnings += await misspelt_dashboards(bridge.hub, policy)
                unchecked = ""
        except (HubUnreachable, HubUnauthorized) as error:
            unchecked = error.message
    policy_views.checked(policy, faults, [warning for warning in warnings if warning not in faults], unchecked)
    return Exit.NO if faults else Exit.OK


@app.command(sort_key=3)
async def explain(
    action: str,
    /,
    *targets: str,
    area: str | None = None,
    values: Annotated[Sequence[str], Parameter(name="--set")] = (),
    client: str = "",
    any_client: bool = False,
    at: str | None = None,
    file: Path | None = None,
) -> None:
    """Show the verdict on a request, and the rules behind it.

    For example: policy explain unlock lock.front_door

    Parameters
    ----------
    action
        An action of the write tools, such as turn_on, unlock or run.
    targets
        Entities, groups or a routine, by ID or name; or one place, such as floor:Upstairs.
    area
        Everything in this area.
    values
        A value, such as temperature=22. Repeat it for more.
    client
        A token's or connection's name. Default: a client that no rule names.
    any_client
        Give the loosest answer that any client gets, and say whose it is.
    at
        A time of day in the home, such as 23:00. Default: now.
    file
        A draft, in place of the policy in force.
    """
    if wrong := [pair for pair in values if "=" not in pair]:
        raise InvalidArgument(f"--set takes NAME=VALUE, not {wrong[0]!r}.", "For example: --set temperature=22")
    given = {name.strip(): value for name, _, value in (pair.partition("=") for pair in values)}
    async with bridge_under(file) as bridge:
        trial = await try_for_clients(
            await clients_meant(bridge, client, at, any_client=any_client), action, targets, area, given
        )
        policy_views.explained(
            trial.plan, read_only=bridge.settings.read_only, any_client=any_client, clients=trial.clients
        )


@app.command(sort_key=4)
async def routes(
    *, client: str = "", any_client: bool = False, at: str | None = None, file: Path | None = None
) -> None:
    """List every way in which a client can move a guarded or denied device, with the verdict on each.

    First come the remembered routes, which no plan showed until a request took them.

    Parameters
    ----------
    client
        A token's or connection's name. Default: a client that no rule names.
    any_client
        Give the loosest answer that any client gets, and say whose it is.
    at
        A time of day in the home, such as 23:00. Default: now.
    file
        A draft, in place of the policy in force.
    """
    async with bridge_under(file) as bridge:
        records = await bridge.pipeline.route_memory.records()
        try:
            classes = await clients_meant(bridge, client, at, any_client=any_client)
        except (HubUnreachable, HubUnauthorized):
            if not output.wants_json():  # `forget` needs no hub, but it needs their IDs
                remembered_views.show(await check_routes(records, None))
            raise
        found, plan_context = await routing.loosest_routes(classes), classes[0].context
        remembered = await check_routes(records, plan_context)
        policy_views.routed(
            found, plan_context, read_only=bridge.settings.read_only, any_client=any_client, remembered=remembered
        )


@app.command(sort_key=5)
async def forget(*ids: str) -> None:
    """Forget remembered routes, so that their requests run without asking again. It needs no hub.

    Parameters
    ----------
    ids
        As `policy routes` lists them. If one is unknown, none is forgotten.
    """
    if not ids:
        raise InvalidArgument("No route was named.", f"Give one or more IDs from `{command('policy', 'routes')}`.")
    with context.database() as database:
        remembered_views.forgotten(await RouteMemory(database).forget_all(ids, CLI))


app.command(policy_review.review, sort_key=6)
app.command(policy_review.trust, sort_key=7)


@app.command(sort_key=8)
async def replay(file: Path, /, *, last: str | None = None) -> None:
    """Show which past requests a draft would decide otherwise.

    Parameters
    ----------
    file
        The draft.
    last
        How far back to go, such as 7d. Default: the whole audit log.
    """
    since = time.time() - parse_duration(last) if last else None
    async with bridge_under(file) as bridge:
        plan_context = await owners_context(bridge, "", None)
        if faults := review.faults(bridge.policy.current(), plan_context.home.whole):
            raise ConfigurationError(f"{file}: {faults[0]}.", f"See `{command('policy', 'check', str(file))}`.")
        count, differing = 0, []
        async for replayed in replaying.replay(plan_context, bridge.database, since):
            count += 1
            differing += [replayed] if replayed.differs else []
    policy_views.replayed(differing, count)
