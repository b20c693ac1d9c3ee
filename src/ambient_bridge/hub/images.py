"""One still from a camera or an image entity, of a type and size that clients can take."""

from dataclasses import dataclass
from urllib.parse import quote

from ambient_bridge.errors import HubError, Unsupported
from ambient_bridge.home.entity import Entity
from ambient_bridge.hub.client import Hub

MOST_IMAGE_BYTES = 3 * 2**20
# The hub scales a camera's JPEG down towards this size where it can.
_PATHS = {"camera": "/api/camera_proxy/{}?width=1280&height=720", "image": "/api/image_proxy/{}"}
# SVG is left out: it is a document, which can hold scripts and any text.
_MEDIA_TYPES = frozenset({"image/jpeg", "image/png", "image/gif", "image/webp"})
IMAGE_DOMAINS = tuple(_PATHS)


@dataclass(frozen=True, slots=True)
class CameraImage:
    """One picture, as the bytes of its file and their media type."""

    content: bytes
    media_type: str


async def still(hub: Hub, entity: Entity) -> CameraImage:
    """Return the present picture of a camera or an image entity. Raises if there is none that clients can take."""
    response = await hub.fetch(_PATHS[entity.domain].format(quote(entity.id, safe="")))
    if response.status_code != 200 or not response.content:
        cause = "it is switched off" if response.status_code == 503 else f"the hub answered HTTP {response.status_code}"
        raise HubError(f"{entity.id} gave no picture: {cause}.")
    media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower().replace("/jpg", "/jpeg")
    if media_type not in _MEDIA_TYPES:
        raise Unsupported(f"{entity.id} does not give a JPEG, PNG, GIF or WebP picture.", "View it in Home Assistant.")
    if len(response.content) > MOST_IMAGE_BYTES:
        raise Unsupported(
            f"The picture is {len(response.content) / 2**20:.1f} MiB, and the most is {MOST_IMAGE_BYTES // 2**20} MiB.",
            "Use a stream of lower resolution, or view it in Home Assistant.",
        )
    return CameraImage(response.content, media_type)
