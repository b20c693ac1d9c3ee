"""Render templates with Home Assistant's own code. This runs on its Python, with pickles on stdin and stdout."""

import asyncio
import logging
import pickle
import sys
import tempfile

from homeassistant.core import HomeAssistant, State
from homeassistant.exceptions import ConditionError
from homeassistant.helpers import condition, entity
from homeassistant.helpers.template import Template, TemplateEnvironment, result_as_boolean


def plain(value):
    """Return a result without Home Assistant's wrappers, which the other side cannot load."""
    if isinstance(value, dict):
        return {plain(key): plain(item) for key, item in value.items()}
    for kind in (list, tuple, set):
        if isinstance(value, kind):
            return kind(map(plain, value))
    return value


def render(hass, text, variables):
    trigger = variables["trigger"]
    variables = variables | {"trigger": trigger | {"to_state": State(trigger["entity_id"], trigger["to_state"])}}
    template = Template(text, hass)
    try:
        template.ensure_valid()
    except TypeError:
        # Jinja works constants out while it compiles, and a list as a key breaks that. No home can load this.
        return None
    info = template.async_render_to_info(variables)
    result = None if info.exception else info.result()
    try:
        holds = condition.async_template(hass, template, variables, trace_result=False)
    except ConditionError:
        holds = None
    return {
        "failed": info.exception is not None,
        "value": plain(result),
        "holds": holds,
        "is_true": result_as_boolean(result),
        "entities": {str(entity_id) for entity_id in info.entities},
        "domains": info.domains | info.domains_lifecycle,
        "everything": info.all_states or info.all_states_lifecycle,
    }


async def main(folder):
    logging.disable()
    hass = HomeAssistant(folder)
    entity.async_setup(hass)
    asked = pickle.load(sys.stdin.buffer)
    entity.entity_sources(hass).update({entity_id: {"domain": "group"} for entity_id in asked["groups"]})
    results = []
    for text, states, variables in asked["cases"]:
        for entity_id, (state, attributes) in states.items():
            hass.states.async_set(entity_id, state, attributes)
        results.append(render(hass, text, variables))
    environment = TemplateEnvironment(hass)
    names = {usage: set(getattr(environment, usage)) for usage in ("globals", "filters", "tests")}
    pickle.dump({"results": results, "names": names}, sys.stdout.buffer)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        asyncio.run(main(temporary))
