"""What a client can have one speaker say or play, as steps with empty words and addresses."""

from collections.abc import Iterator

from ambient_bridge.control.planning.steps import Step
from ambient_bridge.control.requests.announce import AnnounceRequest, announcement_on
from ambient_bridge.control.requests.notification import NotificationRequest
from ambient_bridge.control.requests.play_media import PlayMediaRequest
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change, Command
from ambient_bridge.home.devices.media_player import PLAY_MEDIA, playback
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import GUARDED
from ambient_bridge.home.sounds import SPEAKER_DOMAINS, notifier_speaks
from ambient_bridge.home.visible import VisibleHome


def is_speaking_notifier(entity: Entity) -> bool:
    """Tell whether a notification to this entity is read out, and so is judged as an announcement."""
    return entity.domain == "notify" and notifier_speaks(entity)


def speaker_steps(home: VisibleHome, entity: Entity, path: tuple[Entity, ...]) -> Iterator[tuple[str, Step]]:
    """Yield a tool and a step for each way in which it plays or announces. `path` has the groups that lead to it."""
    via = tuple(group.id for group in path)
    if is_speaking_notifier(entity):
        spoken = Change(Action.ANNOUNCE, same_as=frozenset({Action.NOTIFY}))
        yield NotificationRequest.tool, Step(Effect(entity, spoken, via, path))
    if entity.domain not in SPEAKER_DOMAINS or home.kind_of(entity) in GUARDED:
        return
    commands: list[tuple[str, Command]] = []
    if entity.domain == "media_player" and entity.supports(PLAY_MEDIA):
        for action in (Action.PLAY, Action.PLAY_ADDRESS):
            commands.append((PlayMediaRequest.tool, playback(entity, Change(action), "", "music")))
    announcement = announcement_on(home.whole, entity, "")
    if announcement:
        commands.append((AnnounceRequest.tool, announcement))
    for tool, command in commands:
        yield tool, Step(Effect(entity, command.change, via, path), command.moves if entity.available else ())
