"""What the package imports is declared and pinned, and does not merely come along with another package."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[1]


def distribution(requirement):
    return re.sub(r"[-_.]+", "-", re.match(r"[\w.-]+", requirement)[0]).lower()


def declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    return {distribution(requirement) for requirement in project["dependencies"]}


def imported_packages():
    modules = set()
    for path in (ROOT / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                modules.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                modules.add(node.module)
    return {module.partition(".")[0] for module in modules} - sys.stdlib_module_names - {"ambient_bridge"}


def test_every_imported_package_is_declared():
    providers, wanted = packages_distributions(), declared()
    undeclared = [name for name in imported_packages() if wanted.isdisjoint(map(distribution, providers.get(name, ())))]
    assert undeclared == []


def test_every_declared_package_is_pinned():
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    assert declared() <= {distribution(line) for line in lines if "==" in line}
