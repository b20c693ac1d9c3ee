"""Cut a home down to the least that still shows a fault."""

_STEP_LISTS = ("sequence", "actions", "then", "else", "default", "parallel", "turn_on", "turn_off")
_LISTS = (*_STEP_LISTS, "triggers", "conditions", "choose", "while", "if")
_OPTIONAL = ("else", "default", "variables", "trigger_variables", "fields", "data", "mode", "max", "id", "conditions")


async def shrink(home, still_fails):
    """Return a smaller home for which `await still_fails(home)` holds."""
    for part in ("scripts", "automations", "scenes", "groups", "entries"):
        for key in reversed(home[part]):
            smaller = home | {part: _without(home[part], key)}
            if await still_fails(smaller):
                home = smaller
    position = 0
    while position < len(candidates := list(_smaller(home))):
        if await still_fails(candidates[position]):
            home = candidates[position]
        else:
            position += 1
    return home


def _without(mapping, key):
    return {other: value for other, value in mapping.items() if other != key}


def _smaller(value, under=None):
    if isinstance(value, dict) and not _is_bound(value):
        for key, inner in value.items():
            if key in _OPTIONAL and "'bound'" not in str(inner):
                yield _without(value, key)
            for smaller in _smaller(inner, key):
                yield value | {key: smaller}
    elif isinstance(value, list):
        for index, item in enumerate(value):
            for replacement in _replacements(item, under):
                yield [*value[:index], *replacement, *value[index + 1 :]]


def _replacements(item, under):
    if under in _LISTS and not _is_bound(item):
        yield []
    if under in _STEP_LISTS:
        yield from _blocks(item)
    for smaller in _smaller(item):
        yield [smaller]


def _blocks(step):
    for holder in (step, step.get("repeat", {}), *step.get("choose", [])):
        yield from (holder[key] for key in _STEP_LISTS if key in holder)


def _is_bound(item):
    return isinstance(item, dict) and item.get("alias") == "bound"
