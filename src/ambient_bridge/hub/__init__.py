"""The one package that knows Home Assistant's wire format."""
