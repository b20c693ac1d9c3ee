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

PAUSE, VOLUME, MUTE, PREVIOUS, NEXT, TURN_ON, TURN_OFF, SOURCE, STOP, PLAY = (
    1,
    4,
    8,
    16,
    32,
    128,
    256,
    2048,
    4096,
    16384,
)
PLAY_MEDIA, SEARCH_MEDIA = 512, 4194304
_VOLUME = Volume("volume_set", "volume_level", "volume_level", VOLUME, scale=0.01, whole=False, tolerance=0.9)
_OFF, _PLAYING = ("off", "standby"), ("playing", "buffering")
_MUTED = "is_volume_muted"
_MUTING = (Action.MUTE, Action.UNMUTE)
_REQUESTS_TO_ALEXA = frozenset({"custom", "routine", "sequence", "skill"})


def _muting(muted: bool) -> Verb:
    return Verb("volume_mute", Goal(lambda entity: entity.attributes.get(_MUTED) is muted), MUTE, {_MUTED: muted})


def _may_ask_alexa(data: Mapping[str, Json]) -> bool:
    """An Echo takes a spoken command or one of Alexa's routines as a type of media, and either may do anything."""
    media = data.get("media", data)
    if not isinstance(media, Mapping) or any(is_template(key) for key in (*data, *media)):
        return True
    content_type = media.get("media_content_type", data.get("media_content_type"))
    return is_template(content_type) or str(content_type).lower() in _REQUESTS_TO_ALEXA


class MediaPlayer(Powered):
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
        if _VOLUME.needs_steps(entity, values):
            return _VOLUME.one_step(entity, action, values)
        try:
            return super().command(entity, action, values, info)
        except Unsupported as error:
            if entity.state in _OFF and entity.supports(TURN_ON):
                raise Unsupported(error.message, f"{error.hint} It is off, and may take more once it is on.") from None
            raise

    def left_alone(self, entity: Entity, action: Action, values: Values, peers: Sequence[Entity]) -> str | None:
        """As with the hub's own intents, a room's playback and volume are those of the players that are in use."""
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
        moves = list(super().moves(entity, action, values))
        # The volume goes down before the music starts.
        return [*moves[1:], moves[0]] if action is Action.PLAY else moves

    def goal(self, entity: Entity, action: Action, values: Values) -> Goal | None:
        if action in (Action.NEXT, Action.PREVIOUS) and any(_track(entity)):
            skipped = Goal(lambda now: any(_track(now)) and _track(now) != _track(entity))
            return None if entity.attributes.get("assumed_state") else skipped
        return super().goal(entity, action, values)

    def interpret(
        self, entity: Entity, service: str, data: Mapping[str, Json], info: HubInfo
    ) -> tuple[Change, ...] | None:
        if service == "volume_mute" and isinstance(data.get(_MUTED), bool) and len(data) == 1:
            return self._mutes(entity, data[_MUTED])
        if service == "play_media" and entity.platform == "alexa_media" and _may_ask_alexa(data):
            return None
        return super().interpret(entity, service, data, info)

    def towards(
        self, entity: Entity, state: str | None, attributes: Mapping[str, Json], info: HubInfo
    ) -> tuple[Change, ...]:
        """A scene turns the player on, sets its dials, loads what it holds, and then plays, pauses or stops."""
        if state is None:
            return (*super().towards(entity, None, {}, info), *map(Change, _MUTING))
        if state == "off":
            return (self.change(entity, Action.TURN_OFF, {}),)
        values = self.held(entity, state, attributes)
        last = self.states.get(state)
        changes = [self.change(entity, Action.TURN_ON, {})] if last and entity.supports(TURN_ON) else []
        changes += [self.change(entity, Action.SET, values)] if values or "sound_mode" in attributes else []
        changes += self._mutes(entity, attributes[_MUTED]) if _MUTED in attributes else ()
        changes += [Change(Action.PLAY)] if "media_content_id" in attributes and last is not Action.PLAY else []
        return (*changes, *([self.change(entity, last, {})] if last and last is not Action.TURN_ON else []))

    def reading(self, entity: Entity) -> Values:
        """A volume that cannot be set is nothing to go back to."""
        return {name: value for name, value in super().reading(entity).items() if self.dials[name].fitted(entity)}

    def restore(self, before: Entity, now: Entity, info: HubInfo) -> list[tuple[Action, Values]]:
        requests = super().restore(before, now, info)
        if now.state == "off" and not self.reading(now):
            # It has only stopped reporting its volume and source, and comes back with them.
            return [(action, {}) for action, _ in requests if action is not Action.SET]
        muted = before.attributes.get(_MUTED)
        if isinstance(muted, bool) and now.attributes.get(_MUTED) is not muted and now.supports(MUTE):
            requests.append((Action.MUTE if muted else Action.UNMUTE, {}))
        return requests

    def _mutes(self, entity: Entity, muted: Json) -> tuple[Change, ...]:
        ways = (Action.MUTE if muted else Action.UNMUTE,) if isinstance(muted, bool) else _MUTING
        return tuple(self.change(entity, way, {}) for way in ways)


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
