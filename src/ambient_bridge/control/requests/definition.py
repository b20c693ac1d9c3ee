"""What the requests that carry a routine's definition share."""

import json
from functools import cached_property
from typing import ClassVar

from pydantic import field_validator

from ambient_bridge.contract.answers import MOST_CHARACTERS
from ambient_bridge.control.editing.routines.submissions import Submission, submission_of
from ambient_bridge.control.planning.request import Request
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.hub.edits import Definition
from ambient_bridge.redaction import Json
from ambient_bridge.worker import in_worker


class DefinitionRequest(Request):
    """A request that carries a routine's definition. No secret in that reaches the audit log.

    A subclass declares the field `definition`, as text.
    """

    domain: ClassVar[str]

    @field_validator("definition", mode="before", check_fields=False)
    @classmethod
    def _as_text(cls, given: object) -> object:
        """Take an object as its JSON text. The reading tools give an object, so one may well come back."""
        return json.dumps(given) if isinstance(given, dict) else given

    async def read(self) -> Submission:
        """Read the definition in the worker. From then on, recording the request costs the event loop nothing."""
        return await in_worker(lambda: self._submission)

    async def submitted(self) -> Definition:
        """Return the definition, or raise what is wrong with its text."""
        definition = (await self.read()).definition
        if isinstance(definition, InvalidArgument):
            raise definition
        return definition

    def recorded(self) -> dict[str, Json]:
        """Return the arguments with the secrets in the definition redacted."""
        if not self._text:
            return self.arguments()
        return self.arguments() | {"definition": self._submission.redacted_text}

    def command_line(self) -> str | None:
        """Return the shell command, or None where it would have to hold a secret or would fill most of an answer."""
        if self._text and (len(self._text) > MOST_CHARACTERS // 2 or self._submission.is_altered):
            return None
        return super().command_line()

    @property
    def _text(self) -> str:
        return str(self.arguments().get("definition", ""))

    @cached_property
    def _submission(self) -> Submission:
        return submission_of(self._text, self.domain)
