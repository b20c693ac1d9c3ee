"""The form of Try a request: what was entered, read against what fits its target, and the words for its fields."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice

from ambient_bridge.approvals.effect_words import state_words, verb
from ambient_bridge.console.plain_words import setting_name
from ambient_bridge.console.typed_values import values_meant
from ambient_bridge.control.analysis.choices import Choices, actions_of
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.actions import MANAGING, NUMERIC_VALUES, Action
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import EVERYDAY, GUARDED, ROUTINES
from ambient_bridge.home.names import fold
from ambient_bridge.home.phrases import capital
from ambient_bridge.policy.table import as_word

_TOOLS = ("ha_control", "ha_control_access", "ha_run_routine")
_FOR_ANY_TARGET = MANAGING | {Action.NOTE}
_MOST_SUGGESTIONS = 500
_LABELS: dict[str, str] = {
    Action.NEXT: "Skip forward",
    Action.PREVIOUS: "Skip back",
    Action.PULSE: "Pulse (on, then off)",
}


@dataclass(slots=True)
class TrialForm:
    action: str
    setting: str
    amount: str
    choices: Choices | None = None
    """None until the target is known."""
    changes: list[str] = field(default_factory=list)
    """A sentence for each entry that did not fit the target, and was set aside."""

    def fit_to(self, choices: Choices) -> None:
        """Take the target's choices. The entries may be left from another target, so a misfit is no error."""
        self.choices, wanted = choices, as_word(self.action)
        if self.setting not in choices.values:
            if self.amount and (self.setting or not choices.values):
                lacking = setting_name(self.setting) if self.setting else "setting"
                self.changes.append(f"“{choices.name}” has no {lacking}, so “{self.amount}” is left out.")
                self.amount = ""
            self.setting = ""
        if wanted in choices.actions or wanted in _FOR_ANY_TARGET:
            self.action = wanted
            return
        self.action = choices.usual_action(with_value=bool(self.amount))
        if wanted:
            self.changes.append(f"“{verb(wanted)}” does not fit “{choices.name}”, so this tries “{verb(self.action)}”.")

    def values(self) -> dict[str, str]:
        """Return the request's values. Raises `InvalidArgument`, in an owner's words."""
        if self.choices and self.amount:
            return values_meant(self.amount, self.setting, self.choices.values)
        if self.action == Action.SET:
            raise InvalidArgument("There is nothing to set it to.", "Fill in “Set to”.")
        return {}

    def action_labels(self) -> dict[str, str]:
        """Return the actions to choose from, each with its words."""
        if self.choices:
            return {action: _label(action) for action in (*self.choices.actions, self.action)}
        actions = sorted({action for tool in _TOOLS for action in actions_of(tool)})
        return {"": "As fits"} | {action: _label(action) for action in actions}

    def setting_labels(self) -> dict[str, str]:
        """Return the settings to choose from, each with its words."""
        names = self.choices.values if self.choices else (*NUMERIC_VALUES, "mode")
        return {name: capital(setting_name(name)) for name in names}

    def suggested_amounts(self) -> list[str]:
        """Return the modes, presets and options that the target has."""
        fitting = self.choices.values if self.choices else {}
        words: dict[str, None] = {}
        for name in [self.setting] if self.setting in fitting else fitting:
            for accepts in fitting[name]:
                words |= dict.fromkeys(map(state_words, accepts.choices))
        return list(words)


def suggested_targets(home: Home) -> list[tuple[str, str]]:
    """Return what to type for each device and room, with a label. That is its name, unless another has it too."""
    ids = (id for kinds in (GUARDED, ROUTINES, EVERYDAY) for kind in sorted(kinds) for id in home.ids("kind", kind))
    rooms = {fold(area.name) for area in home.areas.values()}
    suggestions = []
    for entity in (home.entities[id] for id in sorted(islice(ids, _MOST_SUGGESTIONS))):
        is_unique = len(home.ids("name", fold(entity.name))) == 1 and fold(entity.name) not in rooms
        suggestions.append((entity.name if is_unique else entity.id, _described(entity.id, home)))
    for area in home.areas.values():
        reference = f"area:{area.id}"
        suggestions.append((reference if home.ids("name", fold(area.name)) else area.name, _described(reference, home)))
    return suggestions


def candidate_labels(candidates: Sequence[str], home: Home) -> dict[str, str]:
    """Return, for an error's candidates, what to type for each and its words. An ID tells apart what words cannot."""
    labels = {}
    for candidate in candidates:
        reference = candidate.partition(" (")[0]
        labels[reference] = _described(reference, home)
    uses = Counter(labels.values())
    return {target: label if uses[label] == 1 else f"{label}: {target}" for target, label in labels.items()}


def _described(reference: str, home: Home) -> str:
    noun, _, place_id = reference.partition(":")
    if entity := home.entities.get(reference):
        area = home.areas.get(entity.area_id or "")
        what = entity.domain.removeprefix("input_").replace("_", " ")
        return f"{entity.name} ({what}{f' in {area.name}' if area else ''})"
    if noun == "area" and place_id in home.areas:
        return f"{home.areas[place_id].name} (room)"
    if noun == "floor" and place_id in home.floors:
        return f"{home.floors[place_id].name} (floor)"
    return reference


def _label(action: str) -> str:
    return _LABELS.get(action) or verb(action)
