"""Find the calls that have a speaker say or play what the client supplied, and judge them as that.

What the owner wrote stays a plain `play`, whoever sets it off.
"""

from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import replace

from ambient_bridge.home import sounds
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.subjects import NotifyService, Subject, UntargetedService
from ambient_bridge.home.templates.inspection import fields, options
from ambient_bridge.home.templates.values import UNDEFINED, Abstract
from ambient_bridge.planner.calls import ResolvedCall
from ambient_bridge.planner.client_text import texts_within
from ambient_bridge.planner.leads import Chain, EntityChange, Lead
from ambient_bridge.planner.service_kinds import SETS_A_SCENE

_SPOKEN_KEYS = ("message", "question", "start_message")
_ADDRESS_KEYS = (
    *("media_content_id", "media_id", "url", "uri", "extra", "chime_path", "end_chime_path"),
    *("preannounce_media_id", "pre_announce_url", "question_media_id", "start_media_id"),
)
_PLAYS = "media_player.play_media"


def sound_in(data: Mapping[str, Abstract], client_keys: Set[str]) -> Action | None:
    """Return what a call with this data has a speaker do for the client, or None if the client chooses no sound.

    The client may have supplied what is under `client_keys`.
    """
    selected, complete = fields(data.get("media", UNDEFINED))
    if "media" in client_keys:
        if not complete:
            return Action.PLAY_ADDRESS
        client_keys = {*client_keys, *selected}
    data = {**selected, **data}

    def supplied(*keys: str) -> list[str | None]:
        return [text for key in keys if key in data and key in client_keys for text in _texts(data[key])]

    types = _texts(data.get("media_content_type", UNDEFINED))
    is_a_lookup = all(type and sounds.is_a_library_type(type) for type in types)
    ids = supplied(*_ADDRESS_KEYS)
    if not is_a_lookup and (ids or supplied("media_content_type")):
        return Action.PLAY_ADDRESS
    speech = [words for id in ids if id and (words := sounds.words_in(id))]
    if any(id is None or (sounds.may_be_an_address(id) and not sounds.words_in(id)) for id in ids):
        return Action.PLAY_ADDRESS
    if any(source and sounds.is_an_address(source) for source in supplied("source")):
        return Action.PLAY_ADDRESS
    return Action.ANNOUNCE if supplied(*_SPOKEN_KEYS) or speech else None


def plays_sound(call: ResolvedCall) -> bool:
    """Tell whether the service is one that takes something to say or to play."""
    info = call.info
    return call.service == _PLAYS or bool(info and (info.like == _PLAYS or "assist_satellite" in info.domains))


def is_a_speaker(entity: Subject) -> bool:
    """Tell whether what is sent to this entity may be heard in the home."""
    return entity.domain in sounds.SPEAKER_DOMAINS or (entity.domain == "notify" and sounds.notifier_speaks(entity))


def speaks_by_itself(call: ResolvedCall) -> bool:
    """Tell whether the call is heard even if it names no speaker that the bridge can find."""
    if call.domain != "notify":
        return call.domain == "tts" and plays_sound(call)
    has_a_phone_speak = "TTS" in _texts(call.data.get("message", UNDEFINED))
    return has_a_phone_speak or sounds.notifier_speaks(NotifyService.of(call.service or ""))


def as_client_sound(change: Change, action: Action) -> Change:
    """Return the change under this action. Every rule that caught it before still does."""
    return replace(
        change, action=action, implies=change.implies | {change.action, *change.same_as}, same_as=frozenset()
    )


def client_sound_of(call: ResolvedCall, player: str = "") -> Action | None:
    """Return what a routine's call has a speaker do for the client, if anything. A scene says that by `player`."""
    if not call.text_keys:
        return None
    data, is_open_ended, client_keys = call.data, call.open_ended, call.text_keys
    if call.service in SETS_A_SCENE:
        members = {id.strip().lower(): held for id, held in fields(data.get("entities", UNDEFINED))[0].items()}
        data, complete = fields(members.get(player, UNDEFINED))
        is_open_ended, client_keys = not complete, frozenset(data if "entities" in call.text_keys else ())
    elif call.domain == "notify" and "TTS" in _texts(data.get("message", UNDEFINED)):
        data = {"message": data.get("data", UNDEFINED)}
        client_keys = frozenset(data if "data" in call.text_keys else ())
    if is_open_ended and (plays_sound(call) or call.service in SETS_A_SCENE or call.domain == "notify"):
        return Action.ANNOUNCE if call.domain in ("tts", "notify") else Action.PLAY_ADDRESS
    return sound_in(data, client_keys)


def with_client_sounds(chain: Chain, call: ResolvedCall, leads: Iterable[Lead]) -> Iterator[Lead]:
    """Yield the leads of a call, with each change to a speaker as what it is where the client chooses the sound."""
    is_heard = False
    for lead in leads:
        if isinstance(lead, EntityChange) and is_a_speaker(lead.subject):
            is_heard = True
            if action := client_sound_of(call, lead.subject.id):
                lead = lead._replace(change=as_client_sound(lead.change, action), incidental=False)
        yield lead
    if not is_heard and speaks_by_itself(call) and (action := client_sound_of(call)):
        service = UntargetedService.of(call.service or "", Kind.NOTIFICATION)
        yield EntityChange(chain, service, Change(action))


def _texts(value: Abstract) -> list[str | None]:
    """Return every text that the value may hold, at any depth. None stands for one that is not known."""
    known = options(value)
    return [None] if known is None else list(texts_within(list(known)))
