"""The one package that knows Home Assistant's wire format.

Readers hold a `client.Hub`, which cannot write. The executor changes the home through `writer`.

Home Assistant 2025.12 differs from later releases: it gives logbook entries no `run_id`, starts fewer entity names with
their device's, refuses `exclude` in a script's target, and takes triggers such as `light.turned_on` only when they are
switched on in Labs.
"""
