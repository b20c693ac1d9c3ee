"""Find the calls that have a speaker say or play what the client supplied, and judge them as that.

What the owner wrote stays a plain `play`, whoever sets it off.
"""

from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import replace

from ambient_bridge.home import sounds
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.json_texts import texts_within
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.subjects import NotifyService, Subject, UntargetedService
from ambient_bridge.home.templates.inspection import fields, options
from ambient_bridge.home.templates.values import UNDEFINED, Abstract
from ambient_bridge.planner.calls import ResolvedCall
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
    # A media selector holds the same keys one level down.
    media, complete = fields(data.get("media", UNDEFINED))
    if "media" in client_keys:
        if not complete:
            return Action.PLAY_ADDRESS
        client_keys = {*client_keys, *media}
    data = {**media, **data}

    def supplied(*keys: str) -> list[str | None]:
        texts = []
        for key in keys:
            if key in data and key in client_keys:
                texts += _texts(data[key])
        return texts

    media_types = _texts(data.get("media_content_type", UNDEFINED))
    is_a_lookup = all(media_type and sounds.is_a_library_type(media_type) for media_type in media_types)
    media_ids = supplied(*_ADDRESS_KEYS)
    if not is_a_lookup and (media_ids or supplied("media_content_type")):
        return Action.PLAY_ADDRESS
    speaks = bool(supplied(*_SPOKEN_KEYS))
    for media_id in media_ids:
        if media_id is None:
            return Action.PLAY_ADDRESS
        if sounds.words_in(media_id):
            speaks = True
        elif sounds.may_be_an_address(media_id):
            return Action.PLAY_ADDRESS
    if any(source and sounds.is_an_address(source) for source in supplied("source")):
        return Action.PLAY_ADDRESS
    return Action.ANNOUNCE if speaks else None


def plays_sound(call: ResolvedCall) -> bool:
    """Tell whether the service is one that takes something to say or to play."""
    if call.service == _PLAYS:
        return True
    return call.info is not None and (call.info.like == _PLAYS or "assist_satellite" in call.info.domains)


def is_a_speaker(subject: Subject) -> bool:
    """Tell whether what is sent to this entity or notify service may be heard in the home."""
    return subject.domain in sounds.SPEAKER_DOMAINS or (subject.domain == "notify" and sounds.notifier_speaks(subject))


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
    """Return what a routine's call has a speaker do for the client, if anything.

    A scene sets each player by itself, so `player` is the ID of the one to look at.
    """
    if not call.text_keys:
        return None
    data = call.data
    is_open_ended = call.open_ended
    client_keys = call.text_keys
    if call.service in SETS_A_SCENE:
        wanted_by_id, _ = fields(data.get("entities", UNDEFINED))
        members = {id.strip().lower(): wanted for id, wanted in wanted_by_id.items()}
        data, complete = fields(members.get(player, UNDEFINED))
        is_open_ended = not complete
        client_keys = frozenset(data if "entities" in call.text_keys else ())
    elif call.domain == "notify" and "TTS" in _texts(data.get("message", UNDEFINED)):
        # The message `TTS` has a phone say what is under `data`.
        data = {"message": data.get("data", UNDEFINED)}
        client_keys = frozenset(data if "data" in call.text_keys else ())
    if is_open_ended and (plays_sound(call) or call.service in SETS_A_SCENE or call.domain == "notify"):
        return Action.ANNOUNCE if call.domain in ("tts", "notify") else Action.PLAY_ADDRESS
    return sound_in(data, client_keys)


def with_client_sounds(chain: Chain, call: ResolvedCall, leads: Iterable[Lead]) -> Iterator[Lead]:
    """Yield the leads of a call, with `announce` or `play_address` for each speaker whose sound the client chooses."""
    names_a_speaker = False
    for lead in leads:
        if isinstance(lead, EntityChange) and is_a_speaker(lead.subject):
            names_a_speaker = True
            action = client_sound_of(call, lead.subject.id)
            if action:
                lead = lead._replace(change=as_client_sound(lead.change, action), incidental=False)
        yield lead
    if not names_a_speaker and speaks_by_itself(call):
        action = client_sound_of(call)
        if action:
            yield EntityChange(chain, UntargetedService.of(call.service or "", Kind.NOTIFICATION), Change(action))


def _texts(value: Abstract) -> list[str | None]:
    """Return every text that the value may hold, at any depth. None stands for one that is not known."""
    known = options(value)
    if known is None:
        return [None]
    return list(texts_within(list(known)))
