"""The one mechanism of every edit: read, diff, judge, write, verify and undo."""
