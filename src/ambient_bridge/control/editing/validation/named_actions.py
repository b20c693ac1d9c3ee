"""The actions that a definition calls: whether each exists, takes its target, and can set what it is given."""

from collections.abc import Iterator, Set
from dataclasses import replace
from functools import partial

from rapidfuzz import fuzz, process

from ambient_bridge.control.editing.validation.faults import Fault, FaultType
from ambient_bridge.control.editing.validation.possible_states import state_faults
from ambient_bridge.control.editing.withholding.parts import has_placeholder
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.phones import phone_behind
from ambient_bridge.home.phrases import some_of
from ambient_bridge.home.routines.model import TARGET_KEYS, By, Call, is_template
from ambient_bridge.home.routines.naming import entity_id_of, script_key, script_with_key
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.definitions import ServiceTargets
from ambient_bridge.planner.service_kinds import GENERIC

_MOST_CANDIDATES = 5
_MOST_CHOICES = 12
_LIKENESS_OF_A_SLIP = 85
_SELECTING = ("input_select.select_option", "select.select_option")
# By service: the key of its data, and the attribute that lists what an entity takes there.
_CHOICES = {
    **dict.fromkeys(_SELECTING, ("option", "options")),
    "climate.set_hvac_mode": ("hvac_mode", "hvac_modes"),
    "climate.set_temperature": ("hvac_mode", "hvac_modes"),
    "climate.set_preset_mode": ("preset_mode", "preset_modes"),
    "climate.set_fan_mode": ("fan_mode", "fan_modes"),
    "fan.set_preset_mode": ("preset_mode", "preset_modes"),
    "humidifier.set_mode": ("mode", "available_modes"),
    "water_heater.set_operation_mode": ("operation_mode", "operation_list"),
}
_HINT = "Use a candidate if it is what was meant. Otherwise ask the user which action to use. Nothing was saved."


def action_faults(home: VisibleHome, services: ServiceTargets, action: str, *, enabled: bool) -> Iterator[Fault]:
    """Yield a fault if the hub has no such action, or the script or the phone behind it is hidden.

    In a disabled step that is harmless, except for a script, which is an entity and is held to the rule for those.
    """
    if _exists(home, services, action):
        return
    name = action[:120]
    if not enabled and not action.startswith("script."):
        # A note is concealed on its way out, so a name that is spelled as an ID would tell whether that is hidden.
        domain, _, own_name = name.partition(".")
        message = f"A disabled step calls the {domain} action {own_name}, and there is no such action."
        yield Fault(FaultType.ACTION, action, message, is_harmless=True)
        return
    message = f"The definition calls {name}, and there is no such action."
    renamed = home.get(action) if action.startswith("script.") else None
    if renamed and script_key(renamed) != action.partition(".")[2]:
        message += f" That script is called as script.{script_key(renamed)}, or as the target of script.turn_on."
    elif action.startswith("notify.") and home.get(action):
        message += " That is an entity: make it the target of notify.send_message."
    candidates = partial(_like, home, services, name)
    yield Fault(FaultType.ACTION, action, message, hint=_HINT, candidates=candidates)


def call_faults(home: VisibleHome, services: ServiceTargets, call: Call, *, sets_options: bool) -> Iterator[Fault]:
    """Yield a fault for each entity that a call does nothing to, or to which it gives a value that it cannot have.

    With `sets_options`, the definition changes the options of some `input_select`, so those are not checked.
    """
    for setting in call.settings:
        member = home.get(setting.entity_id)
        if member and setting.state and not has_placeholder(setting.state):
            yield from state_faults(home, member, setting.state)
    named = (entity_id_of(home.whole, name.value) for name in call.target.names if name.by is By.ID)
    for entity in home.among(named):
        if not _takes(services, call, entity):
            yield _wrong_domain(services, call, entity)
        elif entity.domain != "input_select" or not sets_options:
            yield from _value_faults(home, call, entity)


def key_faults(action: str, fields: Set[str], data: object) -> Iterator[Fault]:
    """Yield a harmless fault for each key that is nearly one of an action's fields. It may take keys that it omits."""
    if not isinstance(data, dict):
        return
    for key in data:
        if key in fields or key in TARGET_KEYS or not key.isidentifier():
            continue
        close = process.extractOne(key, sorted(fields), scorer=fuzz.ratio, score_cutoff=_LIKENESS_OF_A_SLIP)
        if close:
            message = f"{action} lists no key {key[:60]!r}, so that step may fail. Did you mean {close[0]!r}?"
            yield Fault(FaultType.VALUE, key, message, is_harmless=True)


def _exists(home: VisibleHome, services: ServiceTargets, action: str) -> bool:
    domain, _, name = action.partition(".")
    if domain == "script" and (script := script_with_key(home.whole, name)):
        return script.id not in home.hidden
    if domain == "notify" and action in services:
        phone = phone_behind(home.whole, action)
        if phone and phone.id in home.hidden:
            return False
        return action not in home.hidden
    return action in services


def _like(home: VisibleHome, services: ServiceTargets, action: str) -> list[str]:
    """Return the actions that may have been meant. Those of the same domain come first, however unlike they are."""
    domain, _, name = action.partition(".")
    known = sorted(service for service in services if _exists(home, services, service))
    siblings = {service: service.partition(".")[2] for service in known if service.startswith(f"{domain}.")}
    if siblings:
        return [service for _, _, service in process.extract(name, siblings, scorer=fuzz.ratio, limit=_MOST_CANDIDATES)]
    close = process.extract(action, known, scorer=fuzz.ratio, score_cutoff=70, limit=_MOST_CANDIDATES)
    return [service for service, _, _ in close]


def _takes(services: ServiceTargets, call: Call, entity: Entity) -> bool:
    """Tell whether a call does anything to an entity. A group passes, since the hub puts its members in its place."""
    if entity.domain == "group":
        return True
    if call.service in GENERIC:
        return f"{entity.domain}.{call.name}" in services
    domains = services.get(call.service or "")
    return not domains or entity.domain in domains


def _wrong_domain(services: ServiceTargets, call: Call, entity: Entity) -> Fault:
    message = f"{call.service} does nothing to {entity.id}."
    domains = services.get(call.service or "")
    if domains:
        message += f" It takes only {' or '.join(sorted(domains))} entities."
    own = sorted(service for service in services if service.startswith(f"{entity.domain}."))
    if entity.domain in ("script", "notify"):
        # The other actions of these domains stand for scripts and phones, which may be hidden.
        own = [service for service in own if entity.domain in (services[service] or ())]
    close = process.extract(f"{entity.domain}.{call.name}", own, scorer=fuzz.ratio, limit=_MOST_CANDIDATES)
    return Fault(FaultType.VALUE, str(call.service), message, candidates=lambda: [service for service, _, _ in close])


def _value_faults(home: VisibleHome, call: Call, entity: Entity) -> Iterator[Fault]:
    """Yield a fault if a call chooses an option or a mode that an entity does not offer."""
    key, attribute = _CHOICES.get(call.service or "", ("", ""))
    value = call.data.get(key)
    choices = entity.options(attribute)
    if not isinstance(value, str | int) or is_template(value) or has_placeholder(value) or not choices:
        return
    if call.service in _SELECTING:
        for fault in state_faults(home, entity, str(value)):
            yield replace(fault, message=f"{call.service} cannot select {fault.name[:60]!r}. {fault.message}")
    elif str(value) not in choices:
        listed = home.conceal(some_of(choices, _MOST_CHOICES))
        yield Fault(FaultType.VALUE, str(value), f"{entity.id} has no {key} {str(value)[:60]!r}. It has: {listed}.")
