"""Takes the place of the library, so that Home Assistant's own integration loads with no television."""

from unittest.mock import MagicMock

TV_TYPE_ENCRYPTED = "encrypted"
Keys = MagicMock()  # before Python 3.14, the integration's `Keys | str` is evaluated


class EncryptionRequired(Exception):
    pass


class SOAPError(Exception):
    pass


class RemoteControl:
    type = "plain"

    def __init__(self, *_):
        pass

    def get_device_info(self):
        return {"UDN": "telly", "friendlyName": "Telly"}

    def get_mute(self):
        raise OSError("The set is off.")
