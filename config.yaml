# The Home Assistant app. It is at the root because the Supervisor builds from the folder that holds this file.
name: Ambient Bridge
version: "0.1.0"
slug: ambient_bridge
description: The safe way to give ChatGPT, Claude or any MCP client your home.
arch:
  - aarch64
  - amd64
# A notification's link opens /app/SLUG, which older releases may lack.
homeassistant: "2026.2.0"
homeassistant_api: true

ingress: true
ingress_port: 8099
panel_admin: true
panel_icon: mdi:shield-home
panel_title: Ambient Bridge

# Other apps, such as a tunnel, reach this port even while it is not published.
ports:
  8000/tcp: null
watchdog: "tcp://[HOST]:[PORT:8000]"
# Stopped for a backup, so that the copy of the database is consistent.
backup: cold
# A write that is under way is seen to its end before the bridge stops.
timeout: 60

options:
  read_only: true
  public_url: ""
schema:
  read_only: bool
  public_url: str?
