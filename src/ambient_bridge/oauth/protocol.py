"""What the endpoints share: parameters as RFC 6749 reads them, the one resource, and errors in OAuth's words."""

from collections.abc import Awaitable, Callable, Mapping
from functools import wraps
from typing import TypeAlias

import structlog
from pydantic import AnyHttpUrl, ValidationError
from starlette.datastructures import QueryParams
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from ambient_bridge.errors import BridgeError, RateLimited, StorageError

Endpoint: TypeAlias = Callable[[Request], Awaitable[Response]]

GRANT_TYPES = ("authorization_code", "refresh_token")
AUTH_METHODS = ("none", "client_secret_post", "client_secret_basic")
PRIVATE = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
LONGEST_PARAMETER = 4096

log = structlog.get_logger()


class OAuthError(BridgeError):
    code = "oauth_error"
    default_hint = "Remove the connector in the client, and add it again."

    def __init__(self, reason: str, message: str, hint: str | None = None) -> None:
        super().__init__(message, hint)
        self.reason = reason

    def as_oauth(self) -> dict[str, str]:
        return {"error": self.reason, "error_description": self.message}


class Parameters:
    """A blank one counts as absent, an unknown one is ignored, and a repeated one is an error."""

    def __init__(self, given: QueryParams) -> None:
        self._given = given

    def optional(self, name: str) -> str | None:
        values = [value for value in self._given.getlist(name) if value]
        if len(values) > 1:
            raise OAuthError("invalid_request", f"{name} is given more than once.")
        if values and len(values[0]) > LONGEST_PARAMETER:
            raise OAuthError("invalid_request", f"{name} is longer than {LONGEST_PARAMETER} characters.")
        return values[0] if values else None

    def required(self, name: str) -> str:
        if not (value := self.optional(name)):
            raise OAuthError("invalid_request", f"{name} is missing.")
        return value

    def check_resource(self, base_url: str) -> None:
        """Older clients name no resource, and some name the bare address. Both can only mean /mcp."""
        ours = {_canonical(base_url), _canonical(f"{base_url}/mcp")} - {None}
        if any(value and _canonical(value) not in ours for value in self._given.getlist("resource")):
            raise OAuthError("invalid_target", f"This bridge issues tokens only for {base_url}/mcp.")


def _canonical(url: str) -> str | None:
    try:
        return str(AnyHttpUrl(url)).removesuffix("/")
    except ValidationError:
        return None


def reply(body: Mapping[str, object], status: int = 200) -> Response:
    return JSONResponse(body, status, PRIVATE)


def for_programs(endpoint: Endpoint) -> Endpoint:
    """An endpoint whose failures are JSON."""

    @wraps(endpoint)
    async def answer(request: Request) -> Response:
        try:
            return await endpoint(request)
        except OAuthError as error:
            log.info(f"An OAuth request was refused. {error.message}", path=request.scope["path"])
            if error.reason == "invalid_client":
                return JSONResponse(error.as_oauth(), 401, PRIVATE | {"WWW-Authenticate": 'Basic realm="OAuth"'})
            return reply(error.as_oauth(), 400)
        except (StorageError, RateLimited) as error:
            # Not a 400, on which a client throws its tokens away.
            log.warning(f"{error.message} {error.hint}")
            return reply({"error": "temporarily_unavailable", "error_description": error.message}, 503)
        except ClientDisconnect:
            return Response(status_code=400)

    return answer
