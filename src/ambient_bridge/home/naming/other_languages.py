"""Everyday words for kinds that neither the hub's translations nor its voice assistant have, by their English word."""

KIND_WORDS = {
    "de": {
        "heating": "Heizung, Heizkörper",
        "gate": "Tor",
        "garage door": "Tor",
        "door": "Tür",
        "lock": "Türschloss",
        "alarm": "Alarmanlage",
        "plug": "Steckdose, Stecker",
        "tv": "Fernseher",
        "music": "Musik",
        "vacuum": "Saugroboter, Sauger",
        "mower": "Mähroboter, Mäher",
        "list": "Liste",
        "scene": "Szene",
        "automation": "Automatisierung",
    },
    "nl": {
        "heating": "verwarming, radiator",
        "gate": "poort",
        "garage door": "poort",
        "door": "deur",
        "plug": "stekker",
        "tv": "televisie",
        "music": "muziek",
        "speaker": "luidspreker",
        "mower": "robotmaaier",
        "list": "lijst",
    },
    "fr": {
        "heating": "chauffage, radiateur",
        "garage door": "porte de garage, porte du garage",
        "door": "porte",
        "lock": "serrure",
        "alarm": "alarme",
        "tv": "télé, télévision, téléviseur",
        "music": "musique",
        "speaker": "enceinte",
        "mower": "tondeuse",
        "list": "liste",
    },
    "es": {
        "heating": "calefacción, radiador",
        "gate": "portón",
        "garage door": "portón",
        "door": "puerta",
        "alarm": "alarma",
        "tv": "tele, televisión, televisor",
        "music": "música",
        "list": "lista",
        "scene": "escena",
    },
    "it": {
        "heating": "riscaldamento, termosifone",
        "gate": "portone",
        "garage door": "portone",
        "door": "porta",
        "alarm": "allarme",
        "tv": "televisione, televisore",
        "music": "musica",
        "list": "lista",
        "scene": "scena",
    },
    "pt": {
        "heating": "aquecimento, aquecedor",
        "gate": "portão",
        "garage door": "portão",
        "door": "porta",
        "alarm": "alarme",
        "plug": "tomada",
        "tv": "televisão, televisor",
        "music": "música",
        "list": "lista",
        "scene": "cena",
    },
}

COMPOUNDING = frozenset({"de", "gsw", "nl", "sv", "da", "nb", "nn", "fi"})
"""These languages write `garden gate` as one word, whose last part says what the thing is."""

ALL = frozenset({"all", "both", "alle"})
"""These make a plural of a word that has no other form for it, as in `alle Fenster`."""

PLURALS_BY_UMLAUT = ("rollläden", "rolläden")
"""Folded, these are the same as their singulars."""
