"""Every public name of a release still works. When one fails here, add a row to `moved/table.py`."""

import ast
import inspect
import re
import subprocess
import sys
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

import pytest

from ambient_bridge.home.caller import Caller, Scope
from ambient_bridge.moved import table
from tests.released.names import members_of, signature_of

LISTED = [line for file in sorted(Path(__file__).parent.glob("names-*.txt")) for line in file.read_text().splitlines()]
# The search for effects was never documented, and its names went with its code.
OF_THE_OLD_SEARCH = re.compile(
    r"control\.effects(?!\.goals)|hub\.definitions:(MOST_INDEXED|Definitions\.(followers|running_scripts))"
    r"|home\.routines\.(index:Index\.watched|model:Instruction(\(|\.seconds)|walk:Visit(\(|\.certain|\.delay))"
)
PROMISED = [line for line in LISTED if not OF_THE_OLD_SEARCH.match(line)]


def has_member(cls, name):
    own_classes = [base for base in cls.__mro__ if base.__module__.startswith("ambient_bridge")]
    return name in dir(cls) or any(name in members_of(base) for base in own_classes)


def check_parameters(value, listed):
    """A call that gave all the parameters, or only the required ones, by place or by name, still means the same."""
    released = ast.parse(f"def f({listed.replace('=', '=0')}: ...").body[0].args
    functions = [value, value.__init__, value.__new__] if isinstance(value, type) else [value]
    renamed = {old: new for function in functions for old, new in getattr(function, "old_keywords", {}).items()}
    signature = signature_of(value) or inspect.signature(value)

    def now(parameters):
        return [renamed.get(parameter.arg, parameter.arg) for parameter in parameters]

    unnamed, either, named = now(released.posonlyargs), now(released.args), now(released.kwonlyargs)
    bound = signature.bind(*unnamed, *either, **dict.fromkeys(named)).arguments
    assert [bound.get(name) for name in either] == either, "a parameter was renamed or changed places"
    signature.bind(*unnamed, **dict.fromkeys(either + named))
    required = [name for name, default in zip(named, released.kw_defaults, strict=True) if default is None]
    signature.bind(*(unnamed + either)[: len(unnamed + either) - len(released.defaults)], **dict.fromkeys(required))


def check(line):
    place, _, parameters = line.partition("(")
    path, _, dotted = place.partition(":")
    name, _, member = dotted.partition(".")
    value = import_module(f"ambient_bridge.{path}")
    if name:
        value = getattr(value, name)
    if member and not parameters:
        assert has_member(value, member), "the member is gone"
    elif parameters:
        check_parameters(getattr(value, member) if member else value, parameters)


def test_every_released_name_is_there_and_takes_the_same_parameters():
    assert len(PROMISED) > 3000
    broken = []
    for line in PROMISED:
        try:
            check(line)
        except (ImportError, AttributeError, TypeError, AssertionError) as error:
            broken.append(f"{line}: {str(error).splitlines()[0]}")
    assert not broken, "\n".join(broken)


def test_an_old_name_gives_the_very_object_that_the_new_one_does():
    for old, new in (table.MODULES | table.NAMES).items():
        was, now = (resolve_name(f"ambient_bridge.{place}") for place in (old, new))
        # A bound method or a property's text is made anew at each look.
        assert was is now or (was == now and "." in new.partition(":")[2]), old


def test_the_table_holds_only_what_was_released():
    released = {line.partition("(")[0] for line in LISTED}
    assert (table.MODULES | table.NAMES).keys() - released == set()


@pytest.mark.parametrize(
    "code",
    [
        "import ambient_bridge.control.survey; found = ambient_bridge.control.survey.Survey",
        "import ambient_bridge.control.survey as old; found = old.Survey",
        "import ambient_bridge.control; found = ambient_bridge.control.survey.Survey",
        "from ambient_bridge.control import survey; found = survey.Survey",
        "from ambient_bridge.control.survey import Survey as found",
        "from ambient_bridge.control.survey import *; found = Survey",
        "from ambient_bridge.control.pipeline import Survey as found",
    ],
)
def test_an_old_import_works_as_the_first_of_a_process_and_warns_of_nothing(code):
    same = "from ambient_bridge.control.planning import context as new; assert found is new.PlanContext"
    intact = "assert new.__spec__.name == new.__name__ == 'ambient_bridge.control.planning.context'"
    subprocess.run([sys.executable, "-W", "error", "-c", f"{code}; {same}; {intact}"], check=True)


def test_a_name_that_never_was_is_still_an_error():
    with pytest.raises(ModuleNotFoundError):
        import_module("ambient_bridge.control.surveys")
    with pytest.raises(AttributeError, match="no attribute 'Surveys'"):
        resolve_name("ambient_bridge.control.survey:Surveys")


def test_an_old_field_is_read_given_and_replaced_by_its_old_name():
    from ambient_bridge.control.steps import Step

    step = Step(effect=None, keep="before")
    assert step.keep == step.undo_data == "before"
    assert replace(step, keep="after").undo_data == "after"


def test_the_entity_of_an_effect_can_still_be_read_as_one_where_its_subject_is_none():
    from ambient_bridge.home.effects import Effect
    from ambient_bridge.home.subjects import NotifyService

    effect = Effect(entity=NotifyService.of("notify.family"), change=None)
    assert effect.entity is effect.subject
    assert (effect.entity.id, effect.entity.state, effect.entity.attributes) == ("notify.family", "unknown", {})
    assert effect.entity.available
    assert not effect.entity.supports(1)
    with pytest.raises(AttributeError):
        _ = effect.entity.colour


async def test_code_written_for_the_first_release_plans_a_request(hub, start_bridge):
    from ambient_bridge.control.plan import make_plan
    from ambient_bridge.control.request import request_types

    bridge = await start_bridge(hub)
    survey = await bridge.pipeline.survey(Caller("id", "tester", Scope.CONTROL))
    request = request_types()["ha_control_access"].parse({"action": "unlock", "targets": ["lock.front_door"]})
    plan = await make_plan(survey=survey, request=request)
    assert plan.decision == "confirm_required"
    assert inspect.iscoroutinefunction(make_plan)
