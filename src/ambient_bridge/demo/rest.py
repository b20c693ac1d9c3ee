"""The demo hub's REST API: the reads that a bridge makes, and a clear refusal of the rest."""

import secrets
import struct
import zlib

from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response

from ambient_bridge.demo.house import House, beyond_the_demo

_WIDTH, _HEIGHT, _HORIZON = 320, 180, 120


def respond(house: House, token: str, request: Request) -> Response:
    if not secrets.compare_digest(request.headers.get("authorization", "").encode(), f"Bearer {token}".encode()):
        return PlainTextResponse("401: Unauthorized", 401)
    if request.method != "GET":
        return JSONResponse({"message": str(beyond_the_demo("save or delete anything"))}, 400)
    body: object = None
    match request.path_params["path"].split("/"):
        case [""]:
            body = {"message": "API running."}
        case ["config"]:
            body = house.recording["replies"]["get_config"]
        case ["states"]:
            body = [state.whole() for state in house.states.values()]
        case ["states", entity_id] if entity_id in house.states:
            body = house.states[entity_id].whole()
        case ["config", domain, "config", key]:
            body = _saved(house, domain, key)
        case ["camera_proxy", entity_id] if entity_id.startswith("camera.") and entity_id in house.states:
            return Response(_garden(), media_type="image/png")
    return JSONResponse({"message": "Resource not found"}, 404) if body is None else JSONResponse(body)


def _saved(house: House, domain: str, key: str) -> object:
    routines = house.recording["routines"]
    if domain == "script":
        return routines.get(f"script.{key}")
    return next((c for name, c in routines.items() if name.startswith(f"{domain}.") and c.get("id") == key), None)


def _garden() -> bytes:
    """A PNG of a lawn under a blue sky."""

    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    colours = [(90 + y, 160 + y // 2, 240) if y < _HORIZON else (70, 290 - y, 60) for y in range(_HEIGHT)]
    pixels = b"".join(b"\0" + bytes(colour) * _WIDTH for colour in colours)
    header = b"IHDR" + struct.pack(">IIBBBBB", _WIDTH, _HEIGHT, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT" + zlib.compress(pixels)) + chunk(b"IEND")
