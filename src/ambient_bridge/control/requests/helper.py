"""`ha_edit_helper`: create or delete one of the hub's variables."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import ClassVar, Literal

from anyascii import anyascii
from pydantic import Field, model_validator

from ambient_bridge.contract.arguments import Name
from ambient_bridge.control.drafting.plain_text import require_plain
from ambient_bridge.control.editing.protection import reason_to_ask
from ambient_bridge.control.editing.waiting import until
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.request import Request
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.errors import InvalidArgument, Unsupported
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change, Move
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.names import fold
from ambient_bridge.hub import edits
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
        return [await (self._creating(context) if self.action == "create" else self._deleting(context))]

    async def _creating(self, context: PlanContext) -> Step:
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
        before = set(home.ids("domain", domain))

        def created() -> str | None:
            return min((home.ids("domain", domain) - before) & home.ids("name", fold(self.name)), default=None)

        async def is_there() -> bool:
            return created() is not None

        # A routine may already name the ID that it will get.
        slug = re.sub(r"[^a-z0-9]+", "_", anyascii(self.name).lower()).strip("_")
        likely = Entity(f"{domain}.{slug}", name=self.name, kind=Kind.HELPER)
        asks = await reason_to_ask(context, likely)
        effect = Effect(replace(likely, id=f"{domain}.(new)"), Change(Action.CREATE), asks=asks)
        move = Move(edits.create_helper(domain, self.name, settings))
        return Step(effect, (move,), check=partial(until, home, domain, is_there), created=created)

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

    async def _deleting(self, context: PlanContext) -> Step:
        domains = [_TYPES[self.type][0]] if self.type else _DOMAINS
        helper, home = context.home.exactly().entity(self.name, domains=domains), context.home.whole
        if helper.domain not in domains:
            raise InvalidArgument(f"{helper.id} is not a {self.type + ' ' if self.type else ''}helper.")
        if not helper.unique_id or helper.attributes.get("editable") is False:
            raise Unsupported(f"{helper.id} is defined in YAML.", "The owner can take it out of that file.")

        async def is_gone() -> bool:
            return helper.id not in home.entities

        effect = Effect(helper, Change(Action.DELETE), asks=await reason_to_ask(context, helper))
        return Step(effect, (Move(edits.delete_helper(helper)),), check=partial(until, home, helper.domain, is_gone))
