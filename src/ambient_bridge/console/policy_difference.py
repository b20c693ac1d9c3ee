"""How two texts of the policy file differ, in words and line by line."""

import difflib
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ambient_bridge.approvals.effect_words import name_in, verb
from ambient_bridge.console.rule_words import RuleWords, rule_words
from ambient_bridge.control.policy_edits.comparison import rules_only_in
from ambient_bridge.control.policy_edits.treatment import TREATMENT_OF
from ambient_bridge.errors import ConfigurationError
from ambient_bridge.home.home import Home
from ambient_bridge.home.kind_words import PLURALS
from ambient_bridge.policy.document import as_plain_text
from ambient_bridge.policy.loader import parse_untested
from ambient_bridge.policy.rules import Policy


@dataclass(slots=True)
class Difference:
    """Two texts of the policy file, compared."""

    added: list[RuleWords]
    removed: list[RuleWords]
    settings: list[str]
    """A sentence for each difference that is no rule."""
    diff: list[str]


def difference_of(old_text: str, new_text: str, home: Home, instead: Policy | None = None) -> Difference:
    """Compare two texts, of which the new one is valid. If the old one is not, its rules are those of `instead`."""
    old_text, new_text = as_plain_text(old_text), as_plain_text(new_text)
    old = new = parse_untested(new_text, "")
    try:
        old = parse_untested(old_text, "")
    except ConfigurationError:
        old = instead or new
    diff = difflib.unified_diff(old_text.split("\n"), new_text.split("\n"), n=2, lineterm="")
    return Difference(
        added=[rule_words(rule, home) for rule in rules_only_in(new, old)],
        removed=[rule_words(rule, home) for rule in rules_only_in(old, new)],
        settings=[*_general_changes(old, new, home), *_test_changes(old, new, home)],
        diff=["…" if line.startswith("@@") else line for line in list(diff)[3:]],
    )


def _general_changes(old: Policy, new: Policy, home: Home) -> Iterator[str]:
    if old.max_entities != new.max_entities:
        yield f"One request may change {new.max_entities} devices, and not {old.max_entities}."
    if old.max_writes_per_minute != new.max_writes_per_minute:
        yield f"A client may make {new.max_writes_per_minute} changes a minute, and not {old.max_writes_per_minute}."
    if old.count_lights_off != new.count_lights_off:
        yield f"Turning lights off {'counts' if new.count_lights_off else 'no longer counts'} towards those limits."
    for entity_id in {**old.treat_as, **new.treat_as}:
        if entity_id not in new.treat_as:
            yield f"{name_in(home, entity_id)} no longer counts among the {PLURALS[old.treat_as[entity_id]]}."
        elif new.treat_as[entity_id] != old.treat_as.get(entity_id):
            yield f"{name_in(home, entity_id)} counts among the {PLURALS[new.treat_as[entity_id]]}."


def _test_changes(old: Policy, new: Policy, home: Home) -> Iterator[str]:
    """A test is the owner's safety net, so one that goes, or expects another answer, is spoken of."""
    present = [replace(example, name="") for example in new.examples]
    for example in old.examples:
        if replace(example, name="") in present:
            continue
        thing = PLURALS[example.kind] if example.kind else name_in(home, example.entity or "")
        test = f"The policy's own test of “{verb(example.action)} {thing}”"
        now = [each for each in present if replace(example, name="", expect=each.expect) == each]
        if now:
            was, expects = TREATMENT_OF[example.expect].words, TREATMENT_OF[now[0].expect].words
            yield f"{test} expects “{expects}”, in place of “{was}”."
        else:
            yield f"{test} is taken out."
