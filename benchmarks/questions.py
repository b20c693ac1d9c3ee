"""What the servers are asked. The nth question is the same for each of them."""

from typing import NamedTuple

UNITS = 400
"""The devices that the smallest home, of 2,000 more entities, has."""
_WINGS = 40


class Phrase(NamedTuple):
    words: str
    first: str
    """A pattern for the ID of the entity that must come first."""


def light(number):
    return f"light.unit_{number * 7 % UNITS}_lamp"


def phrase(number):
    """Eight shapes by turns, from one entity among thousands of namesakes to a word that a fifth of the home has."""
    turn, shape = divmod(number, 8)
    # Beyond the wings' numbers, so that a unit's number means nothing else.
    unit, wing = _WINGS + turn * 7 % (UNITS - _WINGS), turn % _WINGS
    word = ("battery", "motion", "outlet", "temperature", "lamp")[turn % 5]
    return (
        Phrase(f"unit {unit} temperature", rf"sensor\.unit_{unit}_temperature"),
        Phrase(f"wing {wing} lamp", rf"light\.unit_{wing}_lamp"),
        Phrase(f"{word} unit {unit}", rf"\w+\.unit_{unit}_{word}"),
        Phrase(f"motion in wing {wing}", rf"binary_sensor\.unit_{wing}_motion"),
        Phrase(f"wing {wing}", rf"\w+\.unit_{wing}_\w+"),
        Phrase(f"wing {wing} temprature", rf"sensor\.unit_{wing}_temperature"),
        Phrase(f"unit {word}", rf"\w+\.unit_\d+_{word}"),
        Phrase("bedroom temperature", r"sensor\.bedroom_temperature"),
    )[shape]
