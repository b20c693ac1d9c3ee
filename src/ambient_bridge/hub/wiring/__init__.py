"""How helper entities are made from others, as far as Home Assistant gives it out. None of it is shown or logged."""
