"""One file for each write tool: its arguments, and the steps that they ask for."""
