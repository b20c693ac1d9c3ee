"""Turn a configuration folder into files that a hub with no integrations can load."""

import json
import re
from statistics import median

from benchmarks.real_homes.configuration import blueprint_text, kept_config, read_yaml, used_blueprints
from benchmarks.real_homes.mentions import DEVICES, HELPERS, entity_ids, likely_options, listed, mappings, strings
from benchmarks.real_homes.stand_ins import stand_in_helper, stand_in_state

_FOREIGN_TRIGGERS = ("mqtt", "conversation", "samsungtv", "webostv", "zwave_js", "knx")


def write_home(root, folder):
    """Write the blueprints, the macros and `home.json` into `folder`, and return what `home.json` holds."""
    top = read_yaml(root / "configuration.yaml", root)
    if not isinstance(top, dict):
        raise SystemExit(f"{root} holds no readable configuration.yaml.")
    config = kept_config(top)
    blueprints = used_blueprints(config, root)
    home = _describe(top, config, blueprints)
    # The hub gives out the states of these scenes only.
    in_scene_file = listed(read_yaml(root / "scenes.yaml", root))
    home["scene_file"] = [scene for scene in in_scene_file if scene in config["scene"]]

    files = {path: blueprint_text(blueprint) for path, blueprint in blueprints.items()}
    for macros in (root / "custom_templates").glob("*.jinja"):
        files[f"custom_templates/{macros.name}"] = macros.read_text(encoding="utf-8")
    files["home.json"] = json.dumps(home)
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, encoding="utf-8")
    return home


def _describe(top, config, blueprints):
    everything = [config]
    for blueprint in blueprints.values():
        everything.append({key: value for key, value in blueprint.items() if key != "blueprint"})
    swapped = _swap_foreign_steps(everything)
    registry = _device_entities(everything)
    mentioned = entity_ids(everything) | {entry["entity_id"] for entry in registry.values()}
    options = likely_options(everything)
    fahrenheit = _uses_fahrenheit(top, everything)
    stand_ins = {}
    for entity_id in sorted(mentioned):
        domain, key = entity_id.split(".")
        if domain in HELPERS:
            config[domain].setdefault(key, stand_in_helper(entity_id, options[entity_id]))
        else:
            stand_ins[entity_id] = stand_in_state(entity_id, options[entity_id], fahrenheit)
    return {
        "config": config,
        "platforms": [*HELPERS, "group", *DEVICES, "template", "scene", "webhook"],
        "registry": registry,
        "areas": _names_under("area_id", everything),
        "labels": _names_under("label_id", everything),
        "fahrenheit": fahrenheit,
        "swapped": swapped,
        "stand_ins": stand_ins,
    }


def _swap_foreign_steps(everything):
    """Replace what would keep a whole automation from loading, and return how many triggers were replaced."""
    swapped = 0
    for mapping in mappings(everything):
        if _is_foreign_trigger(mapping):
            kept = _emptied(mapping, keep=("id", "alias", "enabled"))
            mapping.update(kept, trigger="event", event_type="stand_in_trigger")
            swapped += 1
        elif isinstance(mapping.get("device_id"), str) and mapping.get("domain") == "mobile_app":
            kept = _emptied(mapping, keep=("message", "title", "data"))
            mapping.update(action="notify.mobile_app_stand_in", data=kept)
    return swapped


def _is_foreign_trigger(mapping):
    platform = mapping.get("trigger", mapping.get("platform"))
    if platform == "device":
        return mapping.get("domain") not in DEVICES or not mapping.get("entity_id")
    return isinstance(platform, str) and platform.split(".")[0] in _FOREIGN_TRIGGERS


def _emptied(mapping, keep):
    kept = {key: mapping[key] for key in keep if key in mapping}
    mapping.clear()
    return kept


def _device_entities(everything):
    """Return the entities that must belong to a device, by the name that the configuration has for each."""
    registry = {}
    for mapping in mappings(everything):
        device, name = mapping.get("device_id"), mapping.get("entity_id")
        if isinstance(device, str) and isinstance(name, str) and "domain" in mapping:
            entity_id = name if "." in name else f"{mapping['domain']}.device_{name[:8]}"
            registry[name] = {"entity_id": entity_id, "device": device}
    for mapping in mappings(everything):
        domain = str(mapping.get("action", mapping.get("service"))).split(".")[0]
        if domain in DEVICES:
            for device in _targeted_devices(mapping):
                entity_id = f"{domain}.device_{device[:8]}"
                registry[entity_id] = {"entity_id": entity_id, "device": device}
    return registry


def _targeted_devices(call):
    for holder in (call.get("target"), call.get("data")):
        if isinstance(holder, dict):
            yield from (
                device for device in listed(holder.get("device_id")) if re.fullmatch(r"[0-9a-f]{32}", str(device))
            )


def _uses_fahrenheit(top, everything):
    setpoints = []
    for mapping in mappings(everything):
        for key in ("temperature", "target_temp_low"):
            if isinstance(mapping.get(key), int | float):
                setpoints.append(mapping[key])
    if setpoints:
        return median(setpoints) > 45
    if (top.get("homeassistant") or {}).get("unit_system") in ("imperial", "us_customary"):
        return True
    return any("°F" in text for _, text in strings(everything[0]))


def _names_under(wanted, everything):
    return sorted({text for key, text in strings(everything) if key == wanted and re.fullmatch(r"\w+", text)})
