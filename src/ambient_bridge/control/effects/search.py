"""Follow leads until none is left: first all that the step does itself, then the automations that it may set off."""

import asyncio
from collections.abc import Iterable, Iterator, Set
from dataclasses import replace

from ambient_bridge.control.effects import concerns, triggers
from ambient_bridge.control.effects.calls import aimed, at_everything
from ambient_bridge.control.effects.concerns import Concern
from ambient_bridge.control.effects.knock_ons import KnockOns
from ambient_bridge.control.effects.leads import Guess, Lead, Signal, Start, Stir, Stray, Touch, Trail, Unseen
from ambient_bridge.control.effects.reading import Reading
from ambient_bridge.control.effects.routines import run_of
from ambient_bridge.control.effects.wrappers import mirrored
from ambient_bridge.home.actions import MANAGING, Action
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.routines.model import DEFINED, By, Name, Routine
from ambient_bridge.home.routines.naming import SCRIPTED_PLATFORMS

MOST_TRIALS_DEEP = 8
_LEADS_AT_A_STRETCH = 500
_SWITCHES_A_ROUTINE = frozenset({Action.STOP, Action.ENABLE, Action.DISABLE})
_OPERATES_NOTHING = MANAGING | {Action.NOTE}


class Search:
    def __init__(self, reading: Reading, until: Concern | None = None, enabled: Set[str] = frozenset()) -> None:
        """It ends early at the first effect that is of the concern `until`, or when the work allowed is used up."""
        self._reading, self._until = reading, until
        self._context, self._home = reading.context, reading.context.home.whole
        self._knock_ons = KnockOns(self._home, set(enabled))
        self._run: set[str] = set()
        self._followed: set[object] = set()
        self.effects: list[Effect] = []
        self.notes: dict[str, None] = {}
        self.ended_early = False

    @property
    def dormant(self) -> frozenset[str]:
        return self._knock_ons.dormant

    async def follow(self, leads: Iterable[Lead]) -> None:
        stack: list[Iterator[Lead]] = [iter(leads)]
        while not self.ended_early:
            if lead := next(stack[-1], None) if stack else self._knock_ons.next(self._run):
                stack.append(iter(await self._take(lead)))
                self._reading.leads_left -= 1
                self.ended_early |= self._reading.leads_left < 0
                if self._reading.leads_left % _LEADS_AT_A_STRETCH == 0:
                    await asyncio.sleep(0)
            elif stack:
                stack.pop()
            else:
                return

    async def _take(self, lead: Lead) -> Iterable[Lead]:
        match lead:
            case Touch():
                return await self._touch(lead)
            case Start():
                return await self._start(lead)
            case Guess():
                return await self._guess(lead)
            case Stray(trail, call, device_id):
                meant = await self._context.definitions.devices_meant_by(device_id)
                target = replace(call.target, names=tuple(Name(By.DEVICE, id) for id in meant))
                return aimed(self._home, trail, replace(call, target=target))
            case Signal() | Stir():
                for index in await self._reading.listening():
                    self._knock_ons.set_off(lead.trail, index, triggers.fired_by(self._home, index, lead))
                if isinstance(lead, Stir):
                    followers = await self._reading.followers(lead.entity)
                    return [Stir(lead.trail, one) for one in followers if self._is_new(one.id)]
            case Unseen(trail, why, service):
                if service is None or await self._context.definitions.has_service(service):
                    self.notes[f"{trail.owner.id} {why}."] = None
                    self._record(lead.effect)
        return ()

    def _record(self, effect: Effect) -> None:
        self.effects.append(effect)
        self.ended_early |= self._until is not None and self._until(self._context, effect)

    def _is_new(self, key: object) -> bool:
        known = key in self._followed
        self._followed.add(key)
        return not known

    async def _touch(self, touch: Touch) -> list[Lead]:
        entity, action, trail = touch.entity, touch.change.action, touch.trail
        if not touch.incidental or concerns.is_ruled_against(self._context, touch.effect, touch.beside):
            self._record(await self._qualified(touch))
        if not self._is_new((entity.id, action, str(touch.change.values), touch.service)):
            return []
        leads = list(triggers.heard_of(touch))
        if action in _OPERATES_NOTHING:
            return leads
        if action is Action.ENABLE:
            self._knock_ons.enable(entity.id)
        if action is Action.RUN and entity.domain in DEFINED:
            return [*leads, Start(trail, entity)]
        if await self._context.definitions.platform_of(entity) in SCRIPTED_PLATFORMS:
            leads.append(Unseen(trail.into(entity), "runs actions of its own, which Home Assistant does not give out"))
        if self._is_helper(entity) and not trail.depth and self._is_new(Kind.HELPER):
            leads += await self._behind_templates(trail)
        return [*leads, *mirrored(self._home, touch)]

    async def _qualified(self, touch: Touch) -> Effect:
        """Its effect, with why it asks whatever the rules say, and the definition that it rests on."""
        effect, entity, action = touch.effect, touch.entity, touch.change.action
        if entity.domain in DEFINED and action not in _OPERATES_NOTHING:
            if isinstance(routine := await self._reading.routine(entity), Routine):
                effect = replace(effect, basis=effect.basis + routine.fingerprint)
            its_run = [Start(Trail(entity), entity)]
            switches = not _SWITCHES_A_ROUTINE.isdisjoint({action, *touch.change.implies})
            if switches and await self._finds(entity.id, its_run, concerns.is_protected):
                effect = replace(effect, asks=f"{entity.id} touches something guarded, denied or unseen")
        if action is not Action.NOTE and (why := await self._reading.why_deaf()):
            self.notes[f"What this may set off was not checked in full: {why}."] = None
            if self._is_helper(entity) and action not in MANAGING:
                effect = replace(effect, asks="it may set off an automation that the bridge cannot read")
        return effect

    def _is_helper(self, entity: Entity) -> bool:
        return self._context.policy.kind_of(entity) is Kind.HELPER or entity.domain == "input_button"

    async def _start(self, start: Start) -> Iterable[Lead]:
        entity = start.entity
        if entity.id in self._run:
            return ()
        self._run.add(entity.id)
        routine = start.routine or await self._reading.routine(entity)
        if isinstance(routine, str):
            return [Unseen(start.trail.into(entity), routine)]
        return run_of(self._home, start.trail, entity, routine)

    async def _guess(self, guess: Guess) -> list[Lead]:
        trail, call, why = guess.trail, guess.call, guess.why
        everything = aimed(self._home, trail.unless(True), at_everything(call))
        if await self._finds(
            (call.service, str(call.data), call.open_ended), everything, concerns.needs_more_than_allow
        ):
            return [Unseen(trail, why)]
        self.notes[f"{trail.owner.id} {why}. All that it could reach is allowed."] = None
        return []

    async def _behind_templates(self, trail: Trail) -> list[Lead]:
        """Helpers exist to be read, and a template entity may read any of them."""
        why = "is a template that may follow this helper, and an automation on it touches something guarded or denied"
        return [
            Unseen(replace(trail, depth=1).into(entity), why)
            for entity in await self._reading.watched_templates()
            if await self._finds((entity.id,), [Stir(trail, entity)], concerns.lets_in_or_is_denied)
        ]

    async def _finds(self, question: object, leads: Iterable[Lead], concern: Concern) -> bool:
        """Whether these leads come to an effect of concern. A question that leads back to itself adds nothing."""
        on_trial = self._reading.on_trial
        if question in on_trial:
            return False
        if len(on_trial) >= MOST_TRIALS_DEEP:
            return True
        trial = Search(self._reading, concern, self._knock_ons.enabled)
        on_trial.append(question)
        await trial.follow(leads)
        on_trial.pop()
        return trial.ended_early
