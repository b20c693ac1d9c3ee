"""The safe way to give an MCP client a Home Assistant home."""

from ambient_bridge.moved.importer import install as _install_moved_names

_install_moved_names()
