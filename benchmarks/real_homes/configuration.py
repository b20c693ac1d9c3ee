"""Read a Home Assistant configuration folder, keeping only what needs no real integration. Secrets become dummies."""

import re
from collections import defaultdict

import yaml

from benchmarks.real_homes.mentions import DEVICES, HELPERS, listed, mappings

_LISTED_DOMAINS = ("automation", "scene", "template")
_KEPT_PLATFORMS = {"group", "switch", "universal", "threshold", "trend", "derivative", "min_max", "tod", "bayesian"}
_DUMMIES = {"latitude|longitude|elevation|port|radius": 10, "code|pin": "1234", "url": "http://127.0.0.1/"}


class BlueprintInput(str):
    """The name after a blueprint's `!input`."""


class _Loader(yaml.CSafeLoader):
    def __init__(self, path, root):
        super().__init__(path.read_text(encoding="utf-8"))
        self.folder, self.root = path.parent, root


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data):
        return True


def read_yaml(path, root):
    """Return a file's content with its tags resolved, or None if it is missing, broken or outside `root`."""
    if not path.is_file() or not path.resolve().is_relative_to(root):
        return None
    try:
        return _Loader(path, root).get_single_data()
    except (yaml.YAMLError, UnicodeError) as error:
        print(f"Skipped {path.relative_to(root)}: {str(error)[:80]!r}")
        return None


def blueprint_text(blueprint):
    """Return a blueprint as YAML, with its `!input` tags."""
    return yaml.dump(blueprint, Dumper=_Dumper, sort_keys=False)


def kept_config(top):
    """Return the routines, helpers, groups and template entities of `configuration.yaml` and its packages."""
    config = defaultdict(dict, {domain: [] for domain in (*_LISTED_DOMAINS, *DEVICES)})
    packages = (top.get("homeassistant") or {}).get("packages") or {}
    for package in _only_mappings([top, *packages.values()]):
        for key, value in package.items():
            _keep(config, str(key).split(" ")[0], listed(value))
    return config


def used_blueprints(config, root):
    """Return the blueprints that the configuration uses, by their paths under `root`."""
    uses = _only_mappings(mapping.get("use_blueprint") for mapping in mappings(config))
    paths = {use.get("path") for use in uses}
    blueprints = {}
    for file in sorted((root / "blueprints").rglob("*.yaml")):
        path = str(file.relative_to(root))
        if path.split("/", 2)[-1] in paths and (blueprint := read_yaml(file, root)):
            blueprints[path] = blueprint
    return blueprints


def _keep(config, domain, items):
    if domain in _LISTED_DOMAINS:
        for item in items:
            config[domain] += [entry for entry in _only_mappings(listed(item)) if "platform" not in entry]
    elif domain in DEVICES:
        config[domain] += [entry for entry in _only_mappings(items) if entry.get("platform") in _KEPT_PLATFORMS]
    elif domain in (*HELPERS, "script", "group"):
        for entries in _only_mappings(items):
            config[domain].update(entries)


def _only_mappings(items):
    return [item for item in items if isinstance(item, dict)]


def _dummy(name):
    for words, value in _DUMMIES.items():
        if re.search(words, name):
            return value
    return f"dummy_{name}"


def _resolve_tag(loader, tag, node):
    word = loader.construct_scalar(node).strip()
    if tag in ("secret", "env_var"):
        return _dummy(word)
    if tag == "input":
        return BlueprintInput(word)
    if tag == "include":
        return read_yaml(loader.folder / word, loader.root)
    return _include_folder(tag, loader.folder / word, loader.root)


def _include_folder(tag, folder, root):
    parts = []
    for file in sorted(folder.rglob("*.yaml")):
        if file.name != "secrets.yaml" and (content := read_yaml(file, root)) is not None:
            parts.append((file.stem, content))
    contents = [content for _, content in parts]
    match tag:
        case "include_dir_list":
            return contents
        case "include_dir_named":
            return dict(parts)
        case "include_dir_merge_list":
            return [item for content in contents if isinstance(content, list) for item in content]
        case "include_dir_merge_named":
            return {key: value for content in _only_mappings(contents) for key, value in content.items()}
    raise yaml.YAMLError(f"!{tag} is not a tag of Home Assistant's")


def _as_text(_, node):
    return node.value


_Loader.add_multi_constructor("!", _resolve_tag)
_Loader.add_constructor("tag:yaml.org,2002:timestamp", _as_text)
_Loader.add_constructor("tag:yaml.org,2002:value", _as_text)
_Dumper.add_representer(BlueprintInput, lambda dumper, name: dumper.represent_scalar("!input", str(name)))
