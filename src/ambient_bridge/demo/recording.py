"""Load the recording of a real hub, with every time in it moved so that it ends now."""

import json
import re
import time
from datetime import UTC, datetime, timedelta
from importlib.resources import files
from typing import Any

Json = dict[str, Any]

_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+[+-]\d\d:\d\d")
_EARLIEST_EPOCH_TIME = 1e9


def iso(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat()


def epoch(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()


def load_recording() -> Json:
    recording = json.loads(files(__package__).joinpath("recording.json").read_bytes())
    now = time.time()
    sun = recording["states"]["sun.sun"]["attributes"]
    moved: Json = _shifted(recording, now - recording["recorded_at"])
    # The sun keeps its time of day.
    coming = {key: now + (epoch(value) - now) % 86400 for key, value in sun.items() if key.startswith("next_")}
    is_up = coming["next_setting"] < coming["next_rising"]
    moved["states"]["sun.sun"] |= {
        "attributes": {"friendly_name": "Sun"} | {key: iso(round(moment)) for key, moment in coming.items()},
        "history": [
            [coming["next_rising" if is_up else "next_setting"] - 86400, f"{'above' if is_up else 'below'}_horizon"]
        ],
    }
    return moved


def _shifted(value: Any, seconds: float) -> Any:
    match value:
        case dict():
            return {key: _shifted(item, seconds) for key, item in value.items()}
        case list():
            return [_shifted(item, seconds) for item in value]
        case float() if value > _EARLIEST_EPOCH_TIME:
            return value + seconds
        case str() if _TIMESTAMP.fullmatch(value):
            return (datetime.fromisoformat(value) + timedelta(seconds=seconds)).isoformat()
    return value
