"""Edits of Home Assistant's configuration. Each is a `Revision` of an `Editable`, and all take the same way.

A part imports only from the rows below its own:

    undoing                  Inverts stored revisions.
    table                    Finds every `Editable`.
    routines, registries,    The kinds of edit. Each says how it is read, judged and spelled for Home Assistant.
      dashboards, helper_entities, calendar_events
    validation, comparing    Find what is wrong with a definition, and whether a change would loosen a rule.
    withholding              Puts back what a client was not shown.
    revising                 Makes the step: its diff, its check, its undo record and the refusal to overwrite.

A new module directly in this package also needs its place among these layers in `pyproject.toml`.
"""
