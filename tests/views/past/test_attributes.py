"""The history of one attribute: only those on the allowlist, and every change of them."""

import time
from datetime import UTC, datetime

from tests.fixtures.recorded import add_past, recorded

HISTORY = "ha_get_entity_history"


def with_past(hub, entity_id, state, past):
    """Give a new entity `(minutes, attributes)` rows, and return the window of the hour that they are in."""
    hub.set_state(entity_id, state, past[-1][1])
    recorded(hub)
    start = int(time.time()) - 2 * 3600
    add_past(hub, entity_id, [(start + minutes * 60, state, attributes) for minutes, attributes in past])
    return {"entity_id": entity_id, "start": datetime.fromtimestamp(start, UTC).isoformat(), "last": "1h"}


async def test_the_heating_ran_for_the_time_in_its_action_and_its_temperature_has_figures(connect, hub):
    past = [(-5, "idle", 18), (10, "heating", 18), (25, "heating", 20), (30, "idle", 22), (50, "heating", 19)]
    rows = [(at, {"hvac_action": action, "current_temperature": degrees}) for at, action, degrees in past]
    asked, assistant = with_past(hub, "climate.annex", "heat", rows), await connect(hub)
    ran = await assistant.call(HISTORY, **asked, attribute="hvac_action")
    times = {row["state"]: (row["seconds"], row["times"]) for row in ran["summary"]["states"]}
    assert (ran["attribute"], times) == ("hvac_action", {"heating": (1800, 2), "idle": (1800, 1)})
    warmth = await assistant.call(HISTORY, **asked, attribute="Current Temperature")
    mean = round((25 * 18 + 5 * 20 + 20 * 22 + 10 * 19) / 60, 2)
    assert (warmth["unit"], *(warmth["summary"][key] for key in ("min", "max", "mean"))) == ("°C", 18, 22, mean)
    unreported = await assistant.call(HISTORY, **asked, attribute="current_humidity")
    assert ("mean" in unreported["summary"], "No current_humidity is on record" in unreported["notes"][0]) == (
        False,
        True,
    )


async def test_a_change_of_an_attribute_alone_counts_and_a_title_is_no_number(connect, hub):
    assistant = await connect(hub)
    hub.set_state("media_player.annex", "playing", {"media_title": "1999", "shuffle": False})
    start = datetime.now(UTC).isoformat()
    for title, shuffle in (("1979", True), ("1984", False), ("1985", False)):
        hub.set_state("media_player.annex", "playing", {"media_title": title, "shuffle": shuffle})
    recorded(hub)
    asked = {"entity_id": "media_player.annex", "start": start}
    titles = await assistant.call(HISTORY, **asked, attribute="media_title")
    assert ([row["state"] for row in titles["changes"]], "mean" in titles["summary"]) == (
        ["1985", "1984", "1979"],
        False,
    )
    shuffled = await assistant.call(HISTORY, **asked, attribute="shuffle")
    assert [row["state"] for row in shuffled["changes"]] == ["false", "true"]


async def test_an_attribute_off_the_allowlist_is_refused_as_an_invented_one_is(connect, hub):
    hub.set_state("person.una", "Clinic", {"latitude": 48.1, "device_trackers": ["device_tracker.una"]})
    assistant = await connect(hub, policy="version = 1\n")
    refusals = set()
    for name in ("latitude", "zone", "device_trackers", "invented"):
        error = await assistant.error(HISTORY, entity_id="person.una", attribute=name)
        refusals.add(str(error).replace(repr(name), "it"))
    assert (len(refusals), error["error"]) == (1, "invalid_argument")
    several = await assistant.error(HISTORY, entity_id="climate.hvac", attribute="hvac_modes")
    assert ("several values" in several["message"], "hvac_action" in several["candidates"]) == (True, True)
