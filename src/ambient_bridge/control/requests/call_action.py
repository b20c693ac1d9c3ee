"""`ha_call_action`: call a service that the policy names. Every entity in its targets or its data is judged."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import orjson
from pydantic import Field

from ambient_bridge.contract.arguments import Name
from ambient_bridge.control.drafting.service_data import entities_in, require_literal
from ambient_bridge.control.drafting.targets import leaves
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.expand import expand
from ambient_bridge.control.planning.request import Request
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.errors import InvalidArgument, NotFound
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change, Move, ServiceCall
from ambient_bridge.home.devices.table import device_type, device_types
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import ALSO_OTHER
from ambient_bridge.home.routines.goals import routine_change
from ambient_bridge.home.routines.model import Call
from ambient_bridge.home.routines.naming import script_with_key
from ambient_bridge.home.subjects import UntargetedService
from ambient_bridge.home.templates.values import constant
from ambient_bridge.hub.phones import has_service
from ambient_bridge.planner.calls import MergedData, call_with
from ambient_bridge.planner.client_sounds import as_client_sound, is_a_speaker, plays_sound, sound_in, speaks_by_itself
from ambient_bridge.planner.service_kinds import GENERIC, ON_ROUTINES
from ambient_bridge.planner.services import anything_it_does
from ambient_bridge.planner.variables import NO_SOURCES
from ambient_bridge.policy.rules import RuleType
from ambient_bridge.redaction import redact

_ACTIVE_KEYS = ("action", "command", "intent")
_SERVICE = re.compile(r"[a-z0-9_]+\.[a-z0-9_]+")


class CallActionRequest(Request):
    """The arguments of `ha_call_action`."""

    tool: ClassVar[str] = "ha_call_action"

    service: Name = Field(description="domain.service")
    targets: list[Name] | None = None
    data: dict[str, Any] | None = Field(None, description="No targets, templates or codes")

    @property
    def _call(self) -> Call:
        return Call(self.service.lower(), data=self.data or {})

    @property
    def _service_effect(self) -> Effect:
        """Return the effect of calling the service, on no entity."""
        service = self.service.lower()
        return Effect(UntargetedService.of(service), Change(Action.RUN), service=service)

    async def draft(self, context: PlanContext) -> Sequence[Step]:
        """Return the steps of the call. Unless an `allow` names the service, that is one step, which is denied."""
        service = self.service.lower()
        if not _SERVICE.fullmatch(service):
            raise InvalidArgument(
                "The service is not a plain name.", "Give it as domain.service, such as fan.oscillate."
            )
        if not self.targets and "targets" in self.blank_lists:
            raise InvalidArgument("targets holds a blank name.", "Name the entities, or leave targets out.")
        require_literal(self.data or {})
        rules = context.policy.of_type(RuleType.ALLOW)
        if not any(service in (rule.services or ()) and rule.applies_to(context.caller.name) for rule in rules):
            # No rule can grant it, and whether the hub has such a service is not told.
            return [Step(self._service_effect)]
        script = self._script(context)
        if not await has_service(context.hub, service) or (script and script.id in context.home.hidden):
            raise NotFound(
                f"Home Assistant has no service {service}.", "ha_get_permissions lists the services allowed."
            )
        return await self.granted_steps(context)

    async def granted_steps(self, context: PlanContext) -> Sequence[Step]:
        """Return the steps of a call whose service the hub has and an `allow` names: one for each target."""
        script = self._script(context)
        on_data_entities = []
        for entity in entities_in(context.home, self.data or {}):
            on_data_entities.extend(self._effects_on(context, entity))

        if script:
            run = replace(self._service_effect, subject=script, change=routine_change(script, Action.RUN))
            return [await self._step(context, [run, *on_data_entities], is_targeted=False)]
        by_target = list(self._effects_by_target(context))
        if not by_target:
            return [await self._step(context, [self._untargeted_effect(), *on_data_entities], is_targeted=False)]
        return [await self._step(context, [*effects, *on_data_entities], is_targeted=True) for effects in by_target]

    def command_line(self) -> str | None:
        """Return the shell command, or None where it would have to hold a secret."""
        if redact(self.data) != self.data:
            return None
        return super().command_line()

    def _script(self, context: PlanContext) -> Entity | None:
        """Return the script that the service runs, if it is a script's own, such as `script.good_night`."""
        if self._call.domain != "script" or self._call.service in ON_ROUTINES:
            return None
        if self.targets:
            raise InvalidArgument(f"{self.service} takes no targets.")
        return script_with_key(context.home.whole, self._call.name)

    def _with_sounds_marked(self, effects: Sequence[Effect]) -> list[Effect]:
        """Return the effects, with those that have a speaker say or play the client's data marked as doing so."""
        data = MergedData({key: constant(value) for key, value in self._call.data.items()}, False, NO_SOURCES)
        call = call_with(self._call.service, data)
        heard = [effect for effect in effects if is_a_speaker(effect.subject)]
        if not heard and (speaks_by_itself(call) or plays_sound(call)):
            heard = [effects[0]]
        action = sound_in(call.data, call.data.keys()) if heard else None
        if action is None:
            return list(effects)
        marked = []
        for effect in effects:
            # An `allow` that lists the former action beside the service goes on granting it.
            change = replace(as_client_sound(effect.change, action), same_as=frozenset({effect.change.action}))
            marked.append(replace(effect, change=change) if effect in heard else effect)
        return marked

    def _untargeted_effect(self) -> Effect:
        """Return the effect of a call without targets. A notification that can call the hub back always asks."""
        call = self._call
        if call.domain == "notify" and not _is_plain_notification(call):
            return replace(self._service_effect, asks="it holds a button or a command for a phone")
        return self._service_effect

    def _effects_by_target(self, context: PlanContext) -> Iterator[list[Effect]]:
        """Yield the effects on each target, and for a group, on each of its members."""
        domain = self._call.domain
        seen = set()
        for reference in self.targets or ():
            named = context.home.entity(reference, fits=lambda entity: entity.domain == domain)
            members = list(leaves(context.home, named))
            if domain in device_types():
                members = [(entity, path) for entity, path in members if entity.domain == domain]
            if not members:
                raise InvalidArgument(f"{self.service} does not act on {named.id}.")
            for entity, path in members:
                if entity.id not in seen:
                    seen.add(entity.id)
                    via = tuple(group.id for group in path)
                    yield [replace(effect, via=via, within=path) for effect in self._effects_on(context, entity)]

    def _effects_on(self, context: PlanContext, entity: Entity) -> list[Effect]:
        """Return what the call may do to one entity. An unknown service may do anything that the entity can."""
        call = self._call
        info = context.home.whole.info
        changes: Sequence[Change] | None = None
        if call.domain == entity.domain or call.service in GENERIC:
            actions = ON_ROUTINES.get(f"{entity.domain}.{call.name}", ())
            changes = [routine_change(entity, action) for action in actions]
            changes = changes or device_type(entity.domain).interpret(entity, call.name, call.data, info)
        if changes and entity.kind in ALSO_OTHER:
            # The rules on services know it as they do any call on something of `other`: a `run` that no trust covers.
            changes = [Change(Action.RUN, implies=frozenset(change.action for change in changes))]
        if not changes:
            changes = [anything_it_does(entity, context.policy.kind_of(entity), info)]
        return [Effect(entity, change, service=call.service) for change in changes]

    async def _step(self, context: PlanContext, effects: Sequence[Effect], *, is_targeted: bool) -> Step:
        """Return one call's step. The first effect is its own, and the others are what it may do instead or too."""
        own, *others = self._with_sounds_marked(effects)
        subject = own.subject
        call = self._call
        if any(other.subject is subject for other in others):
            own = replace(own, change=replace(own.change, goal=None))  # It is not known which change will show.

        needs_code = False
        if isinstance(subject, Entity) and call.domain == subject.domain:
            needs_code = device_type(subject.domain).needs_code(subject, call.name)
        blocks = call.service == "automation.trigger" or (subject.domain == "script" and not is_targeted)
        sent = ServiceCall(str(call.service), subject.id if is_targeted else None, call.data)
        move = Move(sent, needs_code=needs_code, blocks=blocks)

        entails = []
        for other in others:
            expansion = await expand(context, Step(other))
            entails += [other, *expansion.effects]
        data = orjson.dumps(redact(call.data), option=orjson.OPT_INDENT_2).decode() if call.data else ""
        return Step(own, (move,), entails=tuple(entails), detail=f"{call.service} {data}".strip())


def _is_plain_notification(call: Call) -> bool:
    """Tell whether it has no button to press and no command for the phone, either of which can call the hub back."""
    extra = call.data.get("data") or {}
    if str(call.data.get("message")).strip().startswith("command_") or not isinstance(extra, dict):
        return False
    return not any(word in key for key in extra for word in _ACTIVE_KEYS)
