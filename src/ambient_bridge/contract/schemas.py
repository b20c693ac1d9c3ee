"""JSON Schemas that every client can take: no `$ref`, no unions, one type a property, `items` on every array."""

from typing import Any

from pydantic import BaseModel

_KEPT = ("type", "description", "enum", "minimum", "maximum", "maxItems", "default")


def input_schema(model: type[BaseModel]) -> dict[str, Any]:
    """Return the schema of a tool's arguments, which allows no others."""
    schema = model.model_json_schema()
    return {"properties": {}} | _flat(schema, schema.get("$defs", {}), True) | {"additionalProperties": False}


def output_schema(model: type[BaseModel]) -> dict[str, Any]:
    """Return the schema of a tool's answer. It requires no field, since empty ones are left out."""
    schema = model.model_json_schema(mode="serialization")
    flat = _flat(schema, schema.get("$defs", {}), False)
    # Any answer may have been cut.
    cut = {"truncated": {"type": "boolean"}, "shortened": {"type": "string"}}
    return flat | {"properties": cut | flat.get("properties", {})}


def _flat(schema: dict[str, Any], definitions: dict[str, Any], required: bool) -> dict[str, Any]:
    """Return a schema with only the keywords that every client takes. `required` keeps `required` and defaults."""
    schema = _inlined(schema, definitions)
    flat = {key: schema[key] for key in _KEPT if schema.get(key) is not None}
    if flat.get("default") in (False, []) or not required:
        flat.pop("default", None)
    if "const" in schema:
        flat["enum"] = [schema["const"]]
    if schema.get("type") == "array":
        flat["items"] = _flat(schema["items"], definitions, required)
    if "properties" in schema:
        flat.pop("description", None)  # a class's docstring is written for programmers
        flat["properties"] = {name: _flat(part, definitions, required) for name, part in schema["properties"].items()}
    if required and "required" in schema:
        flat["required"] = schema["required"]
    return flat


def _inlined(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Return a schema with its `$ref` replaced by the definition, and an optional type by the type itself."""
    own = {key: value for key, value in schema.items() if key not in ("$ref", "anyOf")}
    if "$ref" in schema:
        target = definitions[schema["$ref"].rpartition("/")[2]]
        return {key: value for key, value in target.items() if key != "description"} | own
    if "anyOf" in schema:
        options = [option for option in schema["anyOf"] if option.get("type") != "null"]
        if len(options) != 1:
            raise TypeError(f"A property must have one type, and this has several: {schema}")
        return _inlined(options[0], definitions) | own
    return own
