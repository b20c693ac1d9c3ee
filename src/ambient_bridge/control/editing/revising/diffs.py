"""Two versions of a definition, side by side as the owner reads them."""

from difflib import unified_diff

from ambient_bridge.approvals.effect_words import legible
from ambient_bridge.control.editing.revising.yaml_text import as_text
from ambient_bridge.redaction import Json


def diff_of(old: Json, new: Json) -> str:
    """Return a unified diff of the two as YAML, with all their unchanged lines."""
    before, after = _lines(old), _lines(new)
    changes = unified_diff(before, after, "saved", "proposed", n=len(before), lineterm="")
    return "\n".join(legible(line) for line in changes if not line.startswith("@@")) or "Nothing that shows differs."


def _lines(definition: Json) -> list[str]:
    if not isinstance(definition, dict):
        return []
    return as_text({key: value for key, value in definition.items() if key != "id"}).rstrip("\n").split("\n")
