"""What a dashboard names: in cards of any make, badges, conditions, tap actions, and Jinja or JavaScript templates."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from ambient_bridge.home.dashboards.taps import services_of
from ambient_bridge.home.routines.model import By, Name, is_template
from ambient_bridge.home.routines.walk import Mention, Role
from ambient_bridge.home.templates.evaluate import Environment
from ambient_bridge.home.templates.values import Abstract, constant, record
from ambient_bridge.hub.dashboards import Dashboard, DashboardConfig, Source
from ambient_bridge.hub.syntax.calls import parse_call
from ambient_bridge.hub.syntax.names import listed
from ambient_bridge.hub.syntax.template_names import ENTITY_ID
from ambient_bridge.hub.syntax.written_names import ENTITY_KEY, NestedValue, Place, parts_of, written_names
from ambient_bridge.redaction import Json
from ambient_bridge.references.computed_reads import computed_reads, is_computed
from ambient_bridge.references.model import ANY_ID, ENTITY_DOMAINS, Gap, Reason, Referrer, ReferrerType, split
from ambient_bridge.references.places import pointer
from ambient_bridge.references.routines import action_named, call_gaps

_CONDITIONS = frozenset({"conditions", "visibility", "state_filter"})
# What auto-entities puts in the place of each entity that it finds.
_EACH_ENTITY = "this.entity_id"
# A variable of a card template, such as decluttering-card's. Its value is written where the template is used.
_PLACEHOLDER = re.compile(r"\[\[\s*\w+\s*]]")
_PLAIN = re.compile(r"[\w.* ]+")
_STEM = re.compile(r"[a-z_]+\.\w*")
_STATE_IN_SCRIPT = re.compile(r"\bstates(?:\?\.)?\[\s*([^\]]{0,300}?)\s*]")
_QUOTED_ID = re.compile(rf"""['"`]({ENTITY_ID.pattern})['"`](?!\s*\+)""")
_BUILT_ID = re.compile(r"""['"`]([a-z_]+\.\w*)(?:['"`]\s*\+|\$\{|\[\[)""")
_OWN_OPTION = re.compile(r"""(?:this\.)?(?:variables|entity|_?config)\??\.\w+|['"`]\[\[\w+]]['"`]""")
_EVERY_STATE = re.compile(r"Object\.\w+\(\s*(?:\w+\.)*states\s*\)")


def dashboard_referrer(dashboard: Dashboard, content: DashboardConfig, environment: Environment) -> Referrer:
    """Return a dashboard as a referrer. One that Home Assistant lays out by itself names only what its options do."""
    found = (
        [Gap(Reason.BROKEN_DASHBOARD)] if content.source is Source.UNREADABLE else _found(content.config, environment)
    )
    views = {str(index): _view_name(view, index) for index, view in enumerate(listed(content.config.get("views")))}
    return Referrer(ReferrerType.DASHBOARD, dashboard.url_path, dashboard.title, None, *split(found), views=views)


def energy_referrer(preferences: Json) -> Referrer:
    """Return the energy dashboard as a referrer. A statistic that comes from outside has no entity, and is left out."""
    mentions = tuple(
        Mention(Name(By.ID, part.value), Role.SOURCE, pointer(part.place))
        for part in parts_of(preferences)
        if isinstance(part.value, str) and part.key != "name" and ENTITY_ID.fullmatch(part.value)
    )
    return Referrer(ReferrerType.ENERGY, "energy", "Energy", mentions=mentions)


def _view_name(view: Any, index: int) -> str:
    return str(view.get("path") or view.get("title") or index) if isinstance(view, dict) else str(index)


def _found(config: Mapping[str, Any], environment: Environment) -> Iterator[Mention | Gap]:
    called: dict[Place, set[Name]] = {}
    for part in parts_of(config):
        if isinstance(part.value, dict):
            of_a_call = list(_in_a_call(part))
            if of_a_call:
                called[part.place] = {item.name for item in of_a_call if isinstance(item, Mention)}
            yield from of_a_call
            yield from _in_a_card(part)
        role = Role.CARD if _CONDITIONS.isdisjoint(part.place) else Role.CONDITION
        for item in _in_a_value(part):
            if isinstance(item, Gap):
                yield item
            elif is_computed(item):
                mention = Mention(item, role, pointer(part.place))
                yield from computed_reads(mention, _variables(config, part.place), environment)
            elif item.value != _EACH_ENTITY and not any(item in called.get(part.place[:-up], ()) for up in (1, 2, 3)):
                yield Mention(item, role, pointer(part.place))


def _in_a_call(part: NestedValue) -> Iterator[Mention | Gap]:
    """Yield the action and the targets of a tap action or of a button row."""
    raw = part.value
    services = services_of(raw)
    if not services:
        return
    call = parse_call(
        {"action": services[0], "data": raw.get("data") or raw.get("service_data"), "target": raw.get("target")}
    )
    targets = [name for name in call.target.names if _PLAIN.fullmatch(name.value) and name.value != _EACH_ENTITY]
    for name in filter(None, [action_named(call), *targets]):
        yield Mention(name, Role.ACTION, pointer(part.place), call=call)
    yield from call_gaps(call)


def _in_a_card(part: NestedValue) -> Iterator[Mention | Gap]:
    card = part.value
    if card.get("type") == "area" and isinstance(area := card.get("area"), str) and not _is_computed_text(area):
        yield Mention(Name(By.AREA, area), Role.CARD, pointer((*part.place, "area")))
    if part.key == "filter" and card.get("template"):
        yield Gap(Reason.CARD_FILTER)
    is_filter_rule = part.key == "include" and "filter" in part.place[-3:-1] and "type" not in card
    if is_filter_rule and not ENTITY_ID.fullmatch(pattern := str(card.get("entity_id"))):
        domain = card.get("domain")
        yield Gap(Reason.CARD_FILTER, frozenset({f"{domain}."}) if str(domain) in ENTITY_DOMAINS else _stems(pattern))


def _in_a_value(part: NestedValue) -> Iterator[Name | Gap]:
    text = part.value
    if not isinstance(text, str) or not _is_computed_text(text):
        yield from written_names(part)
    elif "[[[" in text or ("${" in text and not is_template(text)):
        yield from _in_javascript(text)
        if ENTITY_KEY.fullmatch(part.key) and not _is_plain_script(text):
            yield Gap(Reason.COMPUTED_READ, frozenset(_BUILT_ID.findall(text)) or ANY_ID)
    elif is_template(text):
        yield from written_names(part)
        yield from (Gap(Reason.COMPUTED_READ, frozenset({stem})) for stem in _BUILT_ID.findall(text) if "[[" in text)
        if ENTITY_KEY.fullmatch(part.key):
            yield Gap(Reason.COMPUTED_READ, _stems(text))
    elif not _PLACEHOLDER.fullmatch(text) and (ENTITY_KEY.fullmatch(part.key) or _STEM.match(text)):
        yield Gap(Reason.COMPUTED_READ, _stems(text))


def _in_javascript(script: str) -> Iterator[Name | Gap]:
    """Read the templates of button-card and its like, which take a state as `states['light.desk']`."""
    read = set()
    stems = frozenset(stem for stem in _BUILT_ID.findall(script) if stem.partition(".")[0] in ENTITY_DOMAINS)
    for key in _STATE_IN_SCRIPT.findall(script):
        if plain := _QUOTED_ID.fullmatch(key):
            read.add(plain[1])
        elif not _OWN_OPTION.fullmatch(key) and not _BUILT_ID.match(key):
            stems = ANY_ID
    yield from (Name(By.TEMPLATE, entity_id) for entity_id in sorted(read))
    yield from (Name(By.TEXT, word) for word in sorted(set(_QUOTED_ID.findall(script)) - read))
    if stems:
        yield Gap(Reason.COMPUTED_READ, stems)
    if _EVERY_STATE.search(script):
        yield Gap(Reason.CARD_FILTER)


def _is_plain_script(script: str) -> bool:
    """Tell whether a script only hands on one of its card's own options."""
    return _OWN_OPTION.fullmatch(script.strip("[]${}; \n").removeprefix("return").strip()) is not None


def _is_computed_text(text: str) -> bool:
    return "[[" in text or "${" in text or is_template(text)


def _stems(pattern: str) -> frozenset[str]:
    stem = _STEM.match(pattern)
    return frozenset({stem[0]}) if stem else ANY_ID


def _variables(config: Any, place: Place) -> dict[str, Abstract]:
    """Cards give their templates the card's own entity, as `entity` or as `config.entity`."""
    variables: dict[str, Abstract] = {}
    for step in place:
        if isinstance(config, dict) and isinstance(config.get("entity"), str) and ENTITY_ID.fullmatch(config["entity"]):
            entity = constant(config["entity"])
            variables = {"entity": entity, "config": record({"entity": entity}, complete=False)}
        config = config[step]
    return variables
