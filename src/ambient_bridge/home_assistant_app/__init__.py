"""The bridge as a Home Assistant app: what its container does before it serves.

The tests run the entry point behind a simulated Supervisor, with a real Home Assistant and Chromium. `config.yaml`,
`repository.yaml` and the translations passed the schemas of the August 2026 Supervisor, with no key dropped.
"""
