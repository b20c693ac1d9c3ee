"""`ha_announce`: speak a message on voice satellites, and on media players through text-to-speech."""

from collections import defaultdict
from collections.abc import Sequence, Set
from dataclasses import replace
from typing import ClassVar

from pydantic import Field

from ambient_bridge.contract.arguments import Name
from ambient_bridge.contract.operations import UNAVAILABLE
from ambient_bridge.control.drafting import speakers
from ambient_bridge.control.drafting.plain_text import require_plain, require_showable
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.making import plan_steps
from ambient_bridge.control.planning.request import Request
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.errors import NotFound, Unsupported
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change, Command
from ambient_bridge.home.devices import assist_satellite, media_player
from ambient_bridge.home.effects import Decision
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.routines.targets import Selected
from ambient_bridge.home.sounds import SPEAKER_DOMAINS

_NO_VOICE = "Home Assistant has no text-to-speech entity, which a media player needs in order to speak."
_ADD_A_VOICE = "The owner can add one, such as Piper. ha_send_notification reaches a phone."


class AnnounceRequest(Request):
    """The arguments of `ha_announce`."""

    tool: ClassVar[str] = "ha_announce"

    message: str = Field(max_length=500)
    targets: list[Name] | None = None
    area: Name | None = None
    floor: Name | None = None

    async def draft(self, context: PlanContext) -> Sequence[Step]:
        """Return a step for each speaker that is named, and for the best speakers of each place."""
        require_plain("message", self._words)
        require_showable("message", self._words)
        speakers.require_no_blank_target(self.blanks, (self.targets, self.area, self.floor))
        home = context.home
        voice = _voice(home.whole)
        within = home.place(self.area, self.floor)
        named, places = speakers.resolve_targets(home, self.targets, within, SPEAKER_DOMAINS, _can_announce)
        steps = self._steps_for_named(named, voice)
        for place in places:
            reached = {step.effect.subject.id for step in steps}
            for step in await self._steps_in_place(context, place, voice):
                if step.effect.subject.id not in reached:
                    steps.append(step)
        return steps

    async def _steps_in_place(self, context: PlanContext, place: Set[str] | None, voice: Entity | None) -> list[Step]:
        present = speakers.speakers_in(context.home, place, SPEAKER_DOMAINS)
        # As in Home Assistant's own broadcast, a telephone is not rung.
        able = [speaker for speaker in present if _can_announce(speaker) and speaker.platform != "voip"]
        if not able:
            where = "in the home" if place is None else "there"
            raise NotFound(f"No speaker {where} can announce.", "ha_send_notification reaches a phone.")
        able = [speaker for speaker in able if voice or _is_satellite(speaker)]
        if not able:
            raise Unsupported(_NO_VOICE, _ADD_A_VOICE)
        chosen = _best_of(context, able) if place is None else _best_in_each_room(context, able)
        return [await self._unless_denied(context, self._step(Selected(speaker), voice)) for speaker in chosen]

    @property
    def _words(self) -> str:
        return " ".join(self.message.split())

    def _steps_for_named(self, named: Sequence[Selected], voice: Entity | None) -> list[Step]:
        """Return a step for each named speaker. A group's member that cannot speak is skipped, if another can."""
        steps = []
        errors = []
        for speaker in named:
            try:
                steps.append(self._step(speaker, voice))
            except Unsupported as error:
                if not speaker.within:
                    raise
                errors.append(error)
                steps.append(Step(speakers.effect_on(speaker, Change(Action.ANNOUNCE)), skip=error.message))
        if errors and len(errors) == len(steps):
            raise errors[0]
        return steps

    def _step(self, speaker: Selected, voice: Entity | None) -> Step:
        entity = speaker.entity
        if not entity.available:
            change = Change(Action.ANNOUNCE, {"message": self._words})
            return Step(speakers.effect_on(speaker, change), futile=UNAVAILABLE)
        if not _can_announce(entity):
            raise Unsupported(f"{entity.id} cannot play an announcement.", "Name another speaker, or a room.")
        command = _announcement(entity, self._words, voice)
        if command is None:
            raise Unsupported(_NO_VOICE, _ADD_A_VOICE)
        return Step(speakers.effect_on(speaker, command.change), command.moves)

    async def _unless_denied(self, context: PlanContext, step: Step) -> Step:
        """Mark the step as swept if the policy denies it, so that it does not hold up the rest of its place.

        A speaker that needs approval is not marked, since nearly all do. The owner is asked about it.
        """
        [planned] = (await plan_steps(context, self, [step])).steps
        return replace(step, swept=planned.decision is Decision.DENY)


def announcement_on(home: Home, speaker: Entity, message: str) -> Command | None:
    """Return the command that has a satellite or a player speak, or None if it cannot."""
    if not _can_announce(speaker):
        return None
    return _announcement(speaker, message, _voice(home))


def _announcement(speaker: Entity, message: str, voice: Entity | None) -> Command | None:
    if _is_satellite(speaker):
        return assist_satellite.announcement(speaker, message)
    if voice:
        return media_player.announcement(speaker, message, voice)
    return None


def _is_satellite(speaker: Entity) -> bool:
    return speaker.domain == "assist_satellite"


def _can_announce(speaker: Entity) -> bool:
    return speaker.supports(assist_satellite.ANNOUNCE if _is_satellite(speaker) else media_player.PLAY_MEDIA)


def _voice(home: Home) -> Entity | None:
    """Return the text-to-speech entity that Home Assistant itself would take: its cloud's, or else the first."""
    engines = [entity for entity in home.entities.values() if entity.domain == "tts" and entity.available]
    for engine in engines:
        if engine.platform == "cloud":
            return engine
    return engines[0] if engines else None


def _best_in_each_room(context: PlanContext, able: Sequence[Entity]) -> list[Entity]:
    rooms: dict[str | None, list[Entity]] = defaultdict(list)
    for speaker in able:
        rooms[speaker.area_id].append(speaker)
    chosen = []
    for room in rooms.values():
        chosen.extend(_best_of(context, room))
    return chosen


def _best_of(context: PlanContext, able: Sequence[Entity]) -> list[Entity]:
    """Return the speakers that are best for an announcement.

    Satellites are made for it, and often are media players too. A television is the last resort.
    """
    return speakers.preferring(
        able,
        lambda speaker: not speakers.is_denied(context, speaker, Action.ANNOUNCE),
        lambda speaker: speaker.available,
        _is_satellite,
        lambda speaker: speaker.device_class != "tv",
    )
