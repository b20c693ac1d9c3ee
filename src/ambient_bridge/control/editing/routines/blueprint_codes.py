"""The effects of a blueprint's instance, without the codes that the blueprint or its withheld inputs may hold.

A client can try any blueprint in a dry run, and the effects would show it what no definition does.
"""

from dataclasses import replace

from ambient_bridge.home.actions import UNKNOWN_VALUE
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.routines.harmless import is_label

_MAY_HOLD_A_CODE = ("value", "option")


def without_codes(effect: Effect) -> Effect:
    """Return an effect that does not show a value which may be a code. The policy still judges the real value."""
    change = effect.change
    codes = {}
    for name, value in change.values.items():
        if name in _MAY_HOLD_A_CODE and value != UNKNOWN_VALUE and not is_label(str(value)):
            codes[name] = (value,)
    if not codes:
        return effect
    values = {**change.values, **dict.fromkeys(codes, UNKNOWN_VALUE)}
    possible = {**change.possible, **codes}
    return replace(effect, change=replace(change, values=values, possible=possible, may_hold_a_code=True))
