import json

import pytest

from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.routines.folding import folded, folded_parts, unfolded
from ambient_bridge.home.routines.redacting import redact_definition
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.trace_errors import ErrorReader

HOME = VisibleHome(Home([Entity("light.a"), Entity("lock.wine_vault", name="Wine Vault")]), {"lock.wine_vault"})
SECRETS = ["CANARY-x", "CANARY-7", "4711", 907153, "48.858372", 2.294481, "xK9fQ2mZp", "https://a.invalid/CANARY-path"]


def event(**data):
    return {"trigger": "event", "event_type": "zha_event", "event_data": data}


def call(**data):
    return {"action": "notify.phone", "data": data}


def given(**inputs):
    return {"use_blueprint": {"path": "a/b.yaml", "input": inputs}}


@pytest.mark.parametrize(
    "part",
    [
        event(command="on", device_ieee="00:15:8d:00:02:ab:cd:ef", cluster_id=1280, endpoint_id=1, args=[0, 43]),
        event(command="move_with_on_off", event=1002, action="OPEN_GARAGE", label="KeyPressed", subtype="button_2"),
        call(command=["volume_up"], message="{{ states('sensor.gone') }} °C", data={"ttl": 0, "priority": "high"}),
        call(option="Küche hell", source="HDMI 2", color_temp_kelvin=2700),
        {"variables": {"from": "07:30", "lamp": "light.gone", "late": "{{ now().strftime('%H:%M') > '22:00' }}"}},
        {"condition": "template", "value_template": "{{ state_attr('light.a', 'effect') in ['Regen', 'x'] }}"},
        {
            "fields": {
                "room": {"description": "Which", "default": "Büro", "selector": {"select": {"options": ["Büro"]}}}
            }
        },
        {"fields": {"warmth": {"default": 2700, "selector": {"color_temp": {"min": 2000, "max": 6500}}}}},
        given(lamp={"area_id": "buro"}, wait={"minutes": 5}, at="22:00:00", then=[{"delay": 4000}, call(ttl=1)]),
    ],
)
def test_structure_and_enumerated_values_are_shown(part):
    assert redact_definition(part, HOME) == part


@pytest.mark.parametrize("secret", SECRETS)
def test_a_secret_is_withheld_wherever_it_is_put(secret):
    templates = [
        f"{{{{ '{secret}' }}}}",
        f"{{{{ x == '{secret}' }}}}",
        f"{{{{ x in ['a', '{secret}'] }}}}",
        f"{{% if x %}}{secret}{{% endif %}}",
        f"{{# {secret} #}}{{{{ x }}}}",
        f"{{% raw %}}{{{{ {secret} }}}}{{% endraw %}}",
        f"{{{{ x | regex_match('^{secret}$') }}}}",
        f"{{{{ 'never closed {secret}",
        f"Use {secret} for {{{{ x }}}}",
    ]
    parts = [{"condition": "template", "value_template": template} for template in templates]
    for value in (secret, [secret], {"inner": secret}, *templates):
        parts += [call(message=value, url=value, extra=value, option=value, name=value), {"variables": {"x": value}}]
        parts += [event(command=value, action=value, args=value), given(x=value, then=[call(message=value)])]
        parts += [{"fields": {"x": {"default": value, "example": value, "selector": {"text": None}}}}]
    parts += [{"description": f"The gate code is {secret}."}, {"fields": {"pin": {"description": f"Use {secret}"}}}]
    needle = "CANARY" if "CANARY" in str(secret) else str(secret)
    for home in (HOME, None):
        assert [part for part in parts if needle in str(redact_definition(part, home))] == []


@pytest.mark.parametrize(
    ("part", "secret"),
    [
        (call(command=["KEY_4", "KEY_7", "KEY_1", "KEY_1"]), "7"),
        (call(message="{{ caller == '+49 171 234 567' }}"), "171"),
        (call(message="{{ words.get('wifi', 'sesame') }} {{ text | replace('X', 'sesame') }}"), "sesame"),
        ({"fields": {"gate_code": {"default": "4711", "selector": {"select": {"options": ["4711"]}}}}}, "4711"),
        ({"name": "A scene that is refused", "input_text.wifi": "sesame"}, "sesame"),
    ],
)
def test_a_secret_in_pieces_or_among_choices_is_withheld(part, secret):
    assert secret not in str(redact_definition(part, HOME))


def test_what_is_newly_shown_names_nothing_hidden():
    parts = [event(id="wine_vault"), call(message="{{ states('lock.wine_vault') }}{{ x == 'Wine Vault' }}")]
    assert "wine" not in str(redact_definition([*parts, given(door="lock.wine_vault")], HOME)).lower()


@pytest.mark.parametrize(
    ("error", "shown"),
    [
        ("In 'template' condition: TypeError: '>' not supported between instances of 'str' and 'int'", None),
        ("UndefinedError: 'dict object' has no attribute 'level'", None),
        ("Action notify.mobile_app_old_phone not found", None),
        ("Invalid value for input_number.a: 150.0 (range 30.0 - 70.0)", None),
        ("required key not provided at 'value'", None),
        ("offset unknown should be format 'HH:MM'", None),
        ("offset sesame should be format 'HH:MM'", "offset … should be format 'HH:MM'"),
        ("Template rendered invalid entity IDs: sesame", "Template rendered invalid entity IDs: …"),
        ("did you mean <Light.FLASH: 'flash'>? at 'sesame'", "did you mean 'flash'? at …"),
        ("KeyError: 'swordfish'", "KeyError: …"),
        ("The panel refused SWORDFISH and 4711", "The panel refused … and …"),
        ("Cannot reach https://a.invalid/abc or 10.0.0.5:80 as xK9fQ2mZp", "Cannot reach … or … as …"),
        ("It said 'don't use sesame' and \"sesame\"", "It said … and …"),
        ("Nobody is at 48.858372, 2.294481", "Nobody is at …, …"),
        (
            "ValueError: got 'sesame' when rendering template '{{ 'a' }}' but",
            "ValueError: got … when rendering template … but",
        ),
    ],
)
def test_an_error_keeps_its_type_and_wording_without_values(error, shown):
    raw = {"config": {"variables": {"word": "swordfish", "x": "{{ trigger.level }}"}}}
    assert ErrorReader(raw).shown(error) == (shown or error)


def test_every_part_of_a_long_definition_can_be_reached_and_any_page_unfolds_to_the_whole():
    steps = [{"delay": number} for number in range(300)]
    whole = {
        "description": "word " * 500,
        "variables": {f"a/{number}": number for number in range(300)},
        "actions": [{"choose": [{"conditions": "x", "sequence": steps}] * 2}, *steps],
    }
    pages, wanted, asked = [], [None], set()
    while wanted:
        page = folded(whole, wanted.pop(), room=2000)
        assert "actions" in page and len(json.dumps(page)) < 4000
        assert unfolded(page, whole) == whole
        wanted += set(folded_parts(page)) - asked
        asked.update(wanted)
        pages.append(json.dumps(page))
    assert all(any(json.dumps(value) in page for page in pages) for value in (*steps, whole["description"], "a/299"))
    with pytest.raises(InvalidArgument, match="earlier version"):
        unfolded(page, whole | {"mode": "single"})
    with pytest.raises(InvalidArgument, match="actions has positions 0 to 300"):
        folded(whole, "actions/999")
