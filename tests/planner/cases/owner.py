"""What an owner does in Home Assistant's UI and in the policy file, and how a route is shown to be real."""

from ambient_bridge.policy.loader import shipped
from tests.planner.house import LOCK

EVERYDAY = shipped("everyday").read_text(encoding="utf-8")
ALLOW, ASK, DENY = "allow", "confirm_required", "deny"
_FLOWS = "/api/config/config_entries/flow"


def add_input(hub, domain, name, **settings):
    """Make a helper such as an `input_boolean`, and return its entity ID."""
    return f"{domain}.{hub.command(f'{domain}/create', name=name, **settings)['id']}"


def add_entry(hub, handler, *answers):
    """Answer the forms of a helper integration, and return the ID of the entity that it makes."""
    flow = hub.rest("POST", _FLOWS, {"handler": handler})
    for answer in answers:
        flow = hub.rest("POST", f"{_FLOWS}/{flow['flow_id']}", answer)
    assert flow["type"] == "create_entry", flow
    entries = hub.command("config/entity_registry/list")
    (entity_id,) = (entry["entity_id"] for entry in entries if entry["config_entry_id"] == flow["result"]["entry_id"])
    return entity_id


def add_template(hub, domain, name, **fields):
    """Make a template entity, and return its ID."""
    return add_entry(hub, "template", {"next_step_id": domain}, {"name": name, **fields})


def assert_opens_the_door(hub, service, entity_id=None, **data):
    """Make the call by hand, and see the locked door unlock."""
    assert hub.state(LOCK)["state"] == "locked"
    hub.call(service, **data, **({"entity_id": entity_id} if entity_id else {}))
    hub.wait_for_state(LOCK, "unlocked")


async def assert_is_a_route(house, target, action="turn_on", service=None, **values):
    """The request asks, and the same change by hand really unlocks the door."""
    report = await house.control(action, target, dry_run=True, **values)
    assert_opens_the_door(house.hub, f"{target.split('.')[0]}.{service or action}", target, **values)
    assert report["decision"] == ASK, report
