"""The app's options, as the Supervisor writes them from its Configuration tab. `config.yaml` declares the same."""

import json
from pathlib import Path

from ambient_bridge.errors import ConfigurationError

OPTION_TYPES = {"read_only": bool, "public_url": str}
"""Each option is the setting of the same name."""
CORRECT_IT = "Correct it on the app's Configuration tab, save, and start the app again."
_SAVE_AGAIN = "Save the app's Configuration tab, and start the app again."
_WANTED = {bool: "true or false", str: "text"}


def read_options(file: Path) -> dict[str, object]:
    """Return the options that are set. One that is left out keeps its setting's default."""
    try:
        written = json.loads(file.read_bytes())
    except OSError as error:
        raise ConfigurationError(f"The options in {file} cannot be read: {error.strerror}.", _SAVE_AGAIN) from None
    except (ValueError, RecursionError):
        written = None
    if not isinstance(written, dict):
        raise ConfigurationError(f"The options in {file} are not a JSON object.", _SAVE_AGAIN)
    options = {name: value for name, value in written.items() if value is not None}
    for name, value in options.items():
        if name not in OPTION_TYPES:
            known = " and ".join(OPTION_TYPES)
            raise ConfigurationError(f"The app has no option {name[:80]!r}, only {known}.", CORRECT_IT)
        if not isinstance(value, OPTION_TYPES[name]):
            raise ConfigurationError(f"The option {name} must be {_WANTED[OPTION_TYPES[name]]}.", CORRECT_IT)
    return options
