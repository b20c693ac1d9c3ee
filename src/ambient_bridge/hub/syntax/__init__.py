"""Home Assistant's script syntax, read into the model of `home.routines`. What is not understood is marked so."""
