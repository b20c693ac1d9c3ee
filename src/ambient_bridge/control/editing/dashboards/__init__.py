"""Edits of dashboards."""
