"""Takes the place of the library, so that Home Assistant's own integration loads and no packet is sent."""


def send_magic_packet(*_, **__):
    pass
