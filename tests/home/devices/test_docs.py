from pathlib import Path

from ambient_bridge.control.drafting.targets import tool_for
from ambient_bridge.home.devices.controllable import Controllable
from ambient_bridge.home.devices.table import device_types
from ambient_bridge.home.entity import Entity

PAGE = Path(__file__).parents[3] / "docs" / "devices.md"


def cell(words):
    return ", ".join(f"`{word}`" for word in dict.fromkeys(words))


def rows():
    for domain, type in sorted(device_types().items()):
        kinds = [type.kind_of(domain, device_class, device_class) for device_class in ("blind", None)]
        if isinstance(type, Controllable) and tool_for(kinds[0]):
            actions = type.actions(Entity(f"{domain}.any", attributes={"supported_features": -1}))
            yield f"| `{domain}` | {cell(kinds)} | {cell(actions + ['set'] * bool(type.dials))} | {cell(type.dials)} |"


def test_the_page_lists_what_every_type_of_device_takes():
    table = "\n".join(rows())
    assert f"|---|\n{table}\n\n" in PAGE.read_text(encoding="utf-8"), f"docs/devices.md should have:\n{table}"
