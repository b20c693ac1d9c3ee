"""An automation or a script that is made from a blueprint, checked before the owner is asked.

What the client wrote is held to the same rules as any definition. The blueprint's own steps are its author's: they
often have branches for devices and integrations that a home lacks.

Home Assistant gives out a cached blueprint. If its file was edited without a reload, that is not seen here, and the
save ends `unverified`.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from rapidfuzz import fuzz, process

from ambient_bridge.control.editing.validation import validity
from ambient_bridge.control.editing.validation.blueprint_inputs import input_faults
from ambient_bridge.control.editing.validation.definition_faults import Checker, entities_made_by, parsed
from ambient_bridge.control.editing.validation.faults import Fault, FaultType, bounded, refuse_new
from ambient_bridge.control.editing.validation.home_zone import HOME_ZONE, require_presence_only
from ambient_bridge.control.editing.validation.routine_settings import require_settings
from ambient_bridge.control.editing.withholding.parts import texts_in
from ambient_bridge.errors import InvalidArgument, NotFound
from ambient_bridge.home.routines.blueprints import (
    USE_BLUEPRINT,
    Blueprint,
    BlueprintUse,
    as_loaded,
    blueprint_use,
    with_plural_keys,
)
from ambient_bridge.home.routines.model import is_template
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.blueprints import expanded, list_blueprints, substituted
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.edits import Definition
from ambient_bridge.hub.syntax.names import listed
from ambient_bridge.redaction import Json
from ambient_bridge.worker import in_worker

_STEP_KEYS = ("triggers", "conditions", "actions", "sequence", "variables", "trigger_variables")
_TO_DETACH = "To detach it for good, give `use_blueprint: null` beside its own steps."
_WORD = re.compile(r"[\w.]+")


class Edited(NamedTuple):
    """A definition on its way to being saved."""

    submitted: Definition
    """As the client sent it, with its placeholders. Errors tell only of this."""
    real: Definition
    """With the withheld values put back."""
    saved: Sequence[Definition]
    """What it replaces, as the client is shown it: the loaded version, and then the file's."""


def require_no_silent_detaching(submitted: Definition, stored: Definition | None) -> None:
    """Refuse a definition that leaves out the `use_blueprint` of the one that it replaces."""
    use = blueprint_use(stored)
    if use and USE_BLUEPRINT not in submitted:
        raise InvalidArgument(
            f"It is made from the blueprint {use.path}, and this definition would detach it.",
            f"Read it, and send use_blueprint back with the inputs changed. {_TO_DETACH} Nothing was saved.",
        )


async def checked_instance(hub: Hub, checker: Checker, domain: str, edited: Edited) -> list[str]:
    """Raise for what is wrong with a definition that uses a blueprint, and return notes on the faults that may stay."""
    home = checker.home
    submitted = edited.submitted
    saved = edited.saved[-1] if edited.saved else {}
    use = blueprint_use(submitted)
    assert use
    blueprint = await _blueprint_at(hub, home, domain, use.path)
    notes = await in_worker(partial(_input_notes, checker, blueprint, use.inputs, saved))
    _require_home_zone_as_a_zone(home, submitted, use, saved)

    steps = await substituted(hub, domain, use)
    _require_its_own_steps(submitted, steps, saved)
    shown = as_loaded(submitted, steps)
    real = await expanded(hub, domain, edited.real)
    blank = await substituted(hub, domain, BlueprintUse(use.path, dict.fromkeys(use.inputs)))
    notes += await in_worker(partial(_step_notes, checker, edited, shown, blank))
    try:
        validity.require_shape(real, domain)
        require_settings(real, home.whole.info.version)
        await validity.require_valid(hub, real, shown)
    except InvalidArgument as error:
        # The hub may quote the blueprint. Concealing the client's own words would tell it which of them are hidden.
        concealed = replace(home, hidden=home.hidden - _words_in(submitted)).conceal(error.message)
        raise InvalidArgument(f"With these inputs, the blueprint is not valid. {concealed}", error.hint) from None
    return bounded(notes)


async def _blueprint_at(hub: Hub, home: VisibleHome, domain: str, path: str) -> Blueprint:
    blueprints = await list_blueprints(hub, domain)
    if path not in blueprints:
        close = process.extract(path, list(blueprints), scorer=fuzz.WRatio, score_cutoff=60, limit=3)
        raise NotFound(
            f"There is no {domain} blueprint at {path[:200]!r}.",
            "ha_list_blueprints gives the paths. Only the owner can add one. Nothing was saved.",
            candidates=[known for known, _, _ in close],
        )
    why = blueprints[path].why_broken(home)
    if why:
        raise InvalidArgument(f"Home Assistant cannot load the blueprint {path}. {why}", "The owner can repair it.")
    return blueprints[path]


def _input_notes(checker: Checker, blueprint: Blueprint, inputs: Definition, saved: Definition) -> list[str]:
    """Raise for new faults in the inputs, and return notes on the others.

    An input that the client was shown may stay as it is, whatever the blueprint now says of it.
    """
    steps: list[Json] = []
    for value in inputs.values():
        steps += listed(value)
    made = checker.made | entities_made_by(parsed({"sequence": steps}))
    saved_use = blueprint_use(saved)
    saved_inputs = {}
    if saved_use and saved_use.path == blueprint.path:
        saved_inputs = saved_use.inputs
    faults = input_faults(checker.home, blueprint, inputs, made)
    return refuse_new(faults, input_faults(checker.home, blueprint, saved_inputs, made))


def _require_home_zone_as_a_zone(
    home: VisibleHome, submitted: Definition, use: BlueprintUse, saved: Definition
) -> None:
    """Where the home zone is hidden, refuse any use of it that could tell its position.

    It may be an input by itself, unless there is a new template: the blueprint may keep that input in a variable.
    """
    if home.get(HOME_ZONE):
        return
    new_texts = set(texts_in(submitted)).difference(texts_in(saved))
    has_new_template = any(map(is_template, new_texts))
    own = {key: value for key, value in submitted.items() if key != USE_BLUEPRINT}
    inputs = [value for value in use.inputs.values() if has_new_template or listed(value) != [HOME_ZONE]]
    require_presence_only([own, *inputs])


def _require_its_own_steps(submitted: Definition, steps: Definition, saved: Definition) -> None:
    """Refuse a new key beside `use_blueprint` that would replace the blueprint's, and so detach it."""
    of_the_blueprint = with_plural_keys(steps)
    replaced_before = with_plural_keys(saved) if blueprint_use(saved) else {}
    for key in with_plural_keys(submitted):
        if key in _STEP_KEYS and of_the_blueprint.get(key) and key not in replaced_before:
            raise InvalidArgument(
                f"The definition's own {key} would replace the blueprint's.",
                f"Leave {key} out, and change the inputs. {_TO_DETACH} Nothing was saved.",
            )


def _step_notes(checker: Checker, edited: Edited, shown: Definition, blank: Definition) -> list[str]:
    """Raise for new faults in the steps, and return notes on the others. The author's are held to less.

    `blank` is the blueprint with nothing for each input that is given, and so its author's part.
    """
    faults = Counter(fault for fault in checker.faults_in(shown) if fault.name != HOME_ZONE)
    written = _words_in(edited.submitted)
    of_the_client = []
    for fault in faults - Counter(checker.faults_in(blank)):
        # An input may also meet a state that the author wrote, or disable one of the author's steps.
        may_be_the_authors = fault.type is FaultType.VALUE or fault.is_harmless
        if fault.name.lower() in written or not may_be_the_authors:
            of_the_client.append(fault)
    # The author may name what is hidden from this client, and the policy then judges the effect.
    absent = set(replace(checker, home=VisibleHome(checker.home.whole)).faults_in(shown))
    of_the_author = []
    for fault in faults:
        if fault not in of_the_client and fault.type is not FaultType.VALUE and fault in absent:
            of_the_author.append(_of_the_author(fault))
    saved = checker.faults_in_all(edited.saved)
    return refuse_new([*of_the_client, *of_the_author], [*saved, *map(_of_the_author, saved)])


def _words_in(definition: Definition) -> set[str]:
    """Return every text of a definition and every word or ID within one, in lower case."""
    words = set()
    for text in map(str.lower, texts_in(definition)):
        words.add(text)
        words.update(_WORD.findall(text))
    return words


def _of_the_author(fault: Fault) -> Fault:
    """Return a fault as the blueprint's. Only an action that every run would fail on is a reason to refuse."""
    message = fault.message.replace("The definition", "The blueprint", 1)
    hint = "Give the input that chooses it, if there is one. Otherwise only the owner can repair the blueprint."
    is_harmless = not fault.always_runs
    return Fault(fault.type, fault.name, message, is_harmless, hint, fault.candidates)
