"""Edits of entities, devices, areas and labels."""
