"""docs/python.md, held against the code and the real hub."""

import os
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

PAGE = (Path(__file__).parents[1] / "docs/python.md").read_text(encoding="utf-8")
(EXAMPLE,) = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
DECLARED = {
    (f"ambient_bridge.{module}", name)
    for module, names in re.findall(r"^\| `([\w.]+)` \| (.*?) \|", PAGE, re.MULTILINE)
    for name in re.findall(r"`(\w+)`", names)
}


def test_the_example_prints_what_its_comments_say_and_turns_on_one_light(hub):
    settings = {"HOME_ASSISTANT_URL": hub.url, "HOME_ASSISTANT_TOKEN": hub.admin_token, "READ_ONLY": "false"}
    command = [sys.executable, "-W", "error", "-c", EXAMPLE]
    ran = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stderr
    assert ran.stdout.splitlines() == re.findall(r"print\(.*  # (.*)", EXAMPLE)
    assert [(call["domain"], call["service"]) for call in hub.calls()] == [("light", "turn_on")]


def test_each_declared_name_is_defined_where_the_page_says_and_the_example_uses_no_other():
    assert [name for module, name in DECLARED if getattr(import_module(module), name).__module__ != module] == []
    imports = re.findall(r"^from (ambient_bridge\S*) import (.*)", EXAMPLE, re.MULTILINE)
    used = {(module, name) for module, names in imports for name in names.split(", ")}
    assert set() < used <= DECLARED
