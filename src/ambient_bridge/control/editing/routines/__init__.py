"""Edits of automations, scripts and scenes."""
