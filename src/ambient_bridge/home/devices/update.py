"""Software that can be updated. The bridge installs nothing."""

from ambient_bridge.home.devices.base import DeviceType
from ambient_bridge.home.kinds import Kind


class Update(DeviceType):
    """An update entity, which can only be read."""

    domains = ("update",)
    kind = Kind.OTHER
    attributes = frozenset(
        {
            "title",
            "installed_version",
            "latest_version",
            "skipped_version",
            "in_progress",
            "update_percentage",
            "auto_update",
        }
    )


TYPE = Update()
