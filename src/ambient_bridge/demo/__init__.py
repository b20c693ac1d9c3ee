"""The embedded demo home: a small stand-in for Home Assistant that speaks its real protocol."""
