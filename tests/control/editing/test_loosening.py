"""What a change to the registries is denied for, and what passes, with no hub."""

from dataclasses import replace

import pytest

from ambient_bridge.control.editing.comparing.loosening import compare
from ambient_bridge.home.actions import Action
from ambient_bridge.home.registry_changes import (
    AreaCreation,
    AreaDeletion,
    DeviceUpdate,
    EntityUpdate,
    LabelCreation,
    LabelDeletion,
)
from ambient_bridge.home.remembered import RememberedRoute
from ambient_bridge.home.wiring import Wiring
from ambient_bridge.policy.loader import shipped
from tests.control.editing.registry_home import RegistryHome

EVERYDAY = shipped("everyday").read_text().partition("\n[[test]]")[0]
LAMP, PLUG, FREEZER, LOCK, SPEAKER = "light.lamp", "switch.plug", "switch.freezer", "lock.door", "media_player.radio"
GUEST = '[[hide]]\nname = "Guest room"\nclients = ["guest"]\nexcept_areas = ["Den"]\n'


def rule(type, keys, name="It"):
    return f'\n[[{type}]]\nname = "{name}"\n' + keys.replace("; ", "\n") + "\n"


def move(id, area):
    return EntityUpdate(id, area_id=area)


def label(id, *labels):
    return EntityUpdate(id, labels=frozenset(labels))


def rename(id, new_id):
    return EntityUpdate(id, new_entity_id=new_id)


def script(action, target):
    return f"sequence: [{{action: {action}, target: {{{target}}}}}]"


def automation(heard, action, target):
    trigger = heard if "trigger" in heard else f"trigger: state, entity_id: {heard}"
    return f"{{triggers: [{{{trigger}}}], actions: [{{action: {action}, target: {{{target}}}}}]}}"


@pytest.fixture
def home():
    home = RegistryHome()
    home.device("hub", "kitchen")
    home.device("dimmer", parent_device_id="hub")
    home.entity(LAMP, device="dimmer")
    home.entity("light.reading", "den")
    home.entity(PLUG, "hall")
    home.entity(FREEZER, "kitchen", ["protected"])
    home.entity(LOCK, "hall")
    home.entity(SPEAKER, "kitchen")
    home.entity("binary_sensor.motion", "hall")
    home.entity("input_boolean.flag", "den")
    return home


async def denied(home, rules, *changes):
    """Return the position and the rules of the first finding, or None."""
    found = (await home.compare(EVERYDAY + rules, *changes)).loosenings
    return (found[0].position, *found[0].rules) if found else None


@pytest.mark.parametrize(
    ("rules", "change"),
    [
        (rule("deny", 'areas = ["Kitchen"]'), move(LAMP, "hall")),
        (rule("deny", 'areas = ["Kitchen"]'), DeviceUpdate("hub", area_id="hall")),
        (rule("deny", 'areas = ["Kitchen"]; optional = true'), AreaDeletion("kitchen", "Kitchen")),
        (rule("confirm", 'areas = ["Kitchen"]; clients = ["kids"]; between = "01:00-01:05"'), move(LAMP, "hall")),
        (rule("deny", 'kinds = ["light"]; except_areas = ["Hall"]'), move(LAMP, "hall")),
        (rule("deny", 'areas = ["Kitchen"]; actions = ["note"]'), move(SPEAKER, "hall")),
        (rule("allow", 'areas = ["Hall"]; kinds = ["light"]; actions = ["change"]'), move(LAMP, "hall")),
        (rule("allow", 'areas = ["Hall"]; services = ["light.turn_on"]'), move(LAMP, "hall")),
        (rule("limit", 'areas = ["Kitchen"]; volume_percent = { max = 79 }'), move(SPEAKER, "hall")),
        (rule("hide", 'areas = ["Kitchen"]; clients = ["guest"]'), move(LAMP, "hall")),
        (rule("hide", 'areas = ["Hall"]; history = true'), move("binary_sensor.motion", None)),
        (rule("hide", 'clients = ["guest"]; except_areas = ["Den"]'), move(LAMP, "den")),
        (rule("deny", f'entities = ["{LAMP}"]; optional = true'), rename(LAMP, "light.other")),
        (rule("deny", 'kinds = ["light"]; except = ["light.other"]'), rename(LAMP, "light.other")),
        (rule("trust", 'in = ["script.old"]'), rename("script.any", "script.old")),
    ],
)
async def test_a_rule_that_would_stop_holding_or_begin_to_permit_is_named(home, rules, change):
    home.routine("script.any", "sequence: []")
    assert await denied(home, rules, EntityUpdate(LOCK, name="Door"), change) == (1, "It")
    assert await denied(home, "", change) is None


@pytest.mark.parametrize(
    ("rules", "change"),
    [
        (rule("allow", 'areas = ["Hall"]; kinds = ["light"]'), move(LAMP, "hall")),
        (rule("deny", 'areas = ["Hall"]'), move(LAMP, "hall")),
        (rule("deny", 'areas = ["Kitchen", "Hall"]'), move(LAMP, "hall")),
        (rule("deny", 'areas = ["Kitchen"]; actions = ["unlock"]'), move(LAMP, "hall")),
        (rule("limit", 'areas = ["Kitchen"]; volume_percent = { max = 30 }'), move(LAMP, "hall")),
        (rule("limit", 'areas = ["Kitchen"]; volume_percent = { max = 90 }'), move(SPEAKER, "hall")),
        (rule("trust", 'areas = ["Den"]; until = 2020-01-01T00:00:00'), move(PLUG, "den")),
        (rule("hide", 'clients = ["guest"]; except_areas = ["Den"]'), move("light.reading", "hall")),
        ("", label(LAMP, "protected")),
    ],
)
async def test_what_changes_no_verdict_or_tightens_one_passes(home, rules, change):
    assert await denied(home, rules, change) is None


async def test_a_trust_is_compared_while_it_lasts_and_once_it_has_ended(home):
    assert await denied(home, rule("trust", 'areas = ["Den"]'), move(PLUG, "den"))
    for_now = rule("trust", 'kinds = ["light"]; until = 2030-01-01T00:00:00', "For now")
    assert await denied(home, for_now + rule("confirm", 'areas = ["Kitchen"]'), move(LAMP, "hall")) == (0, "It")
    despite = rule("trust", 'kinds = ["switch"]', "Plugs") + rule("confirm", 'areas = ["Hall"]; despite_trust = true')
    assert "It" in await denied(home, despite, move(PLUG, "den"))


async def test_a_new_place_may_not_capture_a_name_that_permits(home):
    assert await denied(home, rule("trust", 'areas = ["Shed"]'), AreaCreation("shed", "Shed")) is None
    assert await denied(home, rule("trust", 'labels = ["Ok"]'), LabelCreation("ok", "OK"), label(PLUG, "ok"))
    kept = rule("hide", 'clients = ["guest"]; except_areas = ["Den", "Annex"]')
    assert await denied(home, kept, AreaCreation("annex", "Annex")) == (0, "It")
    assert await denied(home, rule("deny", 'labels = ["Night"]'), LabelDeletion("night", "Night")) == (0, "It")


async def test_a_group_a_kind_and_a_phone_keep_their_protection(home):
    home.entity("light.all", labels=["protected"], attributes={"entity_id": [LAMP]}, platform="group")
    for change in (label("light.all"), rename(LAMP, "light.other"), EntityUpdate("light.all", disabled=True)):
        assert await denied(home, "", change) == (0, "Protected")
    assert await denied(home, f'\n[treat_as]\n"{PLUG}" = "gate"\n', rename(PLUG, "switch.other")) == (0,)
    home.device("phone", labels=["protected"], name="Ann")
    home.entity("device_tracker.mobile", device="phone", platform="mobile_app")
    home.services.add("notify.mobile_app_ann")
    assert await denied(home, "", DeviceUpdate("phone", name="Bea")) == (0, "Protected")


async def test_no_subset_may_loosen_either(home):
    rules = rule("deny", 'areas = ["Hall"]') + rule("deny", 'labels = ["night"]', "Night")
    home.devices["dimmer"]["labels"] = ["night"]
    swap = [label(LAMP, "night"), DeviceUpdate("dimmer", labels=frozenset())]
    assert await denied(home, rules, *swap) == (1, "Night")
    assert await denied(home.after(swap[:1]), rules, swap[1]) is None
    home.entities[LAMP]["area_id"] = "hall"
    assert await denied(home, rules, move(LAMP, "den"), swap[1], DeviceUpdate("hub", labels=frozenset({"night"})))


async def test_a_script_may_neither_lose_what_holds_it_back_nor_gain_what_is_protected(home):
    home.routine("script.off", script("homeassistant.turn_off", "area_id: kitchen"))
    home.routine("script.open", script("lock.unlock", "entity_id: \"{{ label_entities('Night') }}\""))
    home.routine("script.stale", script("lock.unlock", "entity_id: lock.gone"))
    assert await denied(home, "", move(LAMP, "den"), move(FREEZER, "den")) == (1, "Protected")
    assert await denied(home, "", EntityUpdate(FREEZER, hidden=True)) == (0, "Protected")
    assert await denied(home, "", label(LOCK, "night")) == (0, "Ask before letting anyone in")
    assert await denied(home, "", rename(LOCK, "lock.gone"))
    assert await denied(home, "", move("light.reading", "kitchen"), label(LAMP, "night")) is None
    assert await denied(home.after([move(FREEZER, "den")]), "", move(FREEZER, "kitchen")) == (0, "Protected")
    # The plug that would take its place may stay where it is.
    home.entity("switch.other", "kitchen")
    assert await denied(home.after([move(FREEZER, "den")]), "", move(PLUG, "kitchen"), move("switch.other", "den"))
    disabling = await home.compare(EVERYDAY, EntityUpdate(FREEZER, disabled=True))
    assert disabling.cautions
    assert not disabling.loosenings


async def test_a_guest_gets_no_new_lamp_by_way_of_a_routine(home):
    home.routine("script.out", script("light.turn_off", "label_id: night"), area="den")
    # The guest's run of the script is judged step by step, and will now ask.
    assert await denied(home, GUEST, label(LAMP, "night")) is None
    sparing = GUEST + "knock_ons = false\n"
    home.routine("automation.hall", automation("binary_sensor.motion", "light.turn_on", "label_id: night"))
    assert await denied(home, sparing, label(LAMP, "night")) is None
    home.routine("automation.den", automation("input_boolean.flag", "light.turn_on", "label_id: night"))
    assert await denied(home, sparing, label(LAMP, "night"))
    assert await denied(home, "", label(LAMP, "night")) is None


async def test_an_automation_gains_no_cause_and_no_target_that_matters(home):
    heard = "trigger: light.turned_on, target: {label_id: night}"
    home.routine("automation.plugs", automation("input_boolean.flag", "switch.turn_on", "area_id: den"))
    assert await denied(home, "", move(PLUG, "den")) == (0, "Ask before switching appliances")
    home.routine("automation.opens", automation(heard, "lock.unlock", f"entity_id: {LOCK}"))
    assert await denied(home, "", label(LAMP, "night"))
    assert await denied(home, "", label(SPEAKER, "night")) is None
    assert await denied(home.after([label(LAMP, "night")]), "", label(LAMP))


async def test_a_template_that_picks_by_name_keeps_a_lock_from_being_renamed(home):
    picked = "states.lock | selectattr('name', 'search', 'Guest') | map(attribute='entity_id') | list"
    home.routine(
        "automation.opens", automation("binary_sensor.motion", "lock.unlock", f'entity_id: "{{{{ {picked} }}}}"')
    )
    assert await denied(home, "", EntityUpdate(LOCK, name="Guest door"))
    assert await denied(home, "", EntityUpdate(LAMP, name="Guest lamp"), move(LOCK, "den")) is None


async def test_a_hidden_state_is_not_copied_to_where_it_shows(home):
    private = rule("hide", 'entities = ["binary_sensor.motion"]; clients = ["guest"]')
    listed = "{{ label_entities('night') | map('states') | join }}"
    change = label("binary_sensor.motion", "night")
    assert await denied(home, private, change) is None
    home.entity("sensor.summary")
    home.wiring = {"sensor.summary": Wiring(templates=(listed,))}
    assert await denied(home, private, change) == (0, "It")
    home.wiring = {}
    home.entity("input_text.note")
    step = f'{{action: input_text.set_value, entity_id: input_text.note, data: {{value: "{listed}"}}}}'
    home.routine("script.note", f"sequence: [{step}]")
    assert await denied(home, private, change) == (0, "It")


async def test_a_remembered_route_keeps_its_ids(home):
    home.remembered = {LAMP: [RememberedRoute(LAMP, Action.TURN_ON, None, LOCK, Action.UNLOCK)]}
    assert await denied(home, "", rename(LAMP, "light.other"))
    assert await denied(home, "", rename(LOCK, "lock.other"))
    assert await denied(home, "", rename(PLUG, "switch.other")) is None


async def test_a_reason_names_nothing_that_is_hidden_from_the_caller(home):
    home.entity("sensor.secret", device="dimmer")
    rules = rule("hide", 'areas = ["Kitchen"]; kinds = ["sensor"]', "The secret sensor")
    (found,) = (await home.compare(EVERYDAY + rules, DeviceUpdate("hub", area_id="hall"))).loosenings
    assert "secret" not in repr(found)


async def test_the_owner_is_told_what_is_lost_or_cannot_be_read(home):
    home.routine("automation.locks", automation("binary_sensor.motion", "lock.lock", "area_id: hall"))
    home.entity("automation.unread")
    home.entity("lock.back", "hall")
    found = await home.compare(EVERYDAY, move(LAMP, "den"), move(LOCK, "den"))
    assert not found.loosenings
    assert {(caution.position, caution.reason) for caution in found.cautions} == {
        (1, f"automation.locks would no longer lock {LOCK}"),
        (1, f"the bridge cannot read all of automation.unread, which may come to reach {LOCK}"),
    }


@pytest.mark.parametrize("policy", ["everyday", "family", "read-only"])
async def test_ordinary_tidying_passes_under_the_shipped_policies(home, policy):
    home.routine("script.out", script("light.turn_off", "area_id: [kitchen, hall]"))
    home.routine("automation.motion", automation("binary_sensor.motion", "light.turn_on", "area_id: hall"))
    home.routine("automation.quiet", automation("binary_sensor.motion", "media_player.media_pause", "area_id: den"))
    changes = [AreaCreation("shed", "Shed"), LabelCreation("cosy", "Cosy"), DeviceUpdate("hub", "Hub", "den")]
    changes += [move("light.reading", "hall"), move(SPEAKER, "den"), move(PLUG, "shed"), move(LOCK, "shed")]
    changes += [EntityUpdate(LAMP, "Lamp", labels=frozenset({"cosy"}), aliases=("glow",), new_entity_id="light.glow")]
    found = await home.compare(shipped(policy).read_text(), *changes, client="parents")
    assert not found.loosenings
    assert policy == "read-only" or not found.cautions


async def test_a_new_id_may_take_a_lock_from_a_script_unless_that_frees_something_else(home):
    unlock = f"{{action: lock.unlock, entity_id: {LOCK}}}"
    home.routine("script.in", f"sequence: [{unlock}, {{action: light.turn_on, entity_id: {LAMP}}}]")
    found = await home.compare(EVERYDAY, rename(LOCK, "lock.front"))
    assert not found.loosenings
    assert "script.in would no longer affect it, so an assistant could do that more freely" in repr(found.cautions)
    # No client may start the mower by itself, but the owner's script may.
    home.entity("lawn_mower.lawn", attributes={"supported_features": 7})
    home.services.add("lawn_mower.start_mowing")
    home.routine("script.in", f"sequence: [{unlock}, {{action: lawn_mower.start_mowing, entity_id: lawn_mower.lawn}}]")
    found = await home.compare(EVERYDAY.replace('"lawn_mower", ', ""), rename(LOCK, "lock.front"))
    assert [each.rules for each in found.loosenings] == [("Ask before letting anyone in",)]


@pytest.mark.parametrize(
    ("change", "back"),
    [
        (move(PLUG, "den"), move(PLUG, "hall")),
        (move(LOCK, "den"), move(LOCK, "hall")),
        (rename("input_boolean.flag", "input_boolean.new"), rename("input_boolean.new", "input_boolean.flag")),
    ],
)
async def test_an_undo_gives_back_only_what_its_change_took(home, change, back):
    home.routine("script.off", script("switch.turn_off", "area_id: den"))
    home.routine("automation.opens", automation("binary_sensor.motion", "lock.unlock", "area_id: hall"))
    home.entity("lock.back", "hall")
    home.routine("automation.party", automation("input_boolean.flag", "lock.unlock", "entity_id: lock.back"))
    done = await home.compare(EVERYDAY, change)
    home = home.after([change])
    undo = await home.compare(EVERYDAY, back, undoing=done)
    assert not done.loosenings and not undo.loosenings and undo.cautions
    assert await denied(home, "", back)
    home.routine("script.off", script("switch.turn_on", "area_id: den"))
    home.routine("automation.new", automation("input_boolean.flag", "lock.unlock", "area_id: hall"))
    assert (await home.compare(EVERYDAY, back, undoing=done)).loosenings


async def test_an_undo_gives_a_routine_nothing_that_a_rule_now_denies(home):
    home.routine("automation.off", automation("binary_sensor.motion", "light.turn_off", "area_id: kitchen"))
    done = await home.compare(EVERYDAY, move(LAMP, "den"))
    policy = EVERYDAY + rule("deny", f'entities = ["{LAMP}"]; actions = ["turn_off"]')
    assert (await home.after([move(LAMP, "den")]).compare(policy, move(LAMP, "kitchen"), undoing=done)).loosenings


async def test_the_owner_reads_the_name_of_what_is_hidden_from_the_caller(home):
    home.routine("automation.locks", automation("binary_sensor.motion", "lock.lock", "area_id: hall"), name="Night")
    home.entities["automation.locks"]["attributes"] = {"friendly_name": "Night"}
    home.entity("lock.back", "hall")
    (caution,) = (await home.compare(EVERYDAY + rule("hide", 'kinds = ["automation"]'), move(LOCK, "den"))).cautions
    assert caution.reason is None and caution.for_owner.startswith("“Night” would no longer lock “")


async def test_a_comparison_is_made_again_only_if_something_that_it_rests_on_has_changed(home):
    context, changes = home.context(EVERYDAY, "manager"), [move(LAMP, "hall")]
    whole, first = context.home.whole, await compare(context, changes)
    whole.report(replace(whole.entities["binary_sensor.motion"], state="on"))
    assert await compare(context, changes) is first
    whole.report(replace(whole.entities["input_boolean.flag"], state="on"))
    assert await compare(context, changes) is not first
    stricter = home.context(EVERYDAY + rule("deny", 'areas = ["Kitchen"]'), "manager").policy
    assert (await compare(replace(context, policy=stricter), changes)).loosenings


async def test_the_owner_is_told_when_a_routine_gains_a_light_whose_doings_are_unknown(home):
    home.routine("automation.dawn", automation("binary_sensor.motion", "light.turn_on", "area_id: den"))
    home.entity("light.welcome", "hall", platform="template")
    home.wiring = {"light.welcome": Wiring(unread_actions=frozenset({"turn_on"}))}
    (caution,) = (await home.compare(EVERYDAY, move("light.welcome", "den"))).cautions
    assert caution.reason == "automation.dawn would also work light.welcome, and the bridge cannot see all that it does"


async def test_the_owner_is_told_that_a_change_which_tightens_a_rule_cannot_be_undone(home):
    for rules, change in ((GUEST, move("light.reading", "hall")), ("", label(LAMP, "protected"))):
        (caution,) = (await home.compare(EVERYDAY + rules, change)).cautions
        assert "an undo" in caution.reason


async def test_a_routine_gains_no_helper_whose_change_opens_the_door(home):
    at_dawn = "trigger: time, at: '07:00:00'"
    home.routine("automation.dawn", automation(at_dawn, "input_boolean.turn_on", "area_id: hall"))
    home.entity("input_boolean.first", "den")
    home.routine("automation.next", automation("input_boolean.first", "input_boolean.turn_on", "area_id: den"))
    heard = "trigger: state, entity_id: input_boolean.flag, to: 'on'"
    home.routine("automation.party", automation(heard, "lock.unlock", f"entity_id: {LOCK}"))
    found = await home.compare(EVERYDAY, move("input_boolean.first", "hall"))
    assert not found.loosenings and "automation.dawn would set off automation.party" in repr(found.cautions)
    del home.entities["automation.next"]
    assert await denied(home, "", move("input_boolean.flag", "hall")) == (0, "Ask before letting anyone in")
    home.routine("automation.dawn", automation(at_dawn, "input_boolean.turn_off", "area_id: hall"))
    assert await denied(home, "", move("input_boolean.flag", "hall")) is None


@pytest.mark.parametrize(
    ("target", "joining", "leaving"),
    [("area_id: den", move(LAMP, "den"), move(LAMP, "hall")), ("label_id: night", label(LAMP, "night"), label(LAMP))],
)
async def test_a_trigger_or_a_condition_that_targets_a_place_or_a_label_is_compared(home, target, joining, leaving):
    heard = f"trigger: light.turned_on, target: {{{target}}}"
    home.routine("automation.opens", automation(heard, "lock.unlock", f"entity_id: {LOCK}"))
    assert await denied(home, "", joining) == (0, "Ask before letting anyone in")
    assert await denied(home.after([joining]), "", leaving) == (0, "Ask before letting anyone in")
    checked = f"{{conditions: [{{condition: light.is_on, target: {{{target}}}}}], "
    opens = automation("binary_sensor.motion", "lock.unlock", f"entity_id: {LOCK}")
    home.routine("automation.opens", checked + opens.removeprefix("{"))
    cautions = [caution.reason for caution in (await home.compare(EVERYDAY, joining)).cautions]
    assert f"a condition of automation.opens may begin or cease to go by {LAMP}" in cautions


async def test_a_routine_that_gains_a_lamp_is_named_without_a_caution(home):
    dusk = automation("binary_sensor.motion", "light.turn_on", "label_id: night")
    home.routine("automation.dusk", dusk, attributes={"friendly_name": "Dusk"})
    found = await home.compare(EVERYDAY, move(SPEAKER, "den"), label(LAMP, "night"))
    assert (found.reached_by, found.cautions) == ({1: ["Dusk"]}, [])
