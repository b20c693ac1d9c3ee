"""What an owner calls the things of each kind."""

from ambient_bridge.home.kinds import Kind

PLURALS = {
    Kind.LIGHT: "lights",
    Kind.SWITCH: "switches and plugs",
    Kind.FAN: "fans",
    Kind.BLIND: "blinds",
    Kind.CLIMATE: "thermostats",
    Kind.WATER_HEATER: "water heaters",
    Kind.HUMIDIFIER: "humidifiers",
    Kind.MEDIA: "media players",
    Kind.VACUUM: "vacuums",
    Kind.LAWN_MOWER: "lawn mowers",
    Kind.HELPER: "helpers",
    Kind.LOCK: "locks",
    Kind.GATE: "gates and garage doors",
    Kind.ALARM: "alarms",
    Kind.VALVE: "valves",
    Kind.SIREN: "sirens",
    Kind.SCENE: "scenes",
    Kind.SCRIPT: "scripts",
    Kind.AUTOMATION: "automations",
    Kind.BUTTON: "buttons",
    Kind.TODO: "to-do lists",
    Kind.CALENDAR: "calendars",
    Kind.NOTIFICATION: "notifications",
    Kind.CAMERA: "cameras",
    Kind.PERSON: "people",
    Kind.TRACKER: "location trackers",
    Kind.SENSOR: "sensors",
    Kind.OTHER: "other things",
}
