"""What an owner asks: one call each, the right answer, and little text in all."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.fixtures.recorded import import_statistics, recorded, rising
from tests.realhub.install import OLDER_HUB

MOST_BYTES = 8000


def ids(rows):
    return [row["entity_id"] for row in rows]


async def test_eight_questions_take_one_call_each_and_are_right_within_the_budget(connect, still_hub, hub, tmp_path):
    quiet, lived_in = await connect(still_hub), await connect(hub, folder=tmp_path / "lived-in")
    sizes = []

    async def ask(assistant, tool, **arguments):
        result = await assistant.raw(tool, **arguments)
        assert not result.is_error, result.content[0].text
        sizes.append(len(result.content[0].text.encode()))
        return result.structured_content

    # Is the house secure for the night?
    security = (await ask(quiet, "ha_get_home_summary"))["security"]
    assert not security["secure"]
    assert ids(security["not_closed"]) == ["binary_sensor.bedroom_window"]
    assert ids(security["not_locked"]) == ["lock.kitchen_door", "lock.poorly_installed_door"]
    assert [alarm["state"] for alarm in security["alarms"]] == ["disarmed"]

    # What needs attention?
    diagnosis = await ask(quiet, "ha_diagnose_home")
    assert diagnosis["not_checked"] == [
        "Home Assistant does not give out the sources and actions of: light.welcome_light."
    ]
    assert [(row["type"], row["entity_id"]) for row in diagnosis["findings"] if row["severity"] != "info"] == [
        ("leak", "binary_sensor.utility_leak"),
        ("low_battery", "sensor.door_battery"),
        *([] if OLDER_HUB else [("low_battery", "sensor.outside_temperature_battery")]),
        ("low_battery", "binary_sensor.remote_battery"),
        ("unavailable", "light.attic"),
        ("missing_entity", "automation.no_id_and_a_missing_light"),
    ]

    # What was the lowest bedroom temperature in the last 12 hours?
    history = await ask(quiet, "ha_get_entity_history", entity_id="Temperature [Bedroom]", last="12h")
    assert history["summary"]["min"] == 17.2

    # How much did the house meter use in the last 7 days, against the 7 before? It runs at 0.5 kWh an hour, and the
    # rig's record of it ends at the hour in which the hub started.
    used = await ask(quiet, "ha_get_statistics", entity_id="House Energy", last="7d", compare_previous=True)
    assert (used["used"], used["previous"]["used"], used["unit"]) == (pytest.approx(84, abs=0.5), 84, "kWh")

    # When was the entrance door last open, and for how long?
    door = await ask(quiet, "ha_get_entity_history", entity_id="Entrance Door")
    [opened] = [state for state in door["summary"]["states"] if state["state"] == "on"]
    started = datetime.fromisoformat(still_hub.state("binary_sensor.hallway_motion")["last_changed"])
    assert abs(started - timedelta(minutes=90) - datetime.fromisoformat(opened["last_at"])) < timedelta(minutes=2)
    assert opened["last_for"] == "10 minutes"

    # Why did the hallway light turn on?
    before = datetime.now(UTC).replace(microsecond=0)
    hub.set_state("binary_sensor.hallway_motion", "on")
    hub.wait_for_state("light.hallway", "on")
    cause = await ask(lived_in, "ha_find_activity_cause", entity_id="Hallway Light")
    [run] = hub.command("trace/list", domain="automation", item_id="hallway_motion")
    assert (cause["grade"], cause["state"], datetime.fromisoformat(cause["at"]) >= before) == ("confirmed", "on", True)
    assert (
        cause["evidence"][0].items()
        >= {"entity_id": "automation.hallway_motion_light", "run_id": run["run_id"]}.items()
    )
    assert "binary_sensor.hallway_motion" in cause["evidence"][0]["trigger"]

    # Which automations can touch the main entrance lock?
    touching = await ask(quiet, "ha_find_automations_for_entity", entity_id="Main Entrance")
    assert (ids(touching["automations"]), touching["complete"]) == (["automation.party_mode_opens_the_door"], True)

    # Which automations name an entity that is gone?
    [broken] = [row for row in (await ask(quiet, "ha_diagnose_home"))["findings"] if row["type"] == "missing_entity"]
    assert broken["entity_id"] == "automation.no_id_and_a_missing_light"
    assert "light.removed_long_ago" in broken["message"]

    assert len(sizes) == 8
    assert sum(sizes) <= MOST_BYTES, sizes


async def test_five_more_questions_take_one_small_call_each(connect, hub):
    for name, watts in (("oven", "2100"), ("kettle", "1900")):
        hub.set_state(f"sensor.{name}_power", watts, {"unit_of_measurement": "W", "device_class": "power"})
    hub.set_state("climate.loft", "heat", {"hvac_action": "heating"})
    hub.set_state("person.vic", "Work", {"friendly_name": "Vic"})
    bought = {"stat_energy_from": "shop:power", "stat_cost": "shop:cost"}
    unpriced = dict.fromkeys(("entity_energy_price", "number_energy_price"))
    grid = {"flow_from": [bought | unpriced], "flow_to": []} if OLDER_HUB else bought
    hub.command("energy/save_prefs", energy_sources=[{"type": "grid", "cost_adjustment_day": 0, **grid}])
    assistant, sizes = await connect(hub, policy="version = 1\n"), []

    async def ask(tool, **arguments):
        result = await assistant.raw(tool, **arguments)
        sizes.append(len(result.content[0].text.encode()))
        return result.structured_content

    import_statistics(hub, "shop:power", "kWh", "energy", rising(lambda _: 1))
    import_statistics(hub, "shop:cost", "EUR", None, rising(lambda _: 0.3))
    recorded(hub)
    march = {"start": "2025-03-01", "end": "2025-04-01"}
    try:
        # What did electricity cost in March? The clocks went forward in it.
        assert (await ask("ha_get_energy", **march))["cost"]["electricity"] == {"amount": pytest.approx(743 * 0.3)}
        # What is the average by weekday?
        weekdays = (await ask("ha_get_statistics", entity_id="shop:power", bucket="weekday", **march))["buckets"]
        assert [row["mean"] for row in weekdays] == [24] * 6 + [23.8]
    finally:
        hub.command("recorder/clear_statistics", statistic_ids=list(bought.values()))

    # What uses most power now?
    assert ids((await ask("ha_search_entities", query="power", sort="highest"))["entities"])[0] == "sensor.oven_power"
    # How long did the heating run?
    ran = await ask("ha_get_entity_history", entity_id="climate.loft", attribute="hvac_action", last="1h")
    assert [row["state"] for row in ran["summary"]["states"]] == ["heating"]
    # Who is at work?
    assert ids((await ask("ha_search_entities", domain="person", state="work"))["entities"]) == ["person.vic"]

    assert max(sizes) <= MOST_BYTES / 4, sizes
