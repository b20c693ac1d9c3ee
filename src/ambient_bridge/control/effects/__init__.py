"""Seeing through a step: wrappers, scenes, scripts, and the automations that it may set off."""
