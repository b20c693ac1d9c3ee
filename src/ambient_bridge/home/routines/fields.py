"""The fields that a script declares. Home Assistant only draws a form from them: it checks no value, and it gives a
run no `default`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.model import Routine
from ambient_bridge.redaction import Json, is_secret_key

SET_BY_THE_HUB = frozenset({"this", "context", "repeat", "wait"})
"""The variables that Home Assistant gives to a run by itself."""

_CODE_KEY = re.compile(r"(?:^|_|user|pass)(?:code|pin)s?$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class ScriptField:
    """One entry of a script's `fields`: a variable that it asks its callers for."""

    key: str
    name: str | None = None
    description: str | None = None
    required: bool = False
    default: Json = field(default=None, repr=False)
    selector: str | None = None
    """Its type, such as `number`."""
    settings: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """Those of its selector, as they were written."""

    @property
    def is_secret(self) -> bool:
        """Tell whether it takes a code or a password. A list of choices does not, nor does a remote's plain `key`."""
        if self.selector == "text" and self.settings.get("type") == "password":
            return True
        return is_secret_key(self.key) and self.key != "key" and self.selector in (None, "text", "number", "object")

    @property
    def offers_codes(self) -> bool:
        """Tell whether it is a choice between the codes themselves, and not between their names."""
        return is_secret_key(self.key) and any(re.search(r"\d{4}", option) for option in self.options)

    @property
    def multiple(self) -> bool:
        """Tell whether it takes a list."""
        return _is_on(self.settings.get("multiple"))

    @property
    def takes_other_text(self) -> bool:
        """Tell whether a `select` takes more than its options."""
        return _is_on(self.settings.get("custom_value"))

    @property
    def may_be_negative(self) -> bool:
        """Tell whether a `duration` may be an offset into the past."""
        return _is_on(self.settings.get("allow_negative")) or self.settings.get("mode", "positive") != "positive"

    @property
    def bounds(self) -> tuple[float | None, float | None]:
        """Return the least and the greatest number that it takes."""
        settings = self.settings
        least, most = settings.get("min", settings.get("min_mireds")), settings.get("max", settings.get("max_mireds"))
        return None if least is None else float(least), None if most is None else float(most)

    @property
    def options(self) -> dict[str, str]:
        """Return the label of each value that a `select` offers."""
        found = {}
        for option in _listed(self.settings.get("options")):
            if isinstance(option, dict):
                found[str(option.get("value"))] = str(option.get("label"))
            else:
                found[str(option)] = str(option)
        return found

    @property
    def domains(self) -> list[str]:
        """Return the domains of the entities that it takes, or none if it takes any."""
        return self.filtered_by("domain")

    def filtered_by(self, key: str) -> list[str]:
        """Return the values of a key of its filters, such as `device_class`, or none if it takes any."""
        filters = self._entity_filters()
        if self.selector == "device":
            filters = _listed(self.settings.get("filter")) or [self.settings]
        if not all(each.get(key) for each in filters):
            return []
        return sorted({str(value) for each in filters for value in _listed(each[key])})

    def takes(self, entity: Entity) -> bool:
        """Tell whether its selector would offer this entity."""
        included, excluded = (_listed(self.settings.get(key)) for key in ("include_entities", "exclude_entities"))
        if entity.id in excluded or (included and entity.id not in included):
            return False
        filters = self._entity_filters()
        return not filters or any(_passes(entity, each) for each in filters)

    def _entity_filters(self) -> list[Mapping[str, Any]]:
        if self.selector == "entity":
            # The older spelling has the keys of one filter among the settings themselves.
            return _listed(self.settings.get("filter")) or [self.settings]
        return _listed(self.settings.get("entity")) if self.selector == "target" else []


def fields_of(script: Routine) -> dict[str, ScriptField]:
    """Return a script's fields by their keys, in the order in which they were written."""
    return {key: field_from(key, written) for key, written in _mapping(script.source.get("fields")).items()}


def field_from(key: str, written: object) -> ScriptField:
    """Return the field that a script declares under this key."""
    declared = _mapping(written)
    selector, settings = next(iter(_mapping(declared.get("selector")).items()), (None, None))
    name, description = (declared.get(text) for text in ("name", "description"))
    return ScriptField(
        key,
        None if name is None else str(name),
        None if description is None else str(description),
        _is_on(declared.get("required")),
        declared.get("default"),
        selector,
        _mapping(settings),
    )


def is_code_key(key: str) -> bool:
    """Tell whether a key of a service's data holds the code of a lock or an alarm."""
    return _CODE_KEY.search(key) is not None


def _passes(entity: Entity, wanted: Mapping[str, Any]) -> bool:
    facts = {"domain": entity.domain, "device_class": entity.device_class}
    if entity.platform:
        facts["integration"] = entity.platform
    return all(fact in _listed(wanted[key]) for key, fact in facts.items() if wanted.get(key))


def _is_on(setting: object) -> bool:
    return str(setting).strip().lower() in ("true", "1", "yes", "on", "enable")


def _listed(value: Any) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def _mapping(value: Any) -> dict[str, Any]:
    return {str(key): item for key, item in value.items()} if isinstance(value, dict) else {}
