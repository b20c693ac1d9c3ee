"""Every home has `zone.home`, so a definition may name it even where it is hidden. Its position stays hidden."""

import re
from collections.abc import Mapping

from ambient_bridge.errors import InvalidArgument
from ambient_bridge.redaction import Json

HOME_ZONE = "zone.home"

_NAMED = re.compile(r"\bzone\.home\b", re.IGNORECASE)
_STATE_READ = re.compile(r"""\b(?:states|is_state)\(\s*['"]zone\.home['"]|\bstates\.zone\.home\.state\b""")
_PROSE = ("alias", "description", "note")


def require_presence_only(value: Json) -> None:
    """Refuse any use of the home zone but as a place to be in, or for its state, which counts the people there."""
    if isinstance(value, list):
        for item in value:
            require_presence_only(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            is_presence = key == "zone" or (key == "entity_id" and _compares_the_state(value))
            if key not in _PROSE and not (is_presence and "{" not in str(item)):
                require_presence_only(item)
    elif isinstance(value, str) and _NAMED.search(_STATE_READ.sub("", value)):
        raise InvalidArgument(
            f"The definition may name {HOME_ZONE} only as a zone, or for its state.",
            "Use a zone, state or numeric_state trigger or condition, with no attribute. Nothing was saved.",
        )


def _compares_the_state(raw: Mapping[str, Json]) -> bool:
    kind = raw.get("trigger", raw.get("platform", raw.get("condition")))
    return kind in ("state", "numeric_state") and raw.keys().isdisjoint({"attribute", "value_template"})
