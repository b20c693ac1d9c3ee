"""Speakers, televisions and other players."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ambient_bridge.errors import Unsupported
from ambient_bridge.home.actions import Action, Values
from ambient_bridge.home.changes import Change, Command, Goal, Move, ServiceCall
from ambient_bridge.home.devices.controllable import Service, Verb, steps
from ambient_bridge.home.devices.dials import Choice, is_template
from ambient_bridge.home.devices.goals import in_state, out_of_state
from ambient_bridge.home.devices.powered import IS_OFF, POWER, Powered
from ambient_bridge.home.devices.volume import Volume
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.registries import HubInfo
from ambient_bridge.redaction import Json

# The bits of Home Assistant's `MediaPlayerEntityFeature`.
PAUSE = 1
VOLUME = 4
MUTE = 8
PREVIOUS = 16
NEXT = 32
TURN_ON = 128
TURN_OFF = 256
PLAY_MEDIA = 512
SOURCE = 2048
STOP = 4096
PLAY = 16384
SEARCH_MEDIA = 4194304
_VOLUME = Volume("volume_set", "volume_level", "volume_level", VOLUME, scale=0.01, whole=False, tolerance=0.9)
_OFF, _PLAYING = ("off", "standby"), ("playing", "buffering")
_MUTED = "is_volume_muted"
_MUTING = (Action.MUTE, Action.UNMUTE)
_REQUESTS_TO_ALEXA = frozenset({"custom", "routine", "sequence", "skill"})


def _muting(muted: bool) -> Verb:
    return Verb("volume_mute", Goal(lambda entity: entity.attributes.get(_MUTED) is muted), MUTE, {_MUTED: muted})


def _may_ask_alexa(data: Mapping[str, Json]) -> bool:
    """Tell whether media for an Echo may be a spoken command or one of Alexa's routines, which may do anything."""
    media = data.get("media", data)
    if not isinstance(media, Mapping) or any(is_template(key) for key in (*data, *media)):
        return True
    content_type = media.get("media_content_type", data.get("media_content_type"))
    return is_template(content_type) or str(content_type).lower() in _REQUESTS_TO_ALEXA


class MediaPlayer(Powered):
    """A speaker, a television or another player."""

    domains = ("media_player",)
    kind = Kind.MEDIA
    attributes = frozenset(
        {"volume_level", _MUTED, "source", "source_list", "sound_mode", "app_name", "shuffle", "repeat"}
        | {"media_content_type", "media_title", "media_artist", "media_album_name", "media_series_title"}
        | {"media_season", "media_episode", "media_channel", "media_track", "media_duration"}
    )
    verbs = {
        Action.TURN_ON: Verb("turn_on", out_of_state(*_OFF), TURN_ON),
        Action.TURN_OFF: Verb("turn_off", in_state(*_OFF), TURN_OFF),
        Action.PLAY: Verb("media_play", in_state("playing", underway=["buffering"]), PLAY),
        Action.PAUSE: Verb("media_pause", in_state("paused", "idle", "off", "standby"), PAUSE),
        Action.STOP: Verb("media_stop", out_of_state("playing", "buffering", "paused"), STOP),
        Action.NEXT: Verb("media_next_track", feature=NEXT),
        Action.PREVIOUS: Verb("media_previous_track", feature=PREVIOUS),
        Action.MUTE: _muting(True),
        Action.UNMUTE: _muting(False),
    }
    dials = {
        "source": Choice("select_source", "source", "source", SOURCE, among="source_list"),
        "volume_percent": _VOLUME,
    }
    with_values = frozenset({Action.TURN_ON, Action.PLAY})
    services = {
        "toggle": Service(POWER),
        "media_play_pause": Service((Action.PLAY, Action.PAUSE)),
        "play_media": Service((Action.PLAY,)),
        "volume_up": steps("volume_percent", 1),
        "volume_down": steps("volume_percent", -1),
        **dict.fromkeys(("media_seek", "select_sound_mode", "clear_playlist", "shuffle_set", "repeat_set"), Service()),
        "unjoin": Service(),
        # `join` reaches players that are not its target, so it is in the table of services.
    }
    reads = frozenset({"browse_media", "search_media"})
    states = {
        **dict.fromkeys(("playing", "buffering"), Action.PLAY),
        "paused": Action.PAUSE,
        "idle": Action.STOP,
        "on": Action.TURN_ON,
        "off": Action.TURN_OFF,
    }

    def command(self, entity: Entity, action: Action, values: Values, info: HubInfo) -> Command:
        """Press the volume key of a player that takes no level, and hint that one which is off may take more."""
        if _VOLUME.needs_steps(entity, values):
            return _VOLUME.one_step(entity, action, values)
        try:
            return super().command(entity, action, values, info)
        except Unsupported as error:
            if entity.state in _OFF and entity.supports(TURN_ON):
                raise Unsupported(error.message, f"{error.hint} It is off, and may take more once it is on.") from None
            raise

    def left_alone(self, entity: Entity, action: Action, values: Values, peers: Sequence[Entity]) -> str | None:
        """Take a room's playback and volume for those of the players in use, as the hub's own intents do."""
        if action in (*POWER, Action.TOGGLE) or entity.state in _PLAYING:
            return None
        if entity.state in _OFF:
            return IS_OFF
        if action in (Action.PLAY, Action.STOP) and entity.state == "paused":
            return None
        if action is Action.PLAY:
            is_meant = not any(peer.state in (*_PLAYING, "paused") for peer in peers)
        elif values.get("relative"):
            is_meant = not any(peer.state in _PLAYING for peer in peers)
        else:
            is_meant = action not in (Action.PAUSE, Action.STOP, Action.NEXT, Action.PREVIOUS)
        return None if is_meant else "It is not playing. To reach it all the same, ask for it by name."

    def moves(self, entity: Entity, action: Action, values: Values) -> Iterable[Move]:
        """Send `play` last, so that the volume goes down before the music starts."""
        moves = list(super().moves(entity, action, values))
        if action is Action.PLAY:
            moves.append(moves.pop(0))
        return moves

    def goal(self, entity: Entity, action: Action, values: Values) -> Goal | None:
        """See `next` and `previous` by a change of track, if the player names its track."""
        if action in (Action.NEXT, Action.PREVIOUS) and any(_track(entity)):
            skipped = Goal(lambda now: any(_track(now)) and _track(now) != _track(entity))
            return None if entity.attributes.get("assumed_state") else skipped
        return super().goal(entity, action, values)

    def interpret(
        self, entity: Entity, service: str, data: Mapping[str, Json], info: HubInfo
    ) -> tuple[Change, ...] | None:
        """Tell muting from unmuting by the data, and do not claim to know media that may be a command for Alexa."""
        if service == "volume_mute" and isinstance(data.get(_MUTED), bool) and len(data) == 1:
            return self._mutes(entity, data[_MUTED])
        if service == "play_media" and entity.platform == "alexa_media" and _may_ask_alexa(data):
            return None
        return super().interpret(entity, service, data, info)

    def towards(
        self, entity: Entity, state: str | None, attributes: Mapping[str, Json], info: HubInfo
    ) -> tuple[Change, ...]:
        """Return a scene's steps: turning on, setting the dials, loading media, and playing, pausing or stopping."""
        if state is None:
            return (*super().towards(entity, None, {}, info), *map(Change, _MUTING))
        if state == "off":
            return (self.change(entity, Action.TURN_OFF, {}),)
        values = self.held(entity, state, attributes)
        last = self.states.get(state)
        changes = []
        if last and entity.supports(TURN_ON):
            changes.append(self.change(entity, Action.TURN_ON, {}))
        if values or "sound_mode" in attributes:
            changes.append(self.change(entity, Action.SET, values))
        if _MUTED in attributes:
            changes += self._mutes(entity, attributes[_MUTED])
        if "media_content_id" in attributes and last is not Action.PLAY:
            changes.append(Change(Action.PLAY))
        if last and last is not Action.TURN_ON:
            changes.append(self.change(entity, last, {}))
        return tuple(changes)

    def reading(self, entity: Entity) -> Values:
        """Leave out a volume or a source that cannot be set, as it is nothing to go back to."""
        return {name: value for name, value in super().reading(entity).items() if self.dials[name].fitted(entity)}

    def restore(self, before: Entity, now: Entity, info: HubInfo) -> list[tuple[Action, Values]]:
        """Also put back whether it was muted."""
        requests = super().restore(before, now, info)
        if now.state == "off" and not self.reading(now):
            # It has only stopped reporting its volume and source, and comes back with them.
            return [(action, {}) for action, _ in requests if action is not Action.SET]
        muted = before.attributes.get(_MUTED)
        if isinstance(muted, bool) and now.attributes.get(_MUTED) is not muted and now.supports(MUTE):
            requests.append((Action.MUTE if muted else Action.UNMUTE, {}))
        return requests

    def _mutes(self, entity: Entity, muted: Json) -> tuple[Change, ...]:
        if isinstance(muted, bool):
            return (self.change(entity, Action.MUTE if muted else Action.UNMUTE, {}),)
        return tuple(self.change(entity, way, {}) for way in _MUTING)


def playback(player: Entity, change: Change, media_id: str, media_type: str) -> Command:
    """Return the command that plays one item. What was playing already is no sign that it has started."""
    data: dict[str, Json] = {"media_content_id": media_id, "media_content_type": media_type}
    if player.platform == "alexa_media" and _may_ask_alexa(data):
        raise Unsupported(f"{player.id} would take that as a command for Alexa, which may do anything.")

    def has_started(now: Entity) -> bool:
        return now.state == "playing" and (player.state not in _PLAYING or _track(now) != _track(player))

    goal = Goal(has_started, partial=True)
    call = ServiceCall("media_player.play_media", player.id, data)
    return Command(replace(change, goal=goal), (Move(call, goal),))


def announcement(player: Entity, message: str, voice: Entity) -> Command:
    """Return the command that speaks through a text-to-speech entity, which the client may not be allowed to see.

    Many players speak over their music and report nothing, so no state shows that it was heard.
    """
    data: dict[str, Json] = {"media_player_entity_id": player.id, "message": message}
    call = ServiceCall("tts.speak", data=data, private={"entity_id": voice.id})
    return Command(Change(Action.ANNOUNCE, {"message": message}), (Move(call),))


def _track(entity: Entity) -> tuple[Json, ...]:
    return tuple(entity.attributes.get(f"media_{part}") for part in ("title", "track", "episode", "channel"))


TYPE = MediaPlayer()
