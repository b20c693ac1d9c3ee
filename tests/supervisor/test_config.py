"""The files that the Supervisor reads agree with the code."""

import inspect
import json
import re
import subprocess
import tomllib
from pathlib import Path

import yaml

from ambient_bridge.home_assistant_app.__main__ import run_app
from ambient_bridge.home_assistant_app.options import OPTION_TYPES, read_options
from ambient_bridge.home_assistant_app.privileges import USER_ID
from ambient_bridge.settings import settings_from
from tests.fixtures.supervisor import ENTRY_POINT

ROOT = Path(__file__).parents[2]
CONFIG = yaml.safe_load((ROOT / "config.yaml").read_text())
TRANSLATIONS = yaml.safe_load((ROOT / "translations/en.yaml").read_text())
DEFAULTS = {name: parameter.default for name, parameter in inspect.signature(run_app).parameters.items()}


def test_the_version_and_the_ports_are_the_codes():
    port = DEFAULTS["port"]
    assert CONFIG["version"] == tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert CONFIG["ingress_port"] == DEFAULTS["ingress_port"]
    assert CONFIG["ports"] == {f"{port}/tcp": None}
    assert TRANSLATIONS["network"].keys() == CONFIG["ports"].keys()
    assert CONFIG["watchdog"] == f"tcp://[HOST]:[PORT:{port}]"
    assert f"MCP_PORT={port}\n" in (ROOT / "Dockerfile").read_text()


def test_the_options_are_the_entry_points_and_change_no_default():
    declared = {name: kind.removesuffix("?") for name, kind in CONFIG["schema"].items()}
    assert declared == {name: kind.__name__ for name, kind in OPTION_TYPES.items()}
    assert CONFIG["options"].keys() == TRANSLATIONS["configuration"].keys() == OPTION_TYPES.keys()
    Path("options.json").write_text(json.dumps(CONFIG["options"]))
    assert settings_from(read_options(Path("options.json"))).model_dump() == settings_from({}).model_dump()


def test_only_the_apps_image_starts_as_root_and_it_runs_the_entry_point():
    plain, app = (ROOT / "Dockerfile").read_text().split("FROM image AS image-app")
    assert re.findall(r"(?m)^USER (.+)", plain) == [f"{USER_ID}:{USER_ID}"]
    assert json.loads(re.search(r"(?m)^ENTRYPOINT (.+)", app)[1]) == ["python", *ENTRY_POINT[1:]]


def test_no_other_file_would_be_taken_for_an_app():
    files = subprocess.run(["git", "ls-files", "-co", "--exclude-standard"], cwd=ROOT, capture_output=True, text=True)
    assert re.findall(r"(?m)^(?:.*/)?config\.(?:.*\.)?(?:ya?ml|json)$", files.stdout) == ["config.yaml"]
