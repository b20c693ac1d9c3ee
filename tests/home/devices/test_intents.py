import re
from pathlib import Path

from tests.fixtures.writes import sent
from tests.realhub import install

PAGE = Path(__file__).parents[3] / "docs" / "devices.md"
INTENT = re.compile(r"""(?:INTENT_\w+|intent_type)[^=\n]*= ["'](Hass\w+)["']""")


def test_the_manual_has_a_row_for_every_intent_of_the_hub(_home_assistant):
    source = next(install.VENV.glob("lib/python3*/site-packages/homeassistant"))
    files = [source / "helpers" / "intent.py", *(source / "components" / "intent").glob("*.py")]
    for handlers in source.glob("components/*/intent.py"):
        files += handlers.parent.glob("*.py")
    intents = {name for file in files for name in INTENT.findall(file.read_text(encoding="utf-8"))}
    listed = set(re.findall(r"`(Hass\w+)`", PAGE.read_text(encoding="utf-8")))
    assert len(intents) > 40
    assert intents <= listed if install.OLDER_HUB else intents == listed


async def test_on_and_off_work_a_blind_or_a_vacuum_only_where_the_request_names_nothing_else(hub, connect):
    assistant = await connect(hub)
    vacuum = min(state["entity_id"] for state in hub.rest("GET", "/api/states") if "vacuum." in state["entity_id"])
    await assistant.call("ha_control", action="turn_off", area="Bedroom")
    assert not [service for service, _ in sent(hub) if service.startswith("cover.")]
    hub.forget_calls()
    await assistant.call("ha_control", action="turn_off", targets=["Bedroom Blind"])
    await assistant.call("ha_control", action="turn_on", targets=["cover.bedroom_blind"])
    await assistant.call("ha_control", action="turn_on", targets=[vacuum])
    mixed = await assistant.error("ha_control", action="turn_off", targets=["light.hallway", "Bedroom Blind"])
    assert mixed["hint"].startswith("Use the action `close`.")
    for target, action, right in (
        ("lock.main_entrance", "turn_off", "`unlock`"),
        ("cover.main_garage", "turn_on", "`open`"),
        ("valve.front_garden", "turn_off", "`close`"),
        ("script.let_in", "turn_on", "ha_run_routine"),
        ("scene.welcome", "turn_on", "ha_run_routine"),
    ):
        assert right in (await assistant.error("ha_control_access", action=action, targets=[target]))["hint"]
        assert "Use ha_" in (await assistant.error("ha_control", action=action, targets=[target]))["hint"]
    blind = "cover.bedroom_blind"
    assert sent(hub) == [("cover.close_cover", blind), ("cover.open_cover", blind), ("vacuum.start", vacuum)]
