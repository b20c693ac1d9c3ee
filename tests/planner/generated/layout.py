"""The entities that every generated home is built on.

They come in tiers. A routine changes only its own tier, and is set off only by the tier below, so every run ends.
"""

TIERS = range(3)
OPTIONS = ["day", "night", "away"]


def starting_states(tier):
    """Return the entities of a tier that hold a state of their own, each with the states that it may start in."""
    states = {f"light.t{tier}_lamp_{number}": ["off", "on"] for number in range(5)}
    for number in range(2):
        states[f"switch.t{tier}_plug_{number}"] = ["off", "on"]
        states[f"input_boolean.t{tier}_flag_{number}"] = ["off", "on"]
        states[f"input_number.t{tier}_number_{number}"] = [f"{value}.0" for value in range(5)]
    states[f"input_select.t{tier}_mode"] = OPTIONS
    states[f"input_text.t{tier}_name"] = [f"light.t{tier}_lamp_{number}" for number in range(5)]
    states[f"cover.t{tier}_gate"] = ["closed", "open"]
    states[f"lock.t{tier}_lock"] = ["locked", "locked", "unlocked"]
    return states


def rig_home():
    """Return the home for the rig, in the form of its home.yaml."""
    config = {"input_boolean": {}, "input_number": {}, "input_select": {}, "input_text": {}}
    settings = {"input_number": {"min": 0, "max": 4}, "input_select": {"options": OPTIONS}}
    home = {"floors": [], "areas": [], "entities": [], "config": config}
    for tier in TIERS:
        home["floors"].append({"name": f"Storey {tier}"})
        home["areas"].append({"name": f"Tier {tier}", "floor": f"Storey {tier}"})
        for entity_id, states in starting_states(tier).items():
            domain, key = entity_id.split(".")
            entity = {"id": entity_id, **_place(tier, key.removeprefix(f"t{tier}_"))}
            if domain in config:
                config[domain][key] = settings.get(domain, {})
            else:
                entity |= {"name": key, "state": states[0]}
            home["entities"].append(entity)
    return home


def _place(tier, name):
    places = {
        "lamp_0": {"device": f"Dimmer {tier}", "device_area": f"Tier {tier}"},
        "lamp_1": {"area": f"Tier {tier}", "labels": [f"Marked {tier}"]},
        "lamp_2": {"labels": [f"Marked {tier}"]},
        "plug_0": {"area": f"Tier {tier}"},
        "flag_0": {"labels": [f"Marked {tier}"]},
    }
    return places.get(name, {})
