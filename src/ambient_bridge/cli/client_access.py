"""The way to let a client in from the command line. Only a preset that limits it needs the hub."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from ambient_bridge.cli import context
from ambient_bridge.control.policy_edits.client_access import ClientAccess
from ambient_bridge.control.policy_edits.editor import PolicyEditor
from ambient_bridge.errors import InvalidArgument, NotFound
from ambient_bridge.home.caller import CLI
from ambient_bridge.home.home import Home
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.client import Hub
from ambient_bridge.policy.loader import load_policy
from ambient_bridge.policy.presets import Preset, PresetChoice
from ambient_bridge.store.database import Database


@asynccontextmanager
async def access_with(preset: Preset, areas: Sequence[str]) -> AsyncIterator[tuple[ClientAccess, PresetChoice]]:
    """Yield the way to make a client, and this preset with its areas as IDs.

    A limit is checked against the home, since a running bridge would not load a file that fails a test there.
    """
    if (preset is Preset.GUEST) != bool(areas):
        raise InvalidArgument("--preset guest and --area go together.", "Give both, with one --area for each room.")
    settings = context.settings_with_database()
    home = Home()
    if preset is not Preset.FULL:
        async with Hub(settings).running() as hub:
            await hub.first_attempt()
            home = await hub.current()
    choice = PresetChoice(preset, tuple(sorted({_area_id(home, name) for name in areas})))
    with Database(settings.data_dir) as database:
        editor = PolicyEditor(settings, database, lambda: home)
        yield ClientAccess(database, editor, lambda: load_policy(settings.policy_in_force), by=CLI), choice


def _area_id(home: Home, name: str) -> str:
    try:
        return VisibleHome(home).area(name).id
    except NotFound as error:
        names = ", ".join(sorted(area.name for area in home.areas.values()))
        raise NotFound(error.message, f"The areas are: {names or 'none'}.") from None
