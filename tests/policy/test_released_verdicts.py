"""Files of version 1 give the verdicts on mowers, calendars and speakers that they gave in the first release."""

import pytest

from ambient_bridge.control.planning.expand import expand
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.control.requests.call_action import CallActionRequest
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Effect, strictest
from tests.planner.paper_home import PaperHome, entity

MOWER, CALENDAR, PLAYER = "lawn_mower.m", "calendar.c", "media_player.p"
ADDRESS = {"media_content_id": "http://127.0.0.1/a.mp3", "media_content_type": "music"}
CALLS = [
    ("lawn_mower.start_mowing", MOWER, {}),
    ("calendar.create_event", CALENDAR, {"summary": "Tea"}),
    ("media_player.play_media", PLAYER, ADDRESS),
    ("tts.speak", "tts.t", {"media_player_entity_id": PLAYER, "message": "Tea"}),
]
STEPS = [f"{{action: {service}, entity_id: {target}, data: {data}}}" for service, target, data in CALLS]
SERVICES = f"services = {[service for service, _, _ in CALLS]}"
THEM = f"entities = {[MOWER, CALENDAR, PLAYER]}"
OTHER = 'kinds = ["other"]'
BASE = 'version = 1\n[[allow]]\nkinds = ["script", "light", "media"]\n'
GRANTED = f"[[allow]]\n{SERVICES}\n"
ALLOWED = f"[[allow]]\n{OTHER}\n"
LETTERS = {"allow": "y", "confirm_required": "?", "deny": "n"}

# The verdicts on CALLS made through ha_call_action, as steps of scripts and as knock-ons, and on a note on the mower
# and on the calendar. A dash stands where the target is hidden.
RELEASED = [
    ("", "nnnn yyyy yyyy nn"),
    (GRANTED, "yyyy yyyy yyyy nn"),
    (f'{GRANTED}actions = ["run"]', "yyny yyyy yyyy nn"),
    (f'{GRANTED}actions = ["set", "start", "play"]', "nnyn yyyy yyyy nn"),
    (f"{GRANTED}{OTHER}", "yynn yyyy yyyy nn"),
    (f"{GRANTED}{THEM}", "yyyn yyyy yyyy nn"),
    (f"{GRANTED}[[deny]]\n{OTHER}", "nnyn nnyy ??yy nn"),
    (f'{GRANTED}[[deny]]\n{OTHER}\nactions = ["run"]', "nnyn yyyy yyyy nn"),
    (f'{GRANTED}[[deny]]\n{OTHER}\nactions = ["set"]', "yyyy nnyy ??yy nn"),
    (f'{GRANTED}[[deny]]\nactions = ["play"]', "yynn yynn yy?? nn"),
    (f"{GRANTED}[[confirm]]\n{OTHER}", "??y? yyyy ??yy nn"),
    (f'{GRANTED}[[confirm]]\n{OTHER}\nactions = ["run"]\n[[trust]]\n{OTHER}', "??y? yyyy yyyy nn"),
    (f"{GRANTED}[[confirm]]\n{SERVICES}\n[[trust]]\n{THEM}", "??y? yyyy yyyy nn"),
    (f'{GRANTED}[[confirm]]\nkinds = ["media"]\n[[trust]]\nkinds = ["media"]', "yyy? yyyy yyyy nn"),
    (ALLOWED, "nnnn yyyy yyyy yy"),
    (f'{ALLOWED}actions = ["note"]', "nnnn yyyy yyyy yy"),
    (f'{ALLOWED}actions = ["note", "start"]', "nnnn yyyy yyyy yy"),
    (f"{ALLOWED}[[confirm]]\n{OTHER}", "nnnn ??yy ??yy ??"),
    (f"{ALLOWED}[[confirm]]\n{OTHER}\n[[trust]]\n{OTHER}", "nnnn yyyy yyyy yy"),
    (f'{ALLOWED}[[confirm]]\n{OTHER}\n[[trust]]\nactions = ["set"]', "nnnn yyyy yyyy ??"),
    (f'{ALLOWED}[[confirm]]\n{OTHER}\n[[trust]]\nactions = ["start"]', "nnnn ??yy ??yy ??"),
    (f'{ALLOWED}[[confirm]]\n{OTHER}\n[[trust]]\nactions = ["run"]', "nnnn ??yy ??yy ??"),
    (f"{ALLOWED}[[confirm]]\n{OTHER}\n[[trust]]\nknock_ons = true", "nnnn ??yy yyyy ??"),
    (f"[[allow]]\n{THEM}\n[[confirm]]\n{THEM}", "nnnn ???? ???? ??"),
    (f"[[deny]]\n{THEM}", "nnnn nnnn ???? nn"),
    (f"[[hide]]\n{OTHER}", "--n- yyyy yyyy --"),
    (f"[[hide]]\n{THEM}", "---- yy?y yy?y --"),
]


@pytest.fixture(scope="module")
def paper():
    trigger = "{{trigger: state, entity_id: light.n{}}}".format
    automations = ", ".join(f"{{triggers: [{trigger(n)}], actions: [{step}]}}" for n, step in enumerate(STEPS))
    scripts = ", ".join(f"n{n}: {{sequence: [{step}]}}" for n, step in enumerate(STEPS))
    able = {"supported_features": 2**20 - 1}
    entities = [entity(id, "idle", attributes=able) for id in (MOWER, CALENDAR, PLAYER, "tts.t")]
    lights = [entity(f"light.n{n}") for n in range(len(STEPS))]
    return PaperHome(f"[{automations}]", f"{{{scripts}}}", entities=[*entities, *lights])


async def verdicts(context):
    async def on(step):
        effects = [step.effect, *step.entails, *(await expand(context, step)).effects]
        return LETTERS[strictest(context.decide(effect).decision for effect in effects)]

    async def doing(action, id):
        if id in context.home.hidden:
            return "-"
        return await on(Step(Effect(context.home.whole.entities[id], Change(action))))

    async def calling(service, target, data):
        if not context.home.hidden.isdisjoint([target, data.get("media_player_entity_id")]):
            return "-"
        [step] = await CallActionRequest(service=service, targets=[target], data=data).granted_steps(context)
        return await on(step)

    groups = [
        [await calling(*call) for call in CALLS],
        [await doing(Action.RUN, f"script.n{n}") for n in range(len(STEPS))],
        [await doing(Action.TURN_ON, f"light.n{n}") for n in range(len(STEPS))],
        [await doing(Action.NOTE, id) for id in (MOWER, CALENDAR)],
    ]
    return " ".join(map("".join, groups))


async def test_each_file_gives_the_released_verdicts(paper):
    assert [(rules, await verdicts(paper.context(BASE + rules))) for rules, _ in RELEASED] == RELEASED
