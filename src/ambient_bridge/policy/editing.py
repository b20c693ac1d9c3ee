"""Add `[[trust]]` rules to the owner's policy file, or renew them, and leave every other byte as it was."""

import os
import re
import shutil
import stat
import tempfile
import textwrap
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import tomlkit
from filelock import FileLock, Timeout

from ambient_bridge.errors import ConfigurationError
from ambient_bridge.home.home import Home
from ambient_bridge.logs import printable
from ambient_bridge.policy.loader import MOST_BYTES, load_policy, parse_policy, require_passing, shipped
from ambient_bridge.policy.renewal import renewed, successors
from ambient_bridge.policy.rules import Rule, RuleType
from ambient_bridge.policy.table import as_word
from ambient_bridge.settings import Settings

_LOCK_WAIT_SECONDS = 10
_COMMENT_WIDTH = 118
_BOM = "\ufeff"
_LINE_END = re.compile(r"\r\n|\r|\n")


def add_trust(
    settings: Settings,
    tables: Sequence[Mapping[str, object]],
    home: Home | None = None,
    comments: Mapping[object, str] | None = None,
) -> Path:
    """Append one `[[trust]]` for each table to the policy in force, and return the path of its file.

    A rule that lapsed when its routine was edited is renewed instead. `comments` are by the name of their rules.
    With no file in force, the packaged policy is first copied to `DATA_DIR/policy.toml`. Nothing is written unless the
    result is valid and passes its tests, which with `home` include those on entities. Raises `ConfigurationError`.
    """
    file = settings.policy_file or settings.default_policy_file
    try:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(settings.data_dir / "policy.lock", timeout=_LOCK_WAIT_SECONDS):
            policy = load_policy(settings.policy_in_force)
            before = (settings.policy_in_force or shipped("everyday")).read_bytes().decode()
            kept, to_add = _renewing(before, policy.of_type(RuleType.TRUST), tables)
            after = _with_rules(kept, to_add, comments or {})
            _require_valid(after, file, home)
            _replace(file.resolve(), after.encode())
    except Timeout:
        raise ConfigurationError(f"Another command is writing to {file}.", "Try again when it has ended.") from None
    except OSError as error:
        raise ConfigurationError(
            f"{file} cannot be written: {error.strerror or error}.",
            "Make the file and its folder writable, or add these lines to the policy yourself:",
            lines=as_sections("trust", tables, comments).splitlines(),
        ) from None
    return file


def as_rules(tables: Sequence[Mapping[str, object]]) -> list[Rule]:
    """Return the trust rules that these tables would be in a policy."""
    return list(parse_policy(as_sections("trust", tables), "the new rules").rules)


def _renewing(
    text: str, old_rules: Sequence[Rule], tables: Sequence[Mapping[str, object]]
) -> tuple[str, Sequence[Mapping[str, object]]]:
    """Return the text with its lapsed rules renewed, and the tables that have still to be added."""
    if not any(rule.definitions for rule in old_rules):
        return text, tables
    new_rules = as_rules(tables)
    changes = successors(old_rules, new_rules)
    body = text.removeprefix(_BOM)
    after = renewed(body, _trust_key(body) or "trust", changes) if changes else None
    if after is None:
        return text, tables
    unplaced = [table for table, rule in zip(tables, new_rules, strict=True) if rule not in changes.values()]
    return text.removesuffix(body) + after, unplaced


def _with_rules(text: str, tables: Sequence[Mapping[str, object]], comments: Mapping[object, str]) -> str:
    bom = _BOM if text.startswith(_BOM) else ""
    text = text.removeprefix(_BOM)
    first_end = _LINE_END.search(text)
    line_end = first_end[0] if first_end else "\n"

    # tomlkit gathers sections of one name that stand apart, so it is given only the keys before the first section.
    head = _before_the_sections(text)
    if key := _trust_key(head):
        document = tomlkit.parse(_LINE_END.sub("\n", head))
        rules = document.item(key)
        assert isinstance(rules, tomlkit.items.Array)
        for table in tables:
            if comment := comments.get(table.get("name")):
                rules.add_line(_as_item(table), comment=printable(comment))
                rules.add_line(indent="")
            else:
                rules.append(_as_item(table))
        return bom + document.as_string().replace("\n", line_end) + text.removeprefix(head)

    gap = "\n" if text.endswith(("\r", "\n")) else "\n\n"
    added = gap + as_sections(_trust_key(text) or "trust", tables, comments) if tables else ""
    return bom + text + added.replace("\n", line_end)


def _before_the_sections(text: str) -> str:
    """Return the text up to the first line that opens a section, and is no part of a list or of a long string."""
    for bracket in re.finditer(r"(?:^|(?<=[\r\n]))[ \t]*\[", text):
        with suppress(tomllib.TOMLDecodeError):
            _trust_key(text[: bracket.start()])
            return text[: bracket.start()]
    return text


def _trust_key(text: str) -> str | None:
    """Return the key of the trust rules as this text spells it."""
    keys = tomllib.loads(_LINE_END.sub("\n", text))
    return next((key for key in keys if as_word(key) == "trust"), None)


def as_sections(key: str, tables: Sequence[Mapping[str, object]], comments: Mapping[object, str] | None = None) -> str:
    """Return the tables as the text of TOML sections that each start with `[[key]]`."""
    sections = []
    for table in tables:
        document = tomlkit.document()
        comment = (comments or {}).get(table.get("name"), "")
        for line in textwrap.wrap(printable(comment), _COMMENT_WIDTH):
            document.add(tomlkit.comment(line))
        for name, value in table.items():
            document[name] = _as_item(value)
        sections.append(f"[[{tomlkit.key(key).as_string()}]]\n{document.as_string()}")
    return "\n".join(sections)


def _as_item(value: object) -> object:
    """Keep a value on one line. A name from the hub may hold characters that would steer a terminal or an editor."""
    if isinstance(value, str):
        return printable(str(value))
    if isinstance(value, Mapping):
        table = tomlkit.inline_table()
        table.update({key: _as_item(inner) for key, inner in value.items()})
        return table
    if isinstance(value, list | tuple):
        return [_as_item(inner) for inner in value]
    return value


def _require_valid(text: str, file: Path, home: Home | None) -> None:
    if len(text.encode()) > MOST_BYTES:
        raise ConfigurationError(
            f"With these rules, {file} would be over {MOST_BYTES // 1024} KiB.", "Remove rules that you no longer need."
        )
    try:
        policy = parse_policy(_LINE_END.sub("\n", text.removeprefix(_BOM)), str(file))
        if home:
            require_passing(policy, home)
    except ConfigurationError as error:
        raise ConfigurationError(f"Nothing was written. With the new rules, {error.message}", error.hint) from None


def _replace(file: Path, content: bytes) -> None:
    """Swap the file in one step, so that a running bridge never reads half of it."""
    old = file.stat() if file.exists() else None
    # Renaming would succeed over a file that its owner has made read-only.
    if old and not (old.st_mode & stat.S_IWUSR and os.access(file, os.W_OK)):
        raise PermissionError("it is read-only")
    descriptor, name = tempfile.mkstemp(prefix=f".{file.name}.", dir=file.parent)
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(descriptor)
        if old:
            shutil.copymode(file, draft)
            if (old.st_uid, old.st_gid) != (draft.stat().st_uid, draft.stat().st_gid):
                shutil.chown(draft, old.st_uid, old.st_gid)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
