"""Cameras and images. Their attributes hold tokens and addresses, so nearly all stay out."""

from ambient_bridge.home.actions import Action
from ambient_bridge.home.devices.base import DeviceType
from ambient_bridge.home.kinds import Kind


class Camera(DeviceType):
    """A camera or an image. It offers a client no action, but a routine may switch it."""

    domains = ("camera", "image")
    kind = Kind.CAMERA
    attributes = frozenset({"motion_detection"})
    # Snapshots, recordings and streams are in the table of services: their data says where the picture goes.
    does = {
        "turn_on": Action.TURN_ON,
        "turn_off": Action.TURN_OFF,
        "enable_motion_detection": Action.SET,
        "disable_motion_detection": Action.SET,
    }


TYPE = Camera()
