"""The parts of `loosening.py`: what changes to the registries would make of the home, and of every verdict."""
