name: Ambient Bridge
