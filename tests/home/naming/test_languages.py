import pytest
from home_assistant_intents import get_languages

from ambient_bridge.home.ranking import ranked
from tests.home.naming.homes import home_of, reach, thing

BOTH = "light.a light.b"


def home_in(language, area, first, second):
    lights = thing("light.a", first, area), thing("light.b", second, area), thing("light.c", "Zzz", "Yyy")
    return home_of(*lights, thing("switch.d", "Xxx", area), language=language)


@pytest.mark.parametrize(
    ("language", "names", "targets"),
    [
        (
            "de",
            ("Küche", "Stehlampe", "Decke"),
            {
                "die Stehlampe": "light.a",
                "die Stehlampe in der Küche": "light.a",
                "the Stehlampe light": "light.a",
                "die Lichter in der Küche": BOTH,
                "alle Lampen in der Küche": BOTH,
                "Küchenlampen": BOTH,
                "das Licht in der Küche": "ambiguous",
                "die andere Stehlampe": "not_found",
                "nicht die Stehlampe": "not_found",
            },
        ),
        (
            "fr",
            ("Entrée", "Applique", "Lampe de chevet"),
            {
                "l'applique": "light.a",
                "la lampe de chevet de l'entrée": "light.b",
                "les lumières de l’entrée": BOTH,
                "la lumière de l'entrée": "ambiguous",
                "l'autre applique": "not_found",
            },
        ),
        ("es", ("Cocina", "Techo", "Mesa"), {"las luces de la cocina": BOTH, "la luz del techo": "light.a"}),
        ("pt-BR", ("Sala", "Teto A", "Mesa"), {"as luzes da sala": BOTH, "o teto": "light.a", "mesa a": "not_found"}),
        ("nl", ("Keuken", "Plafond", "Tafel"), {"de keukenlampen": BOTH, "het plafond": "light.a"}),
        (
            "sv",
            ("Kök", "Taklampa", "Bord"),
            {"taklampan": "light.a", "lamporna i köket": BOTH, "lampan i köket": "ambiguous"},
        ),
        ("zh-Hans", ("阳台", "吊灯", "壁灯"), {"阳台的吊灯": "light.a", "阳台的灯": "ambiguous", "台灯": "not_found"}),
        ("ja", ("リビング", "スタンド", "天井"), {"リビングのスタンド": "light.a", "リビングの照明": "ambiguous"}),
        ("he", ("סלון", "מנורה", "תקרה"), {"המנורה": "light.a"}),
        ("en", ("Hall", "Applique", "Heater"), {"l'applique": "light.a", "den heater": "not_found"}),
        ("xx", ("Hall", "Sconce", "Ceiling"), {"the sconce": "light.a"}),
    ],
)
def test_articles_and_kinds_work_in_the_language_of_the_home(language, names, targets):
    home = home_in(language, *names)
    assert {target: reach(home, target) for target in targets} == targets


def test_search_knows_them_too():
    assert ranked(home_in("de", "Küche", "Stehlampe", "Decke"), "die Lichter in der Küche") == BOTH.split()
    assert ranked(home_in("en", "Küche", "Stehlampe", "Decke"), "die Stehlampe") == ["light.a"]


def test_the_templates_of_every_language_can_be_read():
    for language in get_languages():
        assert reach(home_in(language, "Hall", "Sconce", "Ceiling"), "the hall lights") == BOTH, language


def test_a_compound_is_not_cut_where_its_first_part_begins_two_places():
    toilet, garden = thing("light.a", "Spot", "Gäste-WC"), thing("light.b", "Strahler", "Garten")
    home = home_of(toilet, garden, thing("light.c", "Decke", "Gästezimmer"), areas=["Gartenhaus"], language="de")
    assert [reach(home, target) for target in ("Gästelampe", "Gartenlampe")] == ["not_found", "light.b"]
