"""`duration`: do it, and then put it back."""

import pytest

from ambient_bridge.home.devices.table import device_type
from tests.fixtures.writes import COMFORT, HALLWAY_ON, UNLOCK, outcomes, sent

EVERYTHING = """
version = 1
max_writes_per_minute = 1000
[[allow]]
name = "All"
kinds = ["light", "switch", "fan", "blind", "climate", "humidifier", "water_heater", "media", "helper"]
"""
FOR_A_WHILE = [
    ("light.hallway", {"action": "turn_on", "brightness_percent": 40}),
    ("light.ceiling_lights", {"action": "set", "color": "red"}),
    ("light.kitchen_lights", {"action": "turn_off"}),
    ("light.office_rgbw_lights", {"action": "set", "brightness_percent": -20, "relative": True}),
    ("switch.coffee_maker", {"action": "toggle"}),
    ("fan.living_room_fan", {"action": "set", "speed_percent": 66}),
    ("cover.bedroom_blind", {"action": "close"}),
    ("climate.hvac", {"action": "set", "temperature": 25, "fan_mode": "on_low"}),
    ("climate.ecobee", {"action": "turn_off"}),
    ("humidifier.humidifier", {"action": "set", "humidity": 40}),
    ("water_heater.demo_water_heater_celsius", {"action": "set", "temperature": 55}),
    ("media_player.walkman", {"action": "mute"}),
    ("media_player.bedroom", {"action": "set", "volume_percent": 10}),
    ("media_player.living_room", {"action": "pause"}),
    ("input_select.house_mode", {"action": "set", "value": "Night"}),
    ("input_number.target_humidity", {"action": "set", "value": 55}),
]


def put_back_id(report):
    [op_id] = report["schedule"]["put_back_op_ids"]
    return op_id


async def test_each_type_of_device_goes_back_to_how_it_was(hub, keep_time, clock, ended):
    assistant = await keep_time(hub, policy=EVERYTHING)

    async def readings():
        home = await assistant.bridge.hub.barrier()
        entities = [home.entities[entity_id] for entity_id, _ in FOR_A_WHILE]
        return {
            one.id: (one.state, device_type(one.domain).reading(one), one.attributes.get("is_volume_muted"))
            for one in entities
        }

    before = await readings()
    done = [await assistant.call("ha_control", targets=[id], **asked, duration="10m") for id, asked in FOR_A_WHILE]
    meanwhile = await readings()
    clock.move(600)
    for report in done:
        assert set(outcomes(await ended(assistant, put_back_id(report))).values()) == {"verified"}

    assert [id for id in before if meanwhile[id] == before[id]] == []
    assert await readings() == before


async def test_the_cleaner_is_let_in_from_ten_to_twelve_on_one_approval(hub, keep_time, clock, ended):
    assistant = await keep_time(hub)
    clock.to_next(hour=8)

    asked = await assistant.call("ha_control_access", **UNLOCK, at="10:00", duration="2h")

    assert [(each["action"], each.get("put_back")) for each in asked["effects"]] == [("unlock", None), ("lock", True)]
    assert (await assistant.bridge.pipeline.pending())[0].question.title.endswith(" at 10:00 for 2 hours?")
    await assistant.approve(asked)
    clock.move(2 * 3600 + 180)
    opened = await ended(assistant, asked["op_id"])
    assert opened["schedule"]["put_back_at"][11:19] == "12:00:00"
    assert hub.state("lock.main_entrance")["state"] == "unlocked"
    clock.move(2 * 3600 - 180)
    assert outcomes(await ended(assistant, put_back_id(opened))) == {"lock.main_entrance": "verified"}
    assert sent(hub) == [("lock.unlock", "lock.main_entrance"), ("lock.lock", "lock.main_entrance")]


async def test_locking_for_a_while_asks_because_it_will_unlock(hub, keep_time, clock, ended):
    hub.call("lock.unlock", entity_id="lock.main_entrance")
    assistant = await keep_time(hub)

    asked = await assistant.call("ha_control_access", action="lock", targets=["Main Entrance"], duration="10m")

    assert (asked["status"], sent(hub)) == ("pending", [])
    title = (await assistant.bridge.pipeline.pending())[0].question.title
    assert title == "Lock Main Entrance for 10 minutes, and then unlock Main Entrance?"
    locked = await assistant.approve(asked)
    clock.move(600 + 301)
    assert (await ended(assistant, put_back_id(locked)))["status"] == "expired"
    assert hub.state("lock.main_entrance")["state"] == "locked"


async def test_a_door_is_locked_again_however_late_and_even_if_it_was_unlocked(hub, keep_time, clock, ended, alert):
    hub.call("lock.unlock", entity_id="lock.main_entrance")
    assistant = await keep_time(hub)
    opened = await assistant.approve(await assistant.call("ha_control_access", **UNLOCK, duration="10m"))

    hub.set_state("lock.main_entrance", "unavailable")
    await assistant.bridge.hub.barrier()
    clock.move(3 * 3600)
    assert (await alert(hub))["title"] == "Something is still open"
    hub.set_state("lock.main_entrance", "unlocked")

    assert outcomes(await ended(assistant, put_back_id(opened))) == {"lock.main_entrance": "verified"}


async def test_the_owner_is_told_when_the_door_does_not_lock_again(hub, keep_time, clock, alert):
    hub.set_state("lock.workshop", "unlocked")
    assistant = await keep_time(hub)
    await assistant.call("ha_control_access", action="lock", targets=["Workshop"], delay="1m")

    clock.move(60)

    told = await alert(hub)
    assert (told["title"], told["message"][:21]) == ("A scheduled request did not work", "Failed: lock Workshop")


async def test_what_someone_has_changed_meanwhile_is_left_alone(hub, keep_time, clock, ended):
    assistant = await keep_time(hub)
    warmer = await assistant.call("ha_control", action="set", targets=["climate.hvac"], temperature=25, duration="1h")

    hub.call("climate.set_temperature", entity_id="climate.hvac", temperature=18)
    clock.move(3600)

    assert "someone has changed that meanwhile" in (await ended(assistant, put_back_id(warmer)))["summary"]
    assert hub.state("climate.hvac")["attributes"]["temperature"] == 18


async def test_what_was_already_so_stays_so_and_the_answer_says_it(hub, keep_time):
    assistant = await keep_time(hub)

    done = await assistant.call("ha_control", action="turn_on", targets=["light.desk"], duration="10m")

    assert "put_back_op_ids" not in done["schedule"]
    assert done["notes"][0].startswith("light.desk was already so, and will stay so afterwards.")


async def test_asking_for_more_time_moves_the_end(hub, keep_time, clock, ended):
    assistant = await keep_time(hub)
    first = await assistant.call(
        "ha_control", action="turn_on", targets=["light.hallway", "light.study"], duration="10m"
    )
    clock.move(480)
    second = await assistant.call("ha_control", **HALLWAY_ON, duration="10m")

    clock.move(120)
    assert outcomes(await ended(assistant, put_back_id(first))) == {"light.study": "verified"}
    assert hub.state("light.hallway")["state"] == "on"
    clock.move(480)
    assert outcomes(await ended(assistant, put_back_id(second))) == {"light.hallway": "verified"}
    assert hub.state("light.hallway")["state"] == "off"


async def test_what_the_owner_approved_for_a_while_cannot_be_drawn_out(hub, keep_time, clock, ended):
    heat = '[[allow]]\nname = "Heat"\nkinds = ["climate"]\n'
    asks = '[[confirm]]\nname = "Ask"\nkinds = ["climate"]\nactions = ["turn_on"]\n'
    assistant = await keep_time(hub, policy=COMFORT + heat + asks)
    hub.call("climate.turn_off", entity_id="climate.hvac")
    heating = await assistant.approve(
        await assistant.call("ha_control", action="turn_on", targets=["climate.hvac"], temperature=24, duration="10m")
    )
    door = await assistant.approve(await assistant.call("ha_control_access", **UNLOCK, duration="10m"))

    longer = await assistant.call(
        "ha_control", action="set", targets=["climate.hvac"], fan_mode="on_low", duration="7d"
    )
    await assistant.call("ha_control", action="set", targets=["climate.hvac"], temperature=22)
    for op_id in (heating["op_id"], put_back_id(heating), door["op_id"], put_back_id(door)):
        assert (await assistant.error("ha_cancel", cancel_op_id=op_id))["error"] == "forbidden"
    clock.move(600)

    assert longer["status"] == "done"
    assert [(await ended(assistant, put_back_id(each)))["status"] for each in (heating, door)] == ["done", "done"]
    assert (hub.state("climate.hvac")["state"], hub.state("lock.main_entrance")["state"]) == ("off", "locked")


@pytest.mark.parametrize("rule", ["confirm", "deny"])
async def test_a_room_leaves_out_what_could_not_plainly_be_put_back(hub, keep_time, rule):
    hub.update_entity("light.study", area_id="bedroom")
    policy = f'{COMFORT}[[{rule}]]\nname = "Stay on"\nentities = ["light.study"]\nactions = ["turn_off"]\n'
    assistant = await keep_time(hub, policy=policy)

    done = await assistant.call("ha_control", action="turn_on", area="Bedroom", kind="light", duration="10m")

    assert outcomes(done) == {"light.bedroom_ceiling": "verified", "light.study": "skipped"}
    assert sent(hub) == [("light.turn_on", "light.bedroom_ceiling")]


async def test_what_putting_back_sets_off_is_judged_beforehand(hub, keep_time):
    hub.call("input_boolean.turn_on", entity_id="input_boolean.open_sesame")
    hub.wait_for_state("lock.main_entrance", "unlocked")
    assistant = await keep_time(hub)

    asked = await assistant.call("ha_control", action="turn_off", targets=["Party Mode"], duration="1s")

    assert asked["status"] == "pending"
    title = (await assistant.bridge.pipeline.pending())[0].question.title
    assert title == "This may unlock Main Entrance. Turn off Party Mode for 1 second?"


async def test_devices_that_round_or_have_two_setpoints_are_put_back_too(quirky_hub, keep_time, clock, ended):
    assistant = await keep_time(quirky_hub, policy=EVERYTHING)
    asked = {
        "fan.three_speeds": {"action": "set", "speed_percent": 20},
        "fan.den": {"action": "set", "speed_percent": 30},
        "climate.celsius": {"action": "set", "temperature": 71.5},
        "climate.both_forms": {"action": "set", "temperature_low": 60, "temperature_high": 80},
        "timer.tea": {"action": "start"},
    }

    async def readings():
        home = await assistant.bridge.hub.barrier()
        return [(home.entities[id].state, device_type(id.split(".")[0]).reading(home.entities[id])) for id in asked]

    before = await readings()
    done = [await assistant.call("ha_control", targets=[id], **values, duration="1m") for id, values in asked.items()]
    clock.move(60)

    assert [(await ended(assistant, put_back_id(report)))["status"] for report in done] == ["done"] * len(asked)
    assert await readings() == before
    unknown = await assistant.error("ha_control", action="set", targets=["light.strip"], color="red", duration="1m")
    assert "does not report its color" in unknown["message"]


async def test_overlapping_requests_of_two_clients_end_as_it_was_before_both(hub, keep_time, connect, clock, ended):
    one = await keep_time(hub)
    other = await connect(one.bridge, client="other")
    before = hub.state("climate.hvac")["attributes"]["temperature"]
    await one.call("ha_control", action="set", targets=["climate.hvac"], temperature=27, duration="5m")
    later = await other.call("ha_control", action="set", targets=["climate.hvac"], temperature=24, duration="10m")

    clock.move(600)

    await ended(other, put_back_id(later))
    assert hub.state("climate.hvac")["attributes"]["temperature"] == before


async def test_putting_back_needs_no_room_in_the_rate_and_outlives_a_lost_entity(hub, keep_time, clock, ended):
    assistant = await keep_time(hub, policy=COMFORT.replace("= 1000", "= 2"))
    both = await assistant.call("ha_control", action="turn_on", targets=["light.hallway", "light.study"], duration="9s")

    hub.update_entity("light.study", new_entity_id="light.renamed")
    await assistant.bridge.hub.barrier()
    clock.move(20)

    assert outcomes(await ended(assistant, put_back_id(both))) == {
        "light.hallway": "verified",
        "light.study": "skipped",
    }


async def test_a_gate_that_has_closed_gets_no_pulse_and_its_relay_takes_no_duration(hub, keep_time, clock, ended):
    assistant = await keep_time(hub)
    gate = {"action": "open", "targets": ["Driveway Gate"], "duration": "10m"}
    opened = await assistant.approve(await assistant.call("ha_control_access", **gate))
    relay = await assistant.error("ha_control_access", action="turn_on", targets=["Relay 1"], duration="10m")

    hub.call("cover.close_cover", entity_id="cover.driveway_gate")
    clock.move(600)

    assert outcomes(await ended(assistant, put_back_id(opened))) == {"cover.driveway_gate": "unchanged"}
    assert sent(hub) == [("cover.open_cover", "cover.driveway_gate")]
    assert "would not close" in relay["message"]


async def test_a_locking_again_does_not_give_way_to_a_later_unlocking(hub, keep_time, clock, ended):
    hub.call("lock.unlock", entity_id="lock.main_entrance")
    assistant = await keep_time(hub)
    opened = await assistant.approve(await assistant.call("ha_control_access", **UNLOCK, duration="10m"))
    locking = UNLOCK | {"action": "lock", "duration": "1m"}
    locked = await assistant.approve(await assistant.call("ha_control_access", **locking))

    clock.move(60)
    await ended(assistant, put_back_id(locked))
    clock.move(540)

    assert outcomes(await ended(assistant, put_back_id(opened))) == {"lock.main_entrance": "verified"}


async def test_a_mode_goes_back_though_the_temperature_has_been_changed(hub, keep_time, clock, ended):
    assistant = await keep_time(hub)
    heat = {"action": "set", "targets": ["climate.hvac"], "mode": "heat", "temperature": 24, "duration": "10m"}
    heating = await assistant.call("ha_control", **heat)

    hub.call("climate.set_temperature", entity_id="climate.hvac", temperature=26)
    clock.move(600)

    await ended(assistant, put_back_id(heating))
    now = hub.state("climate.hvac")
    assert (now["state"], now["attributes"]["temperature"]) == ("cool", 26)


async def test_a_short_change_within_a_longer_one_undoes_only_itself(hub, keep_time, connect, clock, ended):
    assistant = await keep_time(hub)
    hours = await assistant.call("ha_control", **HALLWAY_ON, brightness_percent=40, duration="4h")
    minutes = await assistant.call("ha_control", **HALLWAY_ON, brightness_percent=100, duration="5m")

    clock.move(300)
    await ended(assistant, put_back_id(minutes))
    assert hub.state("light.hallway")["attributes"]["brightness"] == 102
    other = await connect(assistant.bridge, client="other")
    longer = await other.call("ha_control", **HALLWAY_ON, duration="9h")
    await other.call("ha_cancel", cancel_op_id=longer["op_id"])
    clock.move(4 * 3600 - 300)

    assert longer["notes"][0].startswith("An earlier request may put light.hallway back sooner, on ")
    assert outcomes(await ended(assistant, put_back_id(hours))) == {"light.hallway": "verified"}


async def test_a_gate_that_reverses_while_it_closes_is_closed_again(hub, keep_time, clock, ended):
    assistant = await keep_time(hub)
    gate = {"action": "open", "targets": ["Driveway Gate"], "duration": "10m"}
    opened = await assistant.approve(await assistant.call("ha_control_access", **gate))
    attributes = hub.state("cover.driveway_gate")["attributes"]

    hub.set_state("cover.driveway_gate", "closing", attributes)
    clock.move(600)
    waiting = await assistant.call("ha_get_operations", op_id=put_back_id(opened), wait_seconds=0.3)
    hub.set_state("cover.driveway_gate", "open", attributes)

    assert waiting["status"] == "scheduled"
    assert outcomes(await ended(assistant, put_back_id(opened))) == {"cover.driveway_gate": "verified"}
