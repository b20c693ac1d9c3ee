"""How a request is turned away before it reaches a tool or a page: the same JSON as any other error."""

from starlette.responses import JSONResponse, Response

from ambient_bridge.errors import BridgeError, RateLimited
from ambient_bridge.web.rates import Rate


class Unauthorized(BridgeError):
    code = "unauthorized"
    default_hint = (
        "Sign in with OAuth, or send `Authorization: Bearer TOKEN` with one from the console's Clients page "
        "or from `ambient-bridge token create`."
    )


class Stopping(BridgeError):
    code = "stopping"
    default_hint = "Try again when it is back. ha_get_operations will say what became of a write."


def refusal(status: int, error: BridgeError, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse(error.as_json(), status, {"X-Content-Type-Options": "nosniff"} | (headers or {}))


def too_many(rate: Rate) -> Response:
    error = RateLimited(f"More than {rate.most} requests in {rate.seconds} seconds.", f"Wait {rate.seconds} seconds.")
    return refusal(429, error, {"Retry-After": str(rate.seconds)})
