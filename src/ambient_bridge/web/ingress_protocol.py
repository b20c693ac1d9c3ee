"""Drop a user header that a browser got past the Supervisor. Only the bytes on the wire can tell it from the true one.

The Supervisor removes a browser's `X-Remote-User-Id` only if it is spelt just so. In any other case it is passed on, in
that spelling, and takes the place of the Supervisor's own, so that any member could name an administrator. A browser
cannot change how the Supervisor spells `X-Forwarded-For`. A proxy that puts every name in lower case has no such fault.
"""

from typing import Any

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

_USER = b"X-Remote-User-Id"
_SET_LAST_BY_THE_SUPERVISOR = b"X-Forwarded-For"


class IngressProtocol(H11Protocol):
    """uvicorn gives an application the names of headers in lower case, which is too late."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.conn = _Connection(h11.SERVER)


class _Connection(h11.Connection):
    def next_event(self) -> h11.Event | type[h11.NEED_DATA] | type[h11.PAUSED]:
        event = super().next_event()
        if not isinstance(event, h11.Request):
            return event
        headers = event.headers.raw_items()
        names = {name for name, _ in headers}
        is_misspelt = any(name.lower() == _USER.lower() for name in names - {_USER})
        if not is_misspelt or _SET_LAST_BY_THE_SUPERVISOR not in names:
            return event
        kept = [(name, value) for name, value in headers if name.lower() != _USER.lower()]
        return h11.Request(method=event.method, target=event.target, headers=kept, http_version=event.http_version)
