"""What `policy routes` and `policy forget` print about remembered routes."""

from collections.abc import Sequence

from ambient_bridge.cli import output
from ambient_bridge.cli.invocation import command
from ambient_bridge.control.analysis.remembered import CheckedRoute
from ambient_bridge.home.remembered import RememberedRoute


def show(routes: Sequence[CheckedRoute]) -> None:
    """Print the section on remembered routes, or nothing if there is none."""
    if not routes:
        return
    output.line(output.styled("Remembered routes", "bold"), output.styled("  taken, though no plan showed them", "dim"))
    for checked in routes:
        record = checked.record
        way = " → ".join([checked.describe_request(), *checked.path, checked.describe_end()])
        ending = "The guard stopped it." if record.stopped else "It was not stopped."
        indent = " " * (len(record.route.id) + 4)
        output.line("  ", output.styled(record.route.id, "bold"), f"  {way}")
        output.line(f"{indent}Last taken {output.local_time(record.seen_at)} by {record.client}. {ending}")
        output.line(indent, _standing(checked))
    forget = command("policy", "forget", "ID")
    advice = f"While a route holds, its request asks first, unless a rule trusts it. To end that: {forget}"
    output.line(output.styled(advice, "dim"))
    output.line()


def as_json(checked: CheckedRoute) -> dict[str, object]:
    """Return one item of the list `remembered`."""
    record = checked.record
    last_time = {"time": output.iso_time(record.seen_at), "client": record.client, "stopped": record.stopped}
    return _route_json(record.route) | last_time | {"holds": checked.holds, "why_not": checked.why_not}


def forgotten(routes: Sequence[RememberedRoute]) -> None:
    """Print the routes that were forgotten, and what follows from that."""
    if output.wants_json():
        output.print_json({"ok": True, "forgotten": [_route_json(route) for route in routes]})
        return
    for route in routes:
        output.line(f"Forgot {route.id}, the route from {route.entry} to {route.entity_id}.")
    output.line("A forgotten route no longer makes its request ask. If it is taken again, it is remembered again.")


def _standing(checked: CheckedRoute) -> output.Cell:
    if checked.holds is None:
        return output.styled("Whether it holds cannot be told without the hub.", "dim")
    if checked.holds:
        return "It holds."
    return output.styled(f"It does not hold now: {checked.why_not}.", "yellow")


def _route_json(route: RememberedRoute) -> dict[str, object]:
    """The names mean what they mean for any other route."""
    return {
        "id": route.id,
        "entry": route.entry,
        "action": route.entry_action,
        "option": route.option,
        "via": [id for id in route.via if id != route.entry],
        "device": route.entity_id,
        "does": route.action,
        "step_service": route.step_service,
    }
