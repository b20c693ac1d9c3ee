"""A connection's tokens work at one address only, so a new public address strands those that were made before."""

from urllib.parse import urlsplit

from ambient_bridge.access.callers import CallerRecord
from ambient_bridge.settings import Settings
from ambient_bridge.web.addresses import Addresses


def is_stranded(record: CallerRecord, settings: Settings) -> bool:
    """Tell whether this is an active connection whose address is no longer the bridge's, so that it is refused."""
    if not record.active or record.resource is None:
        return False
    if settings.public_url:
        return record.resource != f"{settings.public_url}/mcp"
    address = urlsplit(record.resource)
    return address.path != "/mcp" or not Addresses(settings).answers_as(address.netloc)
