"""What a speaker is told to say or play, and which spellings of that let its sender choose what is heard."""

import re
import unicodedata
from typing import Literal, get_args
from urllib.parse import unquote_plus

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.subjects import Subject

MediaClass = Literal[
    "music", "track", "album", "artist", "playlist", "genre", "podcast", "episode", "channel", "movie", "tv_show"
]
"""Those of Home Assistant's classes of media that people search for."""

SPEAKER_DOMAINS = ("assist_satellite", "media_player")

# Under any other type, some player takes the ID as a text to speak, a command, a key to press or an app to open.
_LIBRARY_TYPES = frozenset({*get_args(MediaClass), "tvshow", "season", "video", "radio", "audiobook", "composer"})
_PART_OF_AN_ADDRESS = re.compile(r"[:/\\{]|%[0-9a-f]{2}|\w\.\w", re.IGNORECASE)
_WHOLE_ADDRESS = re.compile(r":\s*[/\\]|^\s*[/\\]|^\s*www\.|^\s*data:\S*,", re.IGNORECASE)
_HOST = re.compile(r"//(?:[^/@]*@)?([^/?#]+)")
_ON_THE_WEB = re.compile(r"(?:https?|rtsps?|rtmps?|ftp|mms)://")
_SPEECH = re.compile(r"media-source://tts/[^?#]*\?(?:[^#]*&)?message=([^&#]*)[^#]*")
_SPEAKING_PLATFORMS = frozenset({"alexa_devices", "alexa_media", "google_assistant_sdk", "tts"})
_SPEAKING_NAME = re.compile(r"(?:^|_)(?:alexa|google_assistant|tts|speak|say|announce)(?:_|$)")


def may_be_an_address(text: str) -> bool:
    """Tell whether a player could take this as a URL, a URI or a path, and not only as a name in its library."""
    return _PART_OF_AN_ADDRESS.search(_plain(text)) is not None


def is_an_address(text: str) -> bool:
    """Tell whether this is a URL or a path, which no title is."""
    return _WHOLE_ADDRESS.search(_plain(text)) is not None


def is_a_library_type(media_type: str) -> bool:
    """Tell whether players take an ID of this type as an item to look up."""
    return media_type.lower() in _LIBRARY_TYPES


def words_in(media_id: str) -> str | None:
    """Return the text that a text-to-speech address speaks, or None for any other ID."""
    found = _SPEECH.fullmatch(media_id)
    return unquote_plus(found[1]) if found and media_id.count("message=") == 1 else None


def echoes_the_query(media_id: str, query: str) -> bool:
    """Tell whether a search has made an address out of its query: as the host, as a parameter or as speech."""
    address, asked = _plain(unquote_plus(media_id)).casefold(), _plain(query).casefold()
    if "media-source://tts" in address:
        return True
    for host in _HOST.findall(address):
        # A library's own scheme has a bare word in that place, as in `library://album/7`.
        if ("." in host or _ON_THE_WEB.search(address)) and host.removeprefix("www.") in asked:
            return True
    return "//" in address and asked in address.partition("?")[2]


def notifier_speaks(notifier: Subject) -> bool:
    """Tell whether a notify entity or service reads its message out. Of a service, only the name is known."""
    if isinstance(notifier, Entity) and notifier.platform:
        return notifier.platform in _SPEAKING_PLATFORMS
    name = notifier.id.partition(".")[2]
    return not name.startswith("mobile_app_") and _SPEAKING_NAME.search(name) is not None


def _plain(text: str) -> str:
    """Return a text as a URL parser reads it: without tabs and line breaks, and with plain dots and slashes."""
    normal = unicodedata.normalize("NFKC", text).replace("\u3002", ".")
    return "".join(char for char in normal if unicodedata.category(char) not in ("Cc", "Cf"))
