"""Follow leads until none is left: first all that the step does itself, then the automations that it may set off."""

import asyncio
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from ambient_bridge.control.effects import triggers
from ambient_bridge.control.effects.calls import aimed, at_everything
from ambient_bridge.control.effects.concerns import Concern, is_protected, is_ruled_against, needs_more_than_allow
from ambient_bridge.control.effects.knock_ons import KnockOns
from ambient_bridge.control.effects.leads import Guess, Lead, Signal, Start, Stray, Touch, Trail, Unseen
from ambient_bridge.control.effects.reading import Reading
from ambient_bridge.control.effects.routines import run_of
from ambient_bridge.control.effects.wrappers import mirrored
from ambient_bridge.home.actions import MANAGING, Action
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.routines.model import By, Name, Routine
from ambient_bridge.home.routines.naming import SCRIPTED_PLATFORMS

MOST_TRIALS_DEEP = 8
_LEADS_AT_A_STRETCH = 500
_DEFINED = ("scene", "script", "automation")
_OPERATES_NOTHING = MANAGING | {Action.NOTE}


class Search:
    def __init__(self, reading: Reading, enough: Callable[[Effect], bool] | None = None) -> None:
        """It ends early at the first effect that is `enough`."""
        self._reading, self._enough = reading, enough
        self._survey, self._home = reading.survey, reading.survey.home.whole
        self._knock_ons = KnockOns(self._home)
        self._run: set[str] = set()
        self._followed: set[tuple[object, ...]] = set()
        self.effects: list[Effect] = []
        self.notes: dict[str, None] = {}
        self.ended_early = False

    async def follow(self, leads: Iterable[Lead]) -> None:
        stack: list[Iterator[Lead]] = [iter(leads)]
        while not self.ended_early:
            lead = next(stack[-1], None) if stack else self._knock_ons.next(self._run)
            if lead is None:
                if not stack:
                    return
                stack.pop()
                continue
            self._reading.leads_left -= 1
            if self._reading.leads_left < 0:
                self.ended_early = True
                return
            if self._reading.leads_left % _LEADS_AT_A_STRETCH == 0:
                await asyncio.sleep(0)
            stack.append(iter(await self._take(lead)))

    async def _take(self, lead: Lead) -> Iterable[Lead]:
        match lead:
            case Touch():
                return await self._touch(lead)
            case Start():
                return await self._start(lead)
            case Guess():
                return await self._guess(lead)
            case Stray(trail, call, device_id):
                meant = await self._survey.definitions.devices_meant_by(device_id)
                target = replace(call.target, names=tuple(Name(By.DEVICE, id) for id in meant))
                return aimed(self._home, trail, replace(call, target=target))
            case Signal(trail, event):
                for index in await self._reading.listening():
                    self._knock_ons.set_off(trail, index, triggers.hearing(index, event))
            case Unseen(trail, why, service):
                if service is None or await self._survey.definitions.has_service(service):
                    self.notes[f"{trail.owner.id} {why}."] = None
                    self._record(lead.effect)
        return ()

    def _record(self, effect: Effect) -> None:
        self.effects.append(effect)
        self.ended_early = self.ended_early or bool(self._enough and self._enough(effect))

    async def _touch(self, touch: Touch) -> list[Lead]:
        entity, action, trail = touch.entity, touch.change.action, touch.trail
        if not touch.incidental or is_ruled_against(self._survey, touch.effect, touch.beside):
            self._record(await self._qualified(touch))
        key = (entity.id, action, str(touch.change.values), touch.service)
        if key in self._followed:
            return []
        self._followed.add(key)
        leads: list[Lead] = [Signal(trail, event) for event in triggers.events_of(touch)]
        if action is not Action.NOTE:
            await self._stir(trail, entity, triggers.states_after(touch))
        if action in _OPERATES_NOTHING:
            return leads
        if action is Action.ENABLE:
            self._knock_ons.enable(entity.id)
        if action is Action.RUN and entity.domain in _DEFINED:
            return [*leads, Start(trail, entity)]
        if await self._survey.definitions.platform_of(entity) in SCRIPTED_PLATFORMS:
            leads.append(Unseen(trail.into(entity), "runs actions of its own, which Home Assistant does not give out"))
        return [*leads, *mirrored(self._home, touch)]

    async def _qualified(self, touch: Touch) -> Effect:
        """Its effect, with why it asks whatever the rules say, and the definition that it rests on."""
        effect, entity, action = touch.effect, touch.entity, touch.change.action
        if entity.domain in _DEFINED and action not in _OPERATES_NOTHING:
            routine = await self._reading.routine(entity)
            if isinstance(routine, Routine):
                effect = replace(effect, basis=effect.basis + routine.fingerprint)
            if action is not Action.RUN and await self._finds(entity.id, [Start(Trail(entity), entity)], is_protected):
                effect = replace(effect, asks=f"{entity.id} touches something guarded, denied or unseen")
        if action is not Action.NOTE and (why := await self._reading.why_deaf()):
            self.notes[f"What this may set off was not checked in full: {why}."] = None
            is_helper = self._survey.policy.kind_of(entity) is Kind.HELPER or entity.domain == "input_button"
            if is_helper and action not in MANAGING:
                effect = replace(effect, asks="it may set off an automation that the bridge cannot read")
        return effect

    async def _stir(self, trail: Trail, entity: Entity, states: frozenset[str] | None) -> None:
        for index in await self._reading.listening():
            if index.listeners:
                self._knock_ons.set_off(trail, index, triggers.watching(self._home, index, entity, states))

    async def _start(self, start: Start) -> Iterable[Lead]:
        entity = start.entity
        if entity.id in self._run:
            return ()
        self._run.add(entity.id)
        routine = start.routine or await self._reading.routine(entity)
        if isinstance(routine, str):
            return [Unseen(start.trail.into(entity), routine)]
        if start.trail.depth and entity.domain == "automation":
            # A run changes its attributes, though not its state.
            await self._stir(start.trail.into(entity), entity, frozenset())
        return run_of(self._home, start.trail, entity, routine)

    async def _guess(self, guess: Guess) -> list[Lead]:
        trail, call = guess.trail, guess.call
        everything = aimed(self._home, trail.unless(True), at_everything(call))
        if await self._finds(id(call), everything, needs_more_than_allow):
            return [Unseen(trail, f"lets a template choose what {call.service} acts on")]
        self.notes[f"{trail.owner.id} lets a template choose what {call.service} acts on. All of it is allowed."] = None
        return []

    async def _finds(self, question: object, leads: Iterable[Lead], concern: Concern) -> bool:
        """Whether these leads come to an effect of concern. A question that leads back to itself adds nothing."""
        on_trial = self._reading.on_trial
        if question in on_trial:
            return False
        if len(on_trial) >= MOST_TRIALS_DEEP:
            return True
        trial = Search(self._reading, lambda effect: concern(self._survey, effect))
        trial._knock_ons.inherit(self._knock_ons)
        on_trial.append(question)
        await trial.follow(leads)
        on_trial.pop()
        return trial.ended_early
