"""From a policy file to a `Policy` that is valid and passes every test that needs no hub."""

import hashlib
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

from ambient_bridge.errors import ConfigurationError
from ambient_bridge.home.home import Home
from ambient_bridge.policy.binding import bind
from ambient_bridge.policy.document import as_plain_text
from ambient_bridge.policy.examples import failures
from ambient_bridge.policy.grammar import GENERAL_KEYS, read_example, read_rule, read_treat_as
from ambient_bridge.policy.other_kinds import with_other_kinds
from ambient_bridge.policy.rules import Policy, RuleType
from ambient_bridge.policy.table import Table, as_word, quoted

MOST_BYTES = 256 * 1024
_KEYS = (*GENERAL_KEYS, "treat_as", *RuleType, "test")
_PASTED = {
    ("```",): "Remove the ``` lines that came with the pasted text.",
    ("“", "”", "‘"): 'Text goes in straight quotes ("), not curly ones.',
    ("\u00a0",): "The file has no-break spaces, as in text copied from a web page: retype the spaces there.",
}
_MISTYPED = {
    r"=\s*\d+[,' \u00a0\u202f]\d": "A number has no comma or space in it: write 1000 or 16.5.",
    r'^\s*\w+\s*=\s*"[^"]*"\s*,': 'Several values go in brackets, as in ["one", "two"].',
}
_PACKAGE = Path(__file__).parents[1]


def shipped(name: str) -> Path:
    """Return the path of a policy that comes with the bridge, such as `everyday`.

    A wheel carries the repository's `policies/` inside the package.
    """
    packaged = _PACKAGE / "policies"
    return (packaged if packaged.is_dir() else _PACKAGE.parents[1] / "policies") / f"{name}.toml"


def load_policy(path: Path | None) -> Policy:
    """Return the policy in a file or, with no path, the packaged everyday policy. Raises `ConfigurationError`."""
    if path is None:
        return parse_policy(read_policy(shipped("everyday")), "the packaged everyday.toml")
    return parse_policy(read_policy(path), str(path))


def read_policy(path: Path) -> str:
    """Return the file's text with no byte order mark, and with plain line ends."""
    return as_plain_text(read_as_saved(path))


def read_as_saved(path: Path) -> str:
    """Return the file's text exactly. Raises `ConfigurationError` if it cannot be read."""
    file = Table(str(path), {})
    try:
        if not path.is_file():
            file.fail("there is no such policy file", "Check the path, or write one with `ambient-bridge policy init`.")
        if path.stat().st_size > MOST_BYTES:
            file.fail(f"a policy may be at most {MOST_BYTES // 1024} KiB", "Name labels or areas, not long lists.")
        return path.read_bytes().decode()
    except UnicodeError:
        file.fail("it is not UTF-8 text", "Save it as UTF-8.")
    except OSError as error:
        file.fail(f"it cannot be read ({error.strerror})", "Let the bridge's user read it.")


def parse_policy(text: str, source: str) -> Policy:
    """Return the policy, if it is valid and passes its tests on kinds. Raises `ConfigurationError`."""
    policy = parse_untested(text, source)
    require_passing(policy, Home())
    return policy


def parse_untested(text: str, source: str) -> Policy:
    """Return the policy, if it is valid, whatever its tests would say."""
    file = _parse_toml(text, source).having(_KEYS)
    if file.count("version", 1) != 1:
        file.fail("this bridge reads only version = 1", "Upgrade ambient-bridge, or correct the version.")
    kinds = file.items.get("treat_as", {})
    if not isinstance(kinds, dict):
        file.fail("treat_as must be one table", "Write [treat_as], with single brackets.")
    treat_as = list(read_treat_as(Table(f"{source}, [treat_as]", kinds)))
    defaults = Policy()
    rules = []
    for type in RuleType:
        for name, table in _sections(file, type):
            rules.append(with_other_kinds(read_rule(type, name, table)))
    return Policy(
        rules=tuple(rules),
        treat_as={entry.entity_id: entry.kind for entry in treat_as},
        optional_treat_as={entry.entity_id for entry in treat_as if entry.optional},
        examples=tuple(read_example(name, table) for name, table in _sections(file, "test")),
        max_entities=file.count("max_entities", defaults.max_entities),
        max_writes_per_minute=file.count("max_writes_per_minute", defaults.max_writes_per_minute),
        count_lights_off=file.flag("count_lights_off", defaults.count_lights_off),
        digest=hashlib.sha256(text.encode()).hexdigest(),
        source=source,
    )


def require_passing(policy: Policy, home: Home) -> None:
    """Raise `ConfigurationError` for a failing test. A file never goes bad just because a trust in it has expired."""
    for failure in failures(bind(policy, home), home):
        if not failure.through_expiry:
            Table(policy.source, {}).fail(str(failure), "Correct the rules or the test.")


def _parse_toml(text: str, source: str) -> Table:
    try:
        file = Table(source, tomllib.loads(text))
    except (ValueError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise ConfigurationError(
            f"{source}: it is not valid TOML: {cause}.", _hint_on_bad_toml(text, str(cause))
        ) from None
    if not file.items:
        file.fail("it is empty", "A policy that allows nothing is the one line: version = 1")
    return file


def _hint_on_bad_toml(text: str, cause: str) -> str:
    """Return advice on the likeliest mistake. `cause` is the parser's message, which names a line or the end."""
    lines = text.split("\n")
    place = re.search(r"at line (\d+)", cause)
    line = lines[int(place[1]) - 1] if place else lines[-1]
    for pattern, hint in _MISTYPED.items():
        if re.search(pattern, line):
            return hint
    for marks, hint in _PASTED.items():
        if any(mark in text for mark in marks):
            return hint
    return "Check the quotes and brackets there."


def _sections(file: Table, key: str) -> Iterator[tuple[str, Table]]:
    """Yield each `[[key]]` table, after the name that it goes by if it gives none, such as `deny 2`."""
    sections = file.items.get(key, [])
    if not isinstance(sections, list) or not all(isinstance(section, dict) for section in sections):
        file.fail(f"{key} must be a list of tables", f"Start each one with [[{key}]], in double brackets.")
    for number, section in enumerate(sections, 1):
        names = [value for given, value in section.items() if as_word(given) == "name"]
        label = f"number {number}"
        if names and isinstance(names[0], str) and names[0].strip():
            label = quoted(names[0])
        yield f"{key} {number}", Table(f"{file.where}, [[{key}]] {label}", section)
