"""What Home Assistant renders for a random template is within its abstract value, and what it reads within its reads.

GENERATED_TEMPLATES=FIRST:LAST picks other seeds, each of which is one template.
"""

import os
import pickle
import re
import subprocess
from pathlib import Path
from random import Random

import pytest

from ambient_bridge.home.templates import inspection
from ambient_bridge.home.templates.builtins import vocabulary
from ambient_bridge.home.templates.evaluate import evaluate
from ambient_bridge.home.templates.values import UNKNOWN
from tests.home.templates.grammar import some_template
from tests.home.templates.small_home import ENVIRONMENT, GROUPS, VARIABLES, some_states, some_variables
from tests.home.templates.within import is_within
from tests.realhub import install

SEEDS = range(*map(int, os.environ.get("GENERATED_TEMPLATES", "0:800").split(":")))
RENDERINGS_OF_EACH = 4
ENTITY_ID = re.compile(r"[a-z_]+\.[a-z0-9_]+")

pytestmark = pytest.mark.timeout(180 + len(SEEDS) // 20)


@pytest.fixture(scope="module")
def rendered(_home_assistant):
    cases = []
    for random in map(Random, SEEDS):
        text = some_template(random)
        cases += [(text, some_states(random), some_variables(random)) for _ in range(RENDERINGS_OF_EACH)]
    command = [install.COMMAND[0], "-P", Path(__file__).with_name("rendering.py")]
    asked = pickle.dumps({"groups": GROUPS, "cases": cases})
    done = subprocess.run(command, input=asked, env=install.ENVIRONMENT, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()[-2000:]
    return pickle.loads(done.stdout) | {"cases": cases}


def faults(real, evaluation):
    """Yield each way in which an evaluation denies what really happened."""
    value, reads = evaluation.value, evaluation.reads
    if real["failed"] or real["holds"] is None:
        yield from () if inspection.may_fail(value) else ["may_fail"]
    if inspection.holds(value) not in (None, bool(real["holds"])):
        yield "holds"
    if inspection.is_true(value) not in (None, real["is_true"]):
        yield "is_true"
    if not real["failed"]:
        yield from faults_of_value(real["value"], value)
    entities = [name for name in map(str.lower, real["entities"]) if ENTITY_ID.fullmatch(name)]
    is_covered = not real["everything"] and real["domains"] <= reads.domains and all(map(reads.includes, entities))
    if not is_covered and not reads.everything:
        yield "reads"


def faults_of_value(real, value):
    if not is_within(real, value):
        yield "value"
    bounds = inspection.bounds(value)
    if bounds and isinstance(real, int | float) and not bounds[0] <= real <= bounds[1]:
        yield "bounds"
    texts = inspection.texts(value)
    for name in real if isinstance(real, list | tuple | dict) else [real]:
        is_named = not isinstance(name, str) or name in texts.exact or name.startswith(tuple(texts.stems))
        if not is_named and ENTITY_ID.fullmatch(name):
            yield "texts"


def test_what_home_assistant_renders_and_reads_is_within_the_evaluation(rendered):
    evaluations = {text: evaluate(text, VARIABLES, ENVIRONMENT) for text in {case[0] for case in rendered["cases"]}}
    wrong = {}
    for (text, _, variables), real in zip(rendered["cases"], rendered["results"], strict=True):
        if real and (found := list(faults(real, evaluations[text]))):
            wrong[text] = f"{found}: {text}\n  {real}\n  {evaluations[text]!r:.500}\n  wild={variables.get('wild')!r}"
    assert not wrong, f"{len(wrong)} are wrong:\n" + "\n".join(wrong[text] for text in sorted(wrong, key=len)[:12])

    # The property would also hold if all were unknown, or if every template failed.
    known = [each.value is not UNKNOWN for each in evaluations.values()]
    bounded = [not each.reads.everything for each in evaluations.values()]
    succeeded = [bool(real) and not real["failed"] for real in rendered["results"]]
    shares = [sum(each) / len(each) for each in (known, bounded, succeeded)]
    print("Known, reading less than everything, rendered without an error:", shares)
    assert min(shares) > 0.6


def test_every_name_that_home_assistant_gives_a_template_is_known(rendered):
    names = rendered["names"]
    assert names["globals"] <= vocabulary.GLOBALS
    assert names["filters"] <= vocabulary.FILTERS
    assert names["tests"] <= vocabulary.TESTS
