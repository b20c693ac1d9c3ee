"""The embedded demo home: a small imitation of Home Assistant that speaks its real protocol."""
