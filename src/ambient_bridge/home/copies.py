"""Long computing on one caller's view of the home, away from the event loop."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.worker import in_worker

T = TypeVar("T")


async def on_a_copy(home: VisibleHome, work: Callable[[VisibleHome], T]) -> T:
    """Return what `work` makes, in the worker, of the home as it is now."""
    copy = home.whole.copier()
    return await in_worker(lambda: work(replace(home, whole=copy())))
