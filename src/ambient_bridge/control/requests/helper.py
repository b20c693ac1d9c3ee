"""`ha_edit_helper`: create or delete one of the hub's variables."""

from collections.abc import Sequence
from typing import ClassVar, Literal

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

# By type: its domain, the settings that it needs, and those that it may have besides.
_TYPES: dict[str, tuple[str, set[str], set[str]]] = {
    "boolean": ("input_boolean", set(), set()),
    "number": ("input_number", {"min", "max"}, {"unit"}),
    "select": ("input_select", {"options"}, set()),
    "text": ("input_text", set(), {"min", "max"}),
    "datetime": ("input_datetime", set(), set()),
    "button": ("input_button", set(), set()),
    "counter": ("counter", set(), {"min", "max"}),
    "timer": ("timer", set(), set()),
}
_DOMAINS = [domain for domain, _, _ in _TYPES.values()]


class HelperRequest(Request):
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
        """Models know the types by their domains."""
        if isinstance(given, dict) and isinstance(named := given.get("type"), str):
            return given | {"type": named.strip().lower().removeprefix("input_").replace("toggle", "boolean")}
        return given

    async def draft(self, context: PlanContext) -> Sequence[Step]:
        context.hub.require_admin("editing helpers")
        revision = await (self._creating(context) if self.action == "create" else self._deleting(context))
        return [await step_for(context, revision)]

    async def _creating(self, context: PlanContext) -> Revision:
        if not self.type:
            raise InvalidArgument("A new helper needs a type.", f"The types are: {', '.join(_TYPES)}.")
        require_plain("name", self.name)
        home, domain, settings = context.home.whole, _TYPES[self.type][0], self._settings(self.type)
        if domain not in home.info.components:
            raise Unsupported(
                f"This Home Assistant has not loaded {domain}.", "The owner can add it to its configuration."
            )
        if namesakes := context.home.ids("name", fold(self.name)) & context.home.ids("domain", domain):
            raise InvalidArgument(f"{min(namesakes)} already has that name.", "Use it, or choose another name.")
        id = await HELPERS.free_id(context, domain, self.name)
        return Revision(HELPERS, id, before=None, after=helper_item(domain, self.name, settings))

    def _settings(self, type: str) -> dict[str, Json]:
        _, needed, optional = _TYPES[type]
        given: dict[str, Json] = self.model_dump(include={"options", "min", "max", "unit"}, exclude_none=True)
        if lacking := sorted(needed - given.keys(), reverse=True):
            raise InvalidArgument(f"A {type} helper needs {' and '.join(lacking)}.")
        if extra := sorted(given.keys() - needed - optional):
            raise InvalidArgument(f"A {type} helper has no {' or '.join(extra)}.")
        if self.min is not None and self.max is not None and self.min >= self.max:
            raise InvalidArgument("min must be less than max.")
        if self.options and len(set(map(fold, self.options))) < len(self.options):
            raise InvalidArgument("Two of the options are the same.")
        bounds = {key: bound for key, bound in (("min", self.min), ("max", self.max)) if bound is not None}
        if type == "number":
            return given
        if not all(bound.is_integer() and (type != "text" or 0 <= bound <= 255) for bound in bounds.values()):
            raise InvalidArgument("min and max must be whole numbers, and for a text's length, from 0 to 255.")
        return given | {key: int(bound) for key, bound in bounds.items()}

    async def _deleting(self, context: PlanContext) -> Revision:
        domains = [_TYPES[self.type][0]] if self.type else _DOMAINS
        helper = context.home.exactly().entity(self.name, domains=domains)
        if helper.domain not in domains:
            raise InvalidArgument(f"{helper.id} is not a {self.type + ' ' if self.type else ''}helper.")
        id = f"{helper.domain}.{helper.unique_id}"
        stored = await HELPERS.read(context, id) if helper.unique_id else None
        if stored is None:
            raise Unsupported(f"{helper.id} is defined in YAML.", "The owner can take it out of that file.")
        return Revision(HELPERS, id, before=stored, after=None)
