"""The console's style sheets, scripts and icon. Each address carries a fingerprint, so a browser may keep it."""

import hashlib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

from starlette.requests import Request
from starlette.responses import Response

_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_HEADERS = {"Cache-Control": "public, max-age=31536000, immutable", "X-Content-Type-Options": "nosniff"}


@cache
def _contents() -> Mapping[str, bytes]:
    found = files("ambient_bridge.console").joinpath("static").iterdir()
    return {file.name: file.read_bytes() for file in found if file.name.rpartition(".")[2] in _TYPES}


@cache
def _fingerprint() -> str:
    """One for all the files, so that a script can work out the address of another from its own."""
    return hashlib.sha256(repr(sorted(_contents().items())).encode()).hexdigest()[:10]


def asset_path(name: str) -> str:
    """Return the address of a static file, below the console's root."""
    if name not in _contents():
        raise KeyError(name)
    return f"/static/{name}?v={_fingerprint()}"


async def serve_asset(request: Request) -> Response:
    if (name := request.path_params["name"]) not in _contents():
        return Response(status_code=404)
    return Response(_contents()[name], headers=_HEADERS, media_type=_TYPES[name.rpartition(".")[2]])
