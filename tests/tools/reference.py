"""The reference part of docs/tools.md, written from the catalogue. What stands above the marker is kept."""

from pathlib import Path

from ambient_bridge.contract.answers import Page
from ambient_bridge.contract.schemas import input_schema
from ambient_bridge.tools.catalogue import all_tools

PAGE = Path(__file__).parents[2] / "docs" / "tools.md"
MARKER = "<!-- scripts/tools-doc writes everything below this line. -->"

# Arguments that the rules at the top of the page explain once.
SHARED = {
    "place": ("area", "floor"),
    "window": ("last", "start", "end"),
    "paging": ("limit", "cursor"),
    "write": ("dry_run", "op_id"),
}


def page():
    head = PAGE.read_text(encoding="utf-8").partition(MARKER)[0]
    tools = all_tools().values()
    parts = [MARKER]
    for heading, writes in (("Read tools", False), ("Write tools", True)):
        chosen = [tool for tool in tools if tool.writes is writes]
        rows = [(f"[`{tool.name}`](#{tool.name})", tool.title, f"`{tool.scope}`") for tool in chosen]
        parts += [f"## {heading}", table(("Tool", "For", "Scope"), rows), *map(section, chosen)]
    return head + "\n\n".join(parts) + "\n"


def section(tool):
    schema = input_schema(tool.arguments)
    own, required = dict(schema["properties"]), schema.get("required", ())
    shared = [group for group, names in SHARED.items() if own.keys() >= set(names)]
    for name in (name for group in shared for name in SHARED[group]):
        del own[name]
    rows = [
        (f"`{name}`" + " (required)" * (name in required), takes(part), part.get("description", ""))
        for name, part in own.items()
    ]
    paged = issubclass(tool.answer, Page)
    fields = [name for name in tool.answer.model_fields if not (paged and name in Page.model_fields)]
    parts = [
        f"### {tool.name}",
        tool.description,
        table(("Argument", "Takes", "Note"), rows) if rows else "",
        f"Shared arguments: {', '.join(shared)}." if shared else "",
        f"Answer: {quoted(fields)}.",
    ]
    return "\n\n".join(filter(None, parts))


def takes(schema):
    if schema["type"] == "array":
        return f"list of {takes(schema['items'])}"
    words = quoted(schema["enum"]) if "enum" in schema else schema["type"]
    if schema.get("properties"):
        words += f" with {quoted(schema['properties'])}"
    bounds = [f"{word} {schema[key]:g}" for word, key in (("from", "minimum"), ("to", "maximum")) if key in schema]
    default = f"; default `{str(schema['default']).lower()}`" if "default" in schema else ""
    return " ".join([words, *bounds]) + default


def quoted(names):
    return ", ".join(f"`{name}`" for name in names)


def table(headings, rows):
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in (headings, *rows)]
    return "\n".join([lines[0], "|---" * len(headings) + "|", *lines[1:]])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
