"""The bridge's messages and hints, fitted to an owner who may have only a phone.

They are written for a model or a terminal. Here a command gives way to the page that does the same. In the Home
Assistant app there is no shell and no settings file, so neither is spoken of.
"""

import re

from markupsafe import Markup

from ambient_bridge.approvals.effect_words import legible

_SENTENCE_END = re.compile(r"(?<=[.?!])\s+")
_TOOL = re.compile(r"\bha_[a-z]")
_COMMAND = re.compile(r"`ambient-bridge ([^`]*)`")
_SETTING = re.compile(
    r"\b(?:(?:HOME_ASSISTANT|MCP|AUDIT|APPROVAL|OAUTH|HISTORY|INGRESS)_[A-Z_]+|DATA_DIR|POLICY_FILE|TRUSTED_PROXIES"
    r"|PUBLIC_URL|READ_ONLY)\b|\.env\b"
)
_PAGES = {
    "approvals": ("/approvals", "Approvals"),
    "audit list": ("/activity", "Activity"),
    "token": ("/clients", "Clients"),
    "connect": ("/clients", "Clients"),
    "doctor": ("/status", "Status"),
    "policy routes": ("/policy/routes", "Routes"),
    "policy forget": ("/policy/routes", "Routes"),
    "policy explain": ("/policy/try", "Try a request"),
    "policy": ("/policy", "Policy"),
}
"""By the words that a command starts with. The first that fits is taken."""
_APP_OPTIONS = {
    "READ_ONLY": "Read-only mode is set on the app’s Configuration tab in Home Assistant.",
    "PUBLIC_URL": "The public address is set on the app’s Configuration tab in Home Assistant.",
}
_NOUNS = {
    "DATA_DIR": "the bridge’s data folder",
    "HOME_ASSISTANT_URL": "Home Assistant’s address",
    "POLICY_FILE": "the policy file",
    "PUBLIC_URL": "the public address",
}


def prose(text: str) -> Markup:
    """Return text as HTML, with what stands between backticks as code."""
    parts = legible(text).split("`")
    return Markup().join(Markup("<code>{}</code>").format(part) if n % 2 else part for n, part in enumerate(parts))


def statement(message: str, *, in_app: bool) -> str:
    """Return what went wrong. In the app, a setting is called by what it is."""
    if not in_app:
        return message
    worded = _SETTING.sub(lambda found: _NOUNS.get(found[0], found[0]), message)
    return worded[0].upper() + worded[1:] if _SETTING.match(message) else worded


def advice(hint: str, *, root: str, in_app: bool) -> Markup:
    """Return the sentences of a hint that the owner can act on, as HTML."""
    sentences = [_fitted(sentence, root, in_app) for sentence in _SENTENCE_END.split(hint)]
    return Markup(" ").join(dict.fromkeys(sentence for sentence in sentences if sentence))


def _fitted(sentence: str, root: str, in_app: bool) -> Markup:
    if _TOOL.search(sentence):
        return Markup()
    command, setting = _COMMAND.search(sentence), _SETTING.search(sentence)
    for start, (path, name) in _PAGES.items():
        if command and command[1].startswith(start):
            return Markup('See <a href="{}">{}</a>.').format(root + path, name)
    if in_app and command:
        return Markup()
    if in_app and setting:
        return prose(_APP_OPTIONS.get(setting[0], ""))
    return prose(sentence)
