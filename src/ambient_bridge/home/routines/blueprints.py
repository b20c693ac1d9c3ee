"""Blueprints, and the automations and scripts that are made from one."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ambient_bridge.home.routines.fields import ScriptField
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.redaction import Json, redact_prose

USE_BLUEPRINT = "use_blueprint"

_MOST_OF_AN_ERROR = 300
_QUOTATION = re.compile(r"[.,]? [Gg]ot ")
_FILE = re.compile(r"\"?/[^\"]*?\.yaml\"?")
_RENAMED = {"trigger": "triggers", "condition": "conditions", "action": "actions"}


@dataclass(frozen=True, slots=True)
class Blueprint:
    """A blueprint as the hub lists it, which is without its steps."""

    domain: str
    path: str
    name: str | None = None
    description: str | None = None
    inputs: Mapping[str, ScriptField] = field(default_factory=dict)
    """Those of its sections too. An input is declared as a script's field is."""
    error: str | None = field(default=None, repr=False)
    """Why the hub cannot load it. This may quote any part of the file."""

    def why_broken(self, home: VisibleHome) -> str | None:
        """Return the hub's error as a caller may read it, without what it quotes of the file, or the file's place."""
        if self.error is None:
            return None
        words = _QUOTATION.split(" ".join(self.error.split()), maxsplit=1)[0]
        return redact_prose(home.conceal(_FILE.sub("its file", words)), _MOST_OF_AN_ERROR)


class BlueprintUse(NamedTuple):
    """What a definition's `use_blueprint` says."""

    path: str
    inputs: dict[str, Json]


def blueprint_use(definition: Mapping[str, Json] | None) -> BlueprintUse | None:
    """Return the blueprint that a definition is made from, with the inputs that it gives."""
    use = (definition or {}).get(USE_BLUEPRINT)
    if not isinstance(use, dict):
        return None
    inputs = use.get("input")
    return BlueprintUse(str(use.get("path")), inputs if isinstance(inputs, dict) else {})


def with_plural_keys(definition: Mapping[str, Json]) -> dict[str, Json]:
    """Return a definition with `triggers`, `conditions` and `actions` in place of their old spellings."""
    return {_RENAMED.get(key, key): value for key, value in definition.items()}


def as_loaded(definition: Mapping[str, Json], substituted: Mapping[str, Json]) -> dict[str, Json]:
    """Return what the hub runs for a definition that uses a blueprint. Its own keys replace the blueprint's."""
    own = {key: value for key, value in definition.items() if key != USE_BLUEPRINT}
    return with_plural_keys(substituted) | with_plural_keys(own)
