"""The rules that every tool's arguments and answers follow."""
