"""Another integration beside the guard. It wraps `light.turn_on`, and has a service of every type of handler."""

import threading
import traceback

import voluptuous as vol
from homeassistant.core import Context, SupportsResponse, callback
from homeassistant.util.read_only_dict import ReadOnlyDict

BRIGHTNESS = 77


async def async_setup_entry(hass, entry):
    entry.async_on_unload(wrap_light_turn_on(hass))
    entry.async_on_unload(hass.bus.async_listen("state_changed", callback(lambda event: note_depth(hass, event))))
    register = hass.services.async_register
    for handler in (in_callback, in_coroutine, in_executor):
        schema, placeholders = vol.Schema({"number": vol.Coerce(int)}), {"handler": handler.__name__}
        register(
            "neighbour",
            handler.__name__,
            handler,
            schema,
            SupportsResponse.OPTIONAL,
            description_placeholders=placeholders,
        )
    register("neighbour", "describe", describe, supports_response=SupportsResponse.ONLY)
    for handler in (crash, call_nothing, branch):
        register("neighbour", handler.__name__, handler)
    return True


async def async_unload_entry(hass, entry):
    for name in hass.services.async_services_for_domain("neighbour"):
        hass.services.async_remove("neighbour", name)
    return True


def wrap_light_turn_on(hass):
    """Set every brightness, by the means that Adaptive Lighting uses. Return the way to undo that."""
    existing = hass.services.async_services_for_domain("light")["turn_on"]

    async def proxy(call):
        call.data = ReadOnlyDict({**call.data, "params": {**call.data["params"], "brightness": BRIGHTNESS}})
        await existing.job.target(call)

    hass.services.async_register("light", "turn_on", proxy, existing.schema)
    return lambda: hass.services.async_register("light", "turn_on", existing.job.target, existing.schema)


def note_depth(hass, event):
    """Show how many frames of custom integrations lay above a light's change. It grows if wrappers pile up."""
    if event.data["entity_id"].startswith("light."):
        frames = [frame for frame in traceback.extract_stack() if "custom_components" in frame.filename]
        hass.states.async_set("neighbour.depth", len(frames))


@callback
def in_callback(call):
    return response_to(call)


async def in_coroutine(call):
    return response_to(call)


def in_executor(call):
    return response_to(call)


def response_to(call):
    return {"number": call.data["number"], "on_the_loop": threading.get_ident() == call.hass.loop_thread_id}


@callback
def describe(call):
    """Give every service as it is registered. An object is given by its identity."""
    return {
        f"{domain}.{name}": {
            "handler": id(service.job.target),
            "type": service.job.job_type.name,
            "schema": id(service.schema),
            "response": service.supports_response,
            "placeholders": service.description_placeholders,
        }
        for domain, services in call.hass.services.async_services().items()
        for name, service in services.items()
    }


async def crash(call):
    """Fail as a careless integration does: with no error of Home Assistant's, and quoting the code."""
    raise (TimeoutError if call.data.get("slowly") else ValueError)(f"The device did not take {call.data['code']}")


async def call_nothing(call):
    await call.hass.services.async_call("neighbour", "nothing", blocking=True, context=call.context)


@callback
def branch(call):
    """Make many contexts that descend from the call's, as a runaway automation does."""
    for _ in range(call.data["count"]):
        call.hass.bus.async_fire("neighbour_branched", context=Context(parent_id=call.context.id))
