"""`ha_edit_helper`: create or delete a helper entity, such as an `input_boolean` or a timer."""

from collections.abc import Sequence, Set
from typing import ClassVar, Literal, NamedTuple

from pydantic import Field, model_validator

from ambient_bridge.contract.arguments import Name
from ambient_bridge.control.drafting.plain_text import require_plain
from ambient_bridge.control.editing.helper_entities import HELPERS
from ambient_bridge.control.editing.revising.editable import Revision
from ambient_bridge.control.editing.revising.revisions import step_for
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.request import Request
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.errors import InvalidArgument, Unsupported
from ambient_bridge.home.names import fold
from ambient_bridge.hub.helper_items import helper_item
from ambient_bridge.redaction import Json


class _HelperType(NamedTuple):
    """A type of helper, with the settings that it needs and those that it may have besides."""

    domain: str
    required: Set[str] = frozenset()
    optional: Set[str] = frozenset()


_TYPES = {
    "boolean": _HelperType("input_boolean"),
    "number": _HelperType("input_number", required={"min", "max"}, optional={"unit"}),
    "select": _HelperType("input_select", required={"options"}),
    "text": _HelperType("input_text", optional={"min", "max"}),
    "datetime": _HelperType("input_datetime"),
    "button": _HelperType("input_button"),
    "counter": _HelperType("counter", optional={"min", "max"}),
    "timer": _HelperType("timer"),
}
_DOMAINS = [helper_type.domain for helper_type in _TYPES.values()]


class HelperRequest(Request):
    """The arguments of `ha_edit_helper`."""

    tool: ClassVar[str] = "ha_edit_helper"

    action: Literal["create", "delete"]
    name: Name
    type: Literal["boolean", "number", "select", "text", "datetime", "button", "counter", "timer"] | None = None
    options: list[Name] | None = Field(None, description="For a select")
    min: float | None = Field(None, ge=-1e15, le=1e15)
    max: float | None = Field(None, ge=-1e15, le=1e15)
    unit: Name | None = None

    @model_validator(mode="before")
    @classmethod
    def _type_by_domain(cls, given: object) -> object:
        """Take `input_number` for `number`, and so on, since models know the types by their domains."""
        if isinstance(given, dict) and isinstance(given.get("type"), str):
            return given | {"type": given["type"].strip().lower().removeprefix("input_").replace("toggle", "boolean")}
        return given

    async def draft(self, context: PlanContext) -> Sequence[Step]:
        """Return the one step that creates or deletes the helper."""
        context.hub.require_admin("editing helpers")
        if self.action == "create":
            revision = await self._creating(context)
        else:
            revision = await self._deleting(context)
        return [await step_for(context, revision)]

    async def _creating(self, context: PlanContext) -> Revision:
        if not self.type:
            raise InvalidArgument("A new helper needs a type.", f"The types are: {', '.join(_TYPES)}.")
        require_plain("name", self.name)
        domain = _TYPES[self.type].domain
        settings = self._settings(self.type)
        if domain not in context.home.whole.info.components:
            raise Unsupported(
                f"This Home Assistant has not loaded {domain}.", "The owner can add it to its configuration."
            )
        namesakes = context.home.ids("name", fold(self.name)) & context.home.ids("domain", domain)
        if namesakes:
            raise InvalidArgument(f"{min(namesakes)} already has that name.", "Use it, or choose another name.")
        id = await HELPERS.free_id(context, domain, self.name)
        return Revision(HELPERS, id, before=None, after=helper_item(domain, self.name, settings))

    def _settings(self, type: str) -> dict[str, Json]:
        """Return the settings for a new helper of this type, or raise if they do not suit it."""
        _, required, optional = _TYPES[type]
        given: dict[str, Json] = self.model_dump(include={"options", "min", "max", "unit"}, exclude_none=True)
        lacking = sorted(required - given.keys(), reverse=True)
        if lacking:
            raise InvalidArgument(f"A {type} helper needs {' and '.join(lacking)}.")
        extra = sorted(given.keys() - required - optional)
        if extra:
            raise InvalidArgument(f"A {type} helper has no {' or '.join(extra)}.")
        if self.min is not None and self.max is not None and self.min >= self.max:
            raise InvalidArgument("min must be less than max.")
        if self.options and len(set(map(fold, self.options))) < len(self.options):
            raise InvalidArgument("Two of the options are the same.")
        if type == "number":
            return given
        for key, bound in (("min", self.min), ("max", self.max)):
            if bound is None:
                continue
            if not bound.is_integer() or (type == "text" and not 0 <= bound <= 255):
                raise InvalidArgument("min and max must be whole numbers, and for a text's length, from 0 to 255.")
            given[key] = int(bound)
        return given

    async def _deleting(self, context: PlanContext) -> Revision:
        domains = [_TYPES[self.type].domain] if self.type else _DOMAINS
        helper = context.home.exactly().entity(self.name, domains=domains)
        if helper.domain not in domains:
            raise InvalidArgument(f"{helper.id} is not a {self.type + ' ' if self.type else ''}helper.")
        id = f"{helper.domain}.{helper.unique_id}"
        stored = await HELPERS.read(context, id) if helper.unique_id else None
        if stored is None:
            raise Unsupported(f"{helper.id} is defined in YAML.", "The owner can take it out of that file.")
        return Revision(HELPERS, id, before=stored, after=None)
