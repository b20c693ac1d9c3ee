"""The text of a card without its secrets. Of an address, only what reads as plain words is shown."""

import re

from ambient_bridge.home.routines.model import is_template
from ambient_bridge.redaction import REDACTED, redact_text

_ADDRESS = re.compile(r"""(?:\b[a-z][a-z0-9+]{1,15}:|(?<![^\s("'=]))//(?=[\w\[])[^\s"'<>`]+""", re.IGNORECASE)
_LOCAL_ADDRESS = re.compile(r"""(?<![^\s("'=])/[a-z][^\s"'<>`]*""", re.IGNORECASE)
_SITE = re.compile(r"(?P<scheme>[^/]*)//(?P<user>.*@)?(?P<host>[^/?#]*)(?P<rest>.*)")
_WEB = ("", "http:", "https:", "media-source:")
_WORD = re.compile(r"[^\W\dA-Z_]{0,20}\d{0,3}|(?:[A-Z][a-z]{2,15}){1,3}|\d{1,4}[a-z]?|[A-Z]{1,3}|m3u8")
_SECRET_FOLLOWS = re.compile(
    r"webhooks?|hooks?|hassio_ingress|hls|tts_proxy|key|token|secret|s|share|public-dashboards"
)
_VERSION = re.compile(r"\?(?:v|ver|version)=[\d.]{1,10}")
_LOGIN = re.compile(r"(?<![\w.:/\]-])(?!mailto:)[\w.-]{1,64}:[^\s@/]{1,128}@(?=\w)")
_INLINE_FILE = re.compile(r"""(\bdata:[\w/+.-]{1,60}[;,])[^\s"')]{16,}""")
_WIFI = re.compile(r"(\bWIFI:)[A-Z]:[^\n\"']+")
# Markdown puts emphasis and the bars of a table between a label and its value.
_LABELLED = re.compile(
    r"(\b(?:pass(?:word|wort|code|phrase)|pin|code|token|secret)\b[*_` ]{0,4}(?::[*_`]{1,3}\s{0,4}|[*_`]:|\||\bis\b:?)"
    r" {0,8}+)(?!\{[{%])[^\n|]+",
    re.IGNORECASE,
)
_PASSWORD = (
    "password|passphrase|passwort|kennwort|wachtwoord|mot de passe|contraseña|senha|lösenord|passord|adgangskode"
    "|salasana|hasło|heslo|jelszó|пароль|密码|密碼|パスワード|비밀번호"
)
# No pattern finds the password in a sentence, below a heading or in a table, so the rest of the paragraph goes.
_AFTER_A_PASSWORD = re.compile(
    rf"((?<![\w./])[^\W_]{{0,20}}(?:{_PASSWORD})(?![a-z_-])[\s*_`:：=|]*+)"
    rf"(?!{re.escape(REDACTED)}|\{{[{{%])(?:.|\n(?!\s*\n))+",
    re.IGNORECASE,
)
_DIGITS_OF_A_CODE = re.compile(
    r"((?:code|\bpin)(?:[*_` ]{1,6}|(?: [^\W\d]{1,20}){1,3}[*_` ]{0,3}:[*_` ]{0,4}))\d{4,}", re.IGNORECASE
)
_QUERY = re.compile(r"""(?<=[\w/])\?(?!(?:v|ver|version)=[\d.]{1,10}(?![^\s"')]))[\w.-]{1,64}=[^\s"'<>`)]+""")
_RANDOM = re.compile(r"(?<![a-z0-9])(?=[a-z]{0,64}\d)(?=\d{0,64}[a-z])[a-z0-9]{24,}", re.IGNORECASE)
_ABOUT_A_CODE = re.compile(r"(?<![a-z])(?:code|pin|passw\w*|passcode|token|secret)(?![a-z])", re.IGNORECASE)
_COMPARED = re.compile(r"""([=!]=\s*|is_state\([^,()]+,\s*)(?!['"](?:on|off|unknown|unavailable)['"])"""
                       r"""(?:'[^']+'|"[^"]+"|\d{3,})""")  # fmt: skip


def without_secrets(text: str) -> str:
    """Return a text with a placeholder for each secret. One that has none comes back as it is."""
    if "/" in text:
        text = _ADDRESS.sub(_redacted_match, text)
        text = _LOCAL_ADDRESS.sub(_redacted_match, text)
        text = _INLINE_FILE.sub(rf"\1{REDACTED}", text)
    if "?" in text:
        text = _QUERY.sub(f"?{REDACTED}", text)
    if "user" in text.lower():
        text = _RANDOM.sub(REDACTED, text)
    if "@" in text:
        text = _LOGIN.sub(f"{REDACTED}@", text)
    if is_template(text) and _ABOUT_A_CODE.search(text):
        text = _COMPARED.sub(rf"\1{REDACTED}", text)
    for labelled in (_LABELLED, _AFTER_A_PASSWORD, _DIGITS_OF_A_CODE, _WIFI):
        text = labelled.sub(rf"\1{REDACTED}", text)
    # An answer is redacted once more on its way out, and must then read the same.
    return redact_text(redact_text(text))


def is_random(text: str) -> bool:
    """Tell whether a whole text is a long run of letters and digits, as an API key or a user's ID is."""
    return _RANDOM.fullmatch(text) is not None


def is_about_a_code(text: str) -> bool:
    """Tell whether a text, such as an entity's ID, has a word for a code or a password."""
    return _ABOUT_A_CODE.search(text) is not None


def _redacted_match(match: re.Match[str]) -> str:
    """Return an address without its secrets. The bracket that closes a Markdown link is no part of it."""
    address = match[0].rstrip(").,;")
    return _redacted_address(address) + match[0][len(address) :]


def _redacted_address(address: str) -> str:
    site = _SITE.fullmatch(address)
    if not site or address.partition("//")[0].startswith("/"):
        return _redacted_path(address, is_checked=address.startswith("/api/"))
    login = f"{REDACTED}@" if site["user"] else ""
    start = f"{site['scheme']}//{login}{_RANDOM.sub(REDACTED, site['host'])}"
    if site["scheme"].lower() in _WEB:
        return start + _redacted_path(site["rest"], is_checked=True)
    if site["rest"].strip("/"):
        return f"{start}/{REDACTED}"
    return start + site["rest"]


def _redacted_path(rest: str, *, is_checked: bool) -> str:
    """Return what follows the host, cut off at its query or, if it `is_checked`, at the first segment that is no word.

    The path of a file or a page in Home Assistant is the owner's own wording, and is not checked.
    """
    path = re.split(r"[?#]", rest, maxsplit=1)[0]
    if is_checked:
        segments = path.split("/")
        for index, segment in enumerate(segments):
            is_plain = all(_WORD.fullmatch(word) for word in re.split(r"[-_.]", segment)) or segment.startswith("{{")
            if not is_plain or (index and segment and _SECRET_FOLLOWS.fullmatch(segments[index - 1])):
                return "/".join([*segments[:index], REDACTED])
    ending = rest[len(path) :]
    is_anchor = not is_checked and re.fullmatch(r"#[\w-]+", ending)
    if not ending or is_anchor or _VERSION.fullmatch(ending):
        return rest
    return f"{path}{ending[0]}{REDACTED}"
