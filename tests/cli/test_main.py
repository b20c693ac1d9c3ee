import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from ambient_bridge.cli.main import app
from tests.fixtures.commands import PROGRAM

PREAMBLE = "import sys; from ambient_bridge.cli.main import run"
COMMANDS = [name for name in app if not name.startswith("-")]


def test_help_imports_no_command_and_nothing_heavy():
    script = f"{PREAMBLE}; run(['--help']); print(*sys.modules, file=sys.stderr)"
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert all(name in ran.stdout for name in COMMANDS)
    assert not {"mcp", "pydantic", "structlog", "httpx", "ambient_bridge.cli.serve"} & {*ran.stderr.split()}


def test_a_command_in_process_does_without_the_sdk(cli, demo):
    cli.use(demo)
    script = f"{PREAMBLE}; print(int(run(['if', 'light.shed', 'eq', 'off'])), 'mcp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "0 False\n"


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help_and_a_place_in_the_manual(cli, name):
    ran = cli(name, "--help")
    assert (ran.code, "--env-file" in ran.out) == (0, True)
    assert re.search(rf"`{name}\b", (Path(__file__).parents[2] / "docs/cli.md").read_text())


def test_the_help_of_do_gives_its_exit_codes(cli):
    assert "3 denied" in cli("do", "--help").out


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["tokn"], "Did you mean token?"),
        (["token", "crate"], "Did you mean create?"),
        (["token", "create"], "NAME"),
        (["do", "turn_on", "x", "--dryrun"], "--dryrun"),
        (["do", "unlock", "x", "--yes"], "--yes"),
        (["audit", "list", "--limit", "0"], ">= 1"),
        (["audit", "list", "--since", "whenever"], "not a time"),
        (["token", "list", "--url", "http://127.0.0.1:1"], "--url"),
        (["token", "list", "--trace-id", "a\nb"], "not a trace ID"),
        (["token", "list", "--env-file", "gone.env"], "no settings file at gone.env"),
        (["token", "list", "--env-file", "."], "cannot be read"),
        (["ls"], "HOME_ASSISTANT_URL and HOME_ASSISTANT_TOKEN are not set"),
    ],
)
def test_a_mistake_is_two_lines_or_one_json_object(cli, words, said):
    text, json = cli(*words), cli("-o", "json", *words)
    assert (text.code, text.out, len(text.err.splitlines()), said in text.err) == (2, "", 2, True)
    assert (json.code, json.err, json.json["ok"], said in json.json["message"]) == (2, "", False, True)
    assert json.json.keys() == {"ok", "error", "message", "hint"}


def test_shared_options_go_anywhere(cli):
    Path("b.env").write_text("DATA_DIR=b")
    made = cli("--env-file", "b.env", "token", "-o", "json", "create", "one").json
    assert cli("token", "list", "--output=json", "--env-file=b.env").json["tokens"][0]["id"] == made["id"]
    assert cli("token", "list", "-o", "json").json["tokens"] == []


def test_a_fault_of_our_own_shows_no_traceback(cli, monkeypatch):
    monkeypatch.setattr("ambient_bridge.cli.context.database", lambda: 1 / 0)
    ran = cli("token", "list")
    assert (ran.code, len(ran.err.splitlines())) == (2, 2)


@pytest.mark.parametrize("words", [["audit", "verify"], ["audit", "export", "--format", "csv"], ["--help"]])
def test_a_closed_pipe_is_quiet(words):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as closed:
        ran = subprocess.run([PROGRAM, *words], stdout=closed, stderr=subprocess.PIPE, text=True)
    assert ran.stderr == ""
    assert ran.returncode


def test_bash_completes_commands_and_options(cli):
    Path("completion").write_text(cli("completion", "bash").out)

    def completed(*words):
        script = f"""source completion; COMP_WORDS=(ambient-bridge {" ".join(words)}); COMP_CWORD={len(words)}
            $(complete -p ambient-bridge | sed 's/.*-F //; s/ .*//'); echo "${{COMPREPLY[@]}}" """
        return subprocess.run(["bash", "-c", script], capture_output=True, text=True).stdout.split()

    assert completed("appro") == ["approvals"]
    assert completed("do", "--bri") == ["--brightness-percent"]
    assert completed("token", "create", "--trust") == ["--trust-prompts"]
