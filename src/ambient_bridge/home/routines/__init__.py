"""Scenes, scripts and automations as data: one model, one walker, and what their targets mean."""
