"""From names, groups and places to one step for each device. Exactly these devices are sent to, never a group."""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace

from ambient_bridge.contract.operations import UNAVAILABLE
from ambient_bridge.control.drafting.exclusions import excluded_by
from ambient_bridge.control.drafting.routine_steps import routine_step
from ambient_bridge.control.drafting.target_names import TargetNames
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.errors import Ambiguous, InvalidArgument, NotFound, Unsupported
from ambient_bridge.home.actions import Action, Values
from ambient_bridge.home.changes import Change
from ambient_bridge.home.devices.table import device_type
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import EVERYDAY, GUARDED, ROUTINES, Kind
from ambient_bridge.home.naming.places import is_in_plain_sight
from ambient_bridge.home.naming.resolution import NameRule, Resolution
from ambient_bridge.home.routines.model import DEFINED
from ambient_bridge.home.routines.naming import same_switch
from ambient_bridge.home.routines.targets import Selected, members_of
from ambient_bridge.home.visible import VisibleHome

# A group toggles as one thing, by its own state.
_TOGGLED = {"on": Action.TURN_OFF, "off": Action.TURN_ON, "open": Action.CLOSE, "closed": Action.OPEN}


def tool_for(kind: Kind) -> str | None:
    """Return the name of the tool that controls this kind, or None if none of the three does."""
    if kind in EVERYDAY:
        return "ha_control"
    if kind in GUARDED:
        return "ha_control_access"
    if kind in ROUTINES:
        return "ha_run_routine"
    return None


def require_in_place(entity: Entity, within: Set[str] | None) -> None:
    """Raise if a target was given together with a place, and is not in it."""
    if within is not None and entity.id not in within:
        raise NotFound(
            f"{entity.id} is not in that place.", "Give targets or a place. With both, the place only narrows."
        )


def leaves(home: VisibleHome, entity: Entity) -> Iterator[tuple[Entity, tuple[Entity, ...]]]:
    """Yield what a group holds at any depth, each with the groups that lead to it. Anything else yields itself."""
    return members_of(home.whole, Selected(entity), home.hidden)


@dataclass(frozen=True, slots=True)
class TargetResolver:
    """Turns a request's targets into steps, for one action with its values and the kinds that one tool acts on."""

    home: VisibleHome
    kinds: Set[Kind]
    action: Action
    values: Values

    def by_name(self, targets: Sequence[str], within: Set[str] | None, kind: Kind | None = None) -> list[Step]:
        """Return the steps for these names. One such as `kitchen lights` reaches its devices as the place would.

        `within` are the IDs of what is in the request's area or floor, if it gives one.
        """
        return self.steps_for(self.resolve(targets, within, kind), within, kind)

    def resolve(self, targets: Sequence[str], within: Set[str] | None, kind: Kind | None) -> list[Resolution]:
        """Return what each name means, and keep that for the answer's notes."""
        resolutions = [self._choose(reference, within, kind) for reference in targets]
        for resolution in resolutions:
            self.home.record(resolution)
        return resolutions

    def steps_for(self, resolutions: Sequence[Resolution], within: Set[str] | None, kind: Kind | None) -> list[Step]:
        """Return the steps for what `resolve` found. The guarded devices of a place are left to `securing`."""
        steps: dict[str, Step] = {}
        for resolution in resolutions:
            if resolution.rule is NameRule.PLACE:
                everyday = {entity.id for entity in resolution.entities if self.home.kind_of(entity) in EVERYDAY}
                for step in self.by_place(everyday):
                    steps.setdefault(step.effect.subject.id, step)
                continue
            for member, path in leaves(self.home, self._checked(resolution.entities[0], within, kind)):
                if not path:
                    steps[member.id] = self._named_step(member)
                elif kind in (None, self.home.kind_of(member)):
                    steps.setdefault(member.id, self._member_step(member, path))
        return list(steps.values())

    def by_place(self, ids: Set[str]) -> Iterator[Step]:
        """Yield a step for each of a place's entities that is in plain sight and takes the action.

        A guarded device gets a step too, so that the answer can say that it was left out.
        """
        present = self.in_plain_sight(ids)
        peers: dict[str, list[Entity]] = defaultdict(list)
        for entity in filter(self._fits, present):
            peers[entity.domain].append(entity)
        for entity in present:
            if self.home.kind_of(entity) in GUARDED or self._fits(entity):
                yield self._swept_step(entity, peers[entity.domain])

    def in_plain_sight(self, ids: Set[str]) -> list[Entity]:
        """Return those of these entities that a request to their place looks at."""
        return list(filter(is_in_plain_sight, self.home.among(ids)))

    def takes_action(self, entity: Entity) -> bool:
        """Tell whether the entity says that it takes the action, whatever its kind."""
        return self.action in device_type(entity.domain).offers(entity, self.home.whole.info).actions

    def means_one_device(self, reference: str, kind: Kind) -> bool:
        """Tell whether a name means one device of this kind, which could do what is asked."""
        try:
            entity, *others = self._choose(reference, None, kind).entities
        except (NotFound, Ambiguous):
            return False
        return not (others or entity.is_group) and self.home.kind_of(entity) is kind and self._could_obey(entity)

    def excluded(self, references: Sequence[str], among: Set[str]) -> set[str]:
        """Return the IDs that these names in `exclude` spare, where `among` are those that the request reaches.

        A name that matches nothing is an error, since ignoring it would widen the write.
        """
        ids: set[str] = set()
        for reference in references:
            for entity in excluded_by(self.home, reference, among):
                for member, _ in leaves(self.home, entity):
                    ids.add(member.id)
                    # A switch and the light that shows it are one device.
                    ids.update(same_switch(self.home.whole, member.id))
        return ids

    def _choose(self, reference: str, within: Set[str] | None, kind: Kind | None) -> Resolution:
        def fits(entity: Entity) -> bool:
            for member, _ in leaves(self.home, entity):
                if kind in (None, self.home.kind_of(member)) and self._could_obey(member):
                    return True
            return False

        return TargetNames(self.home, self.kinds, self.action, within, kind, fits).choose(reference)

    def _could_obey(self, entity: Entity) -> bool:
        """Tell whether it takes the action and has the values, be they in its range or not."""
        if not self.takes_action(entity):
            return False
        try:
            if self.values:
                self._step(entity, self.action, ())
        except Unsupported:
            return False
        except InvalidArgument:
            return True
        return True

    def _checked(self, entity: Entity, within: Set[str] | None, kind: Kind | None) -> Entity:
        """Return a named entity, or raise if it is outside the request's place or kind, or is a guarded group."""
        require_in_place(entity, within)
        if kind and not entity.is_group and self.home.kind_of(entity) is not kind:
            raise InvalidArgument(f"{entity.id} is of kind {self.home.kind_of(entity)}, not {kind}.", "Leave out kind.")
        if entity.is_group and self.home.treat_as.get(entity.id) in GUARDED - self.kinds:
            raise self._wrong_tool(entity)
        return entity

    def _fits(self, entity: Entity) -> bool:
        return self.home.kind_of(entity) in self.kinds and self.takes_action(entity)

    def _named_step(self, entity: Entity) -> Step:
        """Return the step for an entity that the caller named. What it cannot do is an error."""
        if self.home.kind_of(entity) not in self.kinds and (entity.available or entity.platform != "group"):
            raise self._wrong_tool(entity)
        try:
            return self._step(entity, self.action, ())
        except (Unsupported, InvalidArgument):
            # What it supports went missing with the device.
            if entity.available:
                raise
            action = Action.TURN_ON if self.action is Action.TOGGLE else self.action
            return Step(Effect(entity, Change(action)), futile=UNAVAILABLE)

    def _swept_step(self, entity: Entity, peers: Sequence[Entity]) -> Step:
        """Return the step for an entity of a place, where `peers` are those of its domain that the place reaches."""
        step = self._member_step(entity, (), swept=True)
        why = device_type(entity.domain).left_alone(entity, self.action, self.values, peers)
        if why:
            return replace(step, futile=why)
        return step

    def _member_step(self, entity: Entity, path: tuple[Entity, ...], swept: bool = False) -> Step:
        """Return the step for an entity that a group or a place led to. What it cannot do is skipped."""
        action = self.action
        if path and action is Action.TOGGLE:
            action = _TOGGLED.get(path[0].state, action)
        try:
            if self.home.kind_of(entity) not in self.kinds:
                raise self._wrong_tool(entity)
            return self._step(entity, action, path, swept)
        except (Unsupported, InvalidArgument) as error:
            effect = Effect(entity, Change(action), tuple(group.id for group in path), path)
            return Step(effect, swept=swept, skip=error.message)

    def _step(self, entity: Entity, action: Action, path: tuple[Entity, ...], swept: bool = False) -> Step:
        via = tuple(group.id for group in path)
        info = self.home.whole.info
        if entity.domain in DEFINED:
            if self.values:
                raise InvalidArgument(f"{entity.id} takes no values.")
            step = routine_step(entity, action, info)
            return replace(step, effect=replace(step.effect, via=via, within=path), swept=swept)
        command = device_type(entity.domain).command(entity, action, self.values, info)
        return Step(Effect(entity, command.change, via, path), command.moves, swept)

    def _wrong_tool(self, entity: Entity) -> InvalidArgument | Unsupported:
        kind = self.home.kind_of(entity)
        tool = tool_for(kind)
        if tool:
            return InvalidArgument(f"{entity.id} is of kind {kind}, which only {tool} acts on.", f"Use {tool}.")
        return Unsupported(f"{entity.id} is of kind {kind}, which cannot be controlled.")
