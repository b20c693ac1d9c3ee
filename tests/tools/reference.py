"""The reference part of docs/tools.md, written from the catalogue. What stands above the marker is kept."""

from pathlib import Path

from ambient_bridge.contract.answers import Page
from ambient_bridge.contract.operations import OperationReport
from ambient_bridge.contract.schemas import input_schema
from ambient_bridge.tools.catalogue import all_tools

PAGE = Path(__file__).parents[2] / "docs" / "tools.md"
MARKER = "<!-- scripts/tools-doc writes everything below this line. -->"

# Arguments that the rules at the top of the page explain once.
SHARED = {"place": ("area", "floor"), "window": ("last", "start", "end"), "paging": ("limit", "cursor")}
NOTES_SAID_ONCE = ("ID, name or alias", "Entity ID, name or alias", "Entity ID or name")

# Arguments that would not fit in a line of this length get a line each.
LONGEST_LINE = 110

# What every write tool has. The sentence under the heading names them.
WRITE_ARGUMENTS = ("dry_run", "op_id")
WRITE_FIELDS = tuple(OperationReport.model_fields)


def page():
    head = PAGE.read_text(encoding="utf-8").partition(MARKER)[0]
    parts = [MARKER]
    for writes in (False, True):
        parts.append("## Write tools" if writes else "## Read tools")
        if writes:
            parts.append(
                f"Every write tool also takes {quoted(WRITE_ARGUMENTS, ' and ')}. "
                f"[Its answer](writes.md#the-answer) has the fields {quoted(WRITE_FIELDS)}."
            )
        tools = [tool for tool in all_tools().values() if tool.writes is writes]
        for scope in dict.fromkeys(tool.scope for tool in tools):
            parts.append(f"### With the scope `{scope}`")
            parts += [section(tool) for tool in tools if tool.scope == scope]
    return head + "\n\n".join(parts) + "\n"


def section(tool):
    lines = []
    taken = arguments(tool)
    in_one_line = ", ".join(taken)
    if len(in_one_line) > LONGEST_LINE:
        lines += ["- Arguments:", *(f"  - {one}" for one in taken)]
    elif taken:
        lines.append(f"- Arguments: {in_one_line}")
    if fields := own_fields(tool):
        label = "Answer adds" if tool.writes else "Answer"
        lines.append(f"- {label}: {quoted(fields)}")
    return "\n\n".join(filter(None, [f"#### {tool.name}", tool.description, "\n".join(lines)]))


def arguments(tool):
    schema = input_schema(tool.arguments)
    own, required = dict(schema["properties"]), schema.get("required", ())
    shared = [group for group, names in SHARED.items() if own.keys() >= set(names)]
    for group in shared:
        for name in SHARED[group]:
            del own[name]
    if tool.writes:
        for name in WRITE_ARGUMENTS:
            del own[name]
    listed = [argument(name, part, name in required) for name, part in own.items()]
    return listed + [f"*{group}*" for group in shared]


def argument(name, schema, is_required):
    shown = f"**`{name}`**" if is_required else f"`{name}`"
    details = [takes(schema)]
    if "default" in schema:
        details.append(f"default `{str(schema['default']).lower()}`")
    if schema.get("description") not in NOTES_SAID_ONCE:
        details.append(schema.get("description"))
    said = "; ".join(filter(None, details))
    return f"{shown} ({said})" if said else shown


def takes(schema):
    """Return what an argument takes, or nothing for plain text."""
    if schema["type"] == "array":
        items = takes(schema["items"])
        return f"list of {items}" if items else "list"
    if "enum" in schema:
        return quoted(schema["enum"])
    if schema.get("properties"):
        return f"objects with {quoted(schema['properties'])}"
    if "minimum" in schema and "maximum" in schema:
        return f"{schema['minimum']:g} to {schema['maximum']:g}"
    if schema["type"] == "string":
        return ""
    bounds = [f"{word} {schema[key]:g}" for word, key in (("from", "minimum"), ("to", "maximum")) if key in schema]
    return " ".join([schema["type"], *bounds])


def own_fields(tool):
    """Return the fields of a tool's answer, without those that the page gives once for all writes or all pages."""
    said_once = []
    if tool.writes:
        assert tool.answer.model_fields.keys() >= set(WRITE_FIELDS)
        said_once += WRITE_FIELDS
    if issubclass(tool.answer, Page):
        said_once += Page.model_fields
    return [name for name in tool.answer.model_fields if name not in said_once]


def quoted(names, between=", "):
    return between.join(f"`{name}`" for name in names)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
