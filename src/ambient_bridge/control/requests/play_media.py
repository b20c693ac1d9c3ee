"""`ha_play_media`: play the first thing that a player's own search finds, or what the client names by its ID.

An approval covers only the item that was found, and lapses if the search then finds another. Music Assistant, Sonos,
Jellyfin and Squeezebox players can search.
"""

from collections.abc import Sequence, Set
from dataclasses import replace
from typing import ClassVar, get_args
from urllib.parse import unquote_plus

from pydantic import Field

from ambient_bridge.approvals.effect_words import legible
from ambient_bridge.contract.arguments import Name
from ambient_bridge.contract.operations import UNAVAILABLE
from ambient_bridge.control.drafting import speakers
from ambient_bridge.control.drafting.plain_text import require_plain
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.request import Request
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.errors import MOST_CANDIDATES, Ambiguous, InvalidArgument, NotFound, Unsupported
from ambient_bridge.home import sounds
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.devices.media_player import PLAY_MEDIA, SEARCH_MEDIA, playback
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.targets import Selected
from ambient_bridge.hub import media
from ambient_bridge.redaction import redact

_PLAYERS = ("media_player",)
_CLASSES = get_args(sounds.MediaClass)
_OTHER_WORDS = {"song": "track", "tvshow": "tv_show", "show": "tv_show", "film": "movie", "radio": "channel"}


class PlayMediaRequest(Request):
    """The arguments of `ha_play_media`."""

    tool: ClassVar[str] = "ha_play_media"

    targets: list[Name] | None = None
    area: Name | None = None
    floor: Name | None = None
    query: Name | None = None
    media_id: str | None = Field(None, max_length=2000, description="A URL or the player's own ID")
    media_type: str | None = Field(None, max_length=64, description="Such as track, album, artist, playlist")

    async def draft(self, context: PlanContext) -> Sequence[Step]:
        """Return a step for each player that is named, and for one player in each place."""
        self._require_one_thing_to_play()
        speakers.require_no_blank_target(self.blanks, (self.targets, self.area, self.floor))
        home = context.home
        within = home.place(self.area, self.floor)
        players, places = speakers.resolve_targets(home, self.targets, within, _PLAYERS, self._is_able)
        for place in places:
            player = self._the_player_in(context, place)
            if all(named.entity.id != player.id for named in players):
                players.append(Selected(player))
        steps = [await self._step(context, player) for player in players]
        if all(step.skip for step in steps):
            raise self._unable(context, players[0].entity)
        return steps

    def _require_one_thing_to_play(self) -> None:
        if bool(self.query) == bool(self.media_id):
            raise InvalidArgument("Give either query or media_id.", "To resume playing, use ha_control with play.")
        for name in ("query", "media_id", "media_type"):
            require_plain(name, getattr(self, name) or "")
        if self.query and sounds.is_an_address(self.query):
            # Some players fetch an address in order to search for it.
            raise InvalidArgument("The query is an address.", "Pass an address as media_id.")
        if self.query and self._media_class not in (None, *_CLASSES):
            raise InvalidArgument(
                f"A search takes no media_type {self.media_type!r}.", f"Leave it out, or use: {', '.join(_CLASSES)}."
            )

    @property
    def _media_class(self) -> str | None:
        """Return the class of media to search for. Players file music as tracks or albums, so `music` is none."""
        word = "_".join((self.media_type or "music").lower().split())
        word = _OTHER_WORDS.get(word, word)
        return None if word == "music" else word

    def _is_able(self, player: Entity) -> bool:
        return player.supports(PLAY_MEDIA) and (not self.query or player.supports(SEARCH_MEDIA))

    def _the_player_in(self, context: PlanContext, place: Set[str] | None) -> Entity:
        """Return the one player that a place means. Several that each start by themselves would be out of step."""
        present = speakers.speakers_in(context.home, place, _PLAYERS)
        where = "in the home" if place is None else "there"
        if not present:
            raise NotFound(f"There is no media player {where}.", candidates=self._able_players(context))
        able = speakers.preferring(
            [player for player in present if self._is_able(player)],
            lambda player: not speakers.is_denied(context, player, Action.PLAY),
            lambda player: player.available,
        )
        if not able:
            raise self._unable(context, None, where)
        if place is not None and len({player.area_id for player in able}) == 1:
            is_to_watch = self._media_class in ("movie", "tv_show", "video")
            able = speakers.preferring(
                able,
                lambda player: (player.device_class == "tv") == is_to_watch,
                lambda player: player.state == "playing",
            )
        if len(able) > 1:
            candidates = [context.home.describe(player) for player in able[:MOST_CANDIDATES]]
            raise Ambiguous(f"{len(able)} players {where} can play that.", "Name one.", candidates=candidates)
        return able[0]

    def _able_players(self, context: PlanContext) -> list[str]:
        able = filter(self._is_able, speakers.speakers_in(context.home, None, _PLAYERS))
        return [context.home.describe(player) for player in able][:MOST_CANDIDATES]

    def _unable(self, context: PlanContext, player: Entity | None, where: str = "there") -> Unsupported:
        """Return the error for a player, or with None a place, that cannot play this. It names players that can."""
        task = "search for media and play it" if self.query else "play media"
        others = self._able_players(context)
        hint = f"These can: {', '.join(others)}." if others else "ha_control with play resumes what it had."
        if player:
            return Unsupported(f"{player.id} cannot {task}.", hint)
        return Unsupported(f"No player {where} can {task}.", hint)

    async def _step(self, context: PlanContext, player: Selected) -> Step:
        entity = player.entity
        play = speakers.effect_on(player, Change(Action.PLAY))
        if not entity.available:
            return Step(play, futile=UNAVAILABLE)
        if not self._is_able(entity):
            if not player.within:
                raise self._unable(context, entity)
            return Step(play, skip=self._unable(context, entity).message)
        if not self.query:
            return _by_id(player, self.media_id or "", self.media_type or "music")
        if speakers.is_denied(context, entity, Action.PLAY):
            # A client that may not play there learns nothing of its library.
            return Step(play)
        return await self._by_search(context, player, self.query)

    async def _by_search(self, context: PlanContext, player: Selected, query: str) -> Step:
        results = await media.search(context.hub, player.entity.id, query, self._media_class)
        if not results:
            hint = "Try fewer words, or leave media_type out." if self._media_class else "Try fewer or other words."
            raise NotFound(f"{player.entity.id} found nothing to play for {query!r}.", hint)
        item = results[0]
        if sounds.echoes_the_query(item.id, query):
            return _as_an_address(player, item.id, item.type)
        values = {"title": context.home.conceal(item.title), "media_type": item.media_class}
        command = playback(player.entity, Change(Action.PLAY, values), item.id, item.type)
        return Step(speakers.effect_on(player, command.change), command.moves)


def _by_id(player: Selected, media_id: str, media_type: str) -> Step:
    if sounds.may_be_an_address(media_id) or not sounds.is_a_library_type(media_type):
        return _as_an_address(player, media_id, media_type)
    change = Change(Action.PLAY, {"media_id": media_id, "media_type": media_type})
    command = playback(player.entity, change, media_id, media_type)
    return Step(speakers.effect_on(player, command.change), command.moves)


def _as_an_address(player: Selected, address: str, media_type: str) -> Step:
    """Return the step that plays an address which the client chose.

    The owner must be able to read all of it. Where redaction or URL encoding would hide a part, it is spelled out in
    the step's `detail`.
    """
    values = {"address": address, "media_type": media_type}
    command = playback(player.entity, Change(Action.PLAY_ADDRESS, values), address, media_type)
    step = Step(speakers.effect_on(player, command.change), command.moves)
    spellings = dict.fromkeys((address, unquote_plus(address)))
    if redact(values) == values and len(spellings) == 1:
        return step
    return replace(step, detail="\n".join(map(legible, (*spellings, f"Type: {media_type}"))), owner_only=True)
