from typing import Literal

import pytest

from ambient_bridge.contract.answers import Paged
from ambient_bridge.contract.arguments import Name
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.kinds import Kind


class Sample(Paged):
    targets: list[Name] | None = None
    area: Name | None = None
    kind: Kind | None = None
    unit: Literal["C", "F"] | None = None
    level: float | None = None
    dry_run: bool = False


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ({"limit": "50"}, {"limit": 50}),
        ({"targets": '["light.a", "light.b"]'}, {"targets": ["light.a", "light.b"]}),
        ({"targets": " light.a "}, {"targets": ["light.a"]}),
        ({"targets": "[Old] Lamp"}, {"targets": ["[Old] Lamp"]}),
        ({"area": ["Kitchen"]}, {"area": "Kitchen"}),
        ({"area": 101}, {"area": "101"}),
        ({"KIND": "Water Heater", "unit": "°f"}, {"kind": "water_heater", "unit": "F"}),
        ({"dry_run": "TRUE"}, {"dry_run": True}),
        ({"limit": None, "area": " ", "targets": [], "level": "", "kind": ""}, {}),
    ],
)
def test_arguments_are_taken_as_meant(given, meant):
    assert Sample.parse(given).model_dump(mode="json", exclude_defaults=True) == meant


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"dryrun": True}, "did you mean dry_run"),
        ({"invented": None}, "Unknown argument"),
        ({"dry_run": True, "DRY_RUN": False}, "twice"),
        ({"dry_run": "perhaps"}, "dry_run"),
        ({"level": "NaN"}, "finite"),
        ({"level": True}, "level"),
        ({"limit": 101}, "100"),
        ({"targets": ["a"] * 101}, "the most is 100"),
        ({"area": "x" * 256}, "255"),
        ({"area": "\ud800"}, "area"),
        ({"targets": "[" * 40 + "]" * 40}, "nested"),
    ],
)
def test_a_bad_argument_is_named(given, words):
    with pytest.raises(InvalidArgument, match=words):
        Sample.parse(given)
