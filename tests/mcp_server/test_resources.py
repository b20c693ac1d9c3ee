import json
import re

import mcp_types as types
import pytest
from mcp.shared.exceptions import MCPError

from ambient_bridge.tools.catalogue import all_tools
from tests.fixtures.writes import COMFORT

HIDING = COMFORT + '[[hide]]\nname = "Private"\nentities = ["light.bedroom_ceiling"]'


async def read(assistant, uri):
    return json.loads((await assistant.client.read_resource(uri)).contents[0].text)


async def test_every_listed_resource_reads_and_holds_no_secret(hub, connect):
    assistant = await connect(hub)

    listed = [str(resource.uri) for resource in (await assistant.client.list_resources()).resources]
    texts = {uri: (await assistant.client.read_resource(uri)).contents[0].text for uri in listed}

    names = {"entities", "areas", "scenes", "automations", "helpers", "schedules", "security", "system", "logs"}
    assert {f"home://{name}" for name in names} < texts.keys()
    assert all(2 < len(text) <= 40_000 and "CANARY" not in text for text in texts.values())
    assert "Bedroom Window" in texts["home://security"]
    assert "input_boolean.guest_mode" in texts["home://helpers"]


@pytest.mark.parametrize(
    ("uri", "words"),
    [
        ("home://entities/light.study", "台灯"),
        ("home://entities/desk%20lamp", "light.desk"),
        ("home://areas/K%C3%BCche", "Kitchen"),
        ("home://scenes/scene.welcome", "lock.main_entrance"),
        ("home://automations/automation.hallway_motion_light", "binary_sensor.hallway_motion"),
        ("home://helpers/input_select.house_mode", "Evening"),
    ],
)
async def test_a_template_reads_one_item(hub, connect, uri, words):
    assert words in json.dumps(await read(await connect(hub), uri), ensure_ascii=False)


async def test_a_list_is_paged_and_leaves_out_what_is_hidden(hub, connect):
    assistant = await connect(hub, policy=HIDING)

    first = await read(assistant, "home://entities")
    rest = await read(assistant, re.search(r"home://\S+", first["hint"])[0])

    ids = {row["entity_id"] for page in (first, rest) for row in page["entities"]}
    assert ids == {state["entity_id"] for state in hub.command("get_states")} - {"light.bedroom_ceiling"}


@pytest.mark.parametrize(("era", "code"), [("modern", -32602), ("legacy", -32002)])
async def test_a_hidden_item_is_as_missing_as_an_invented_one(hub, serve, era, code):
    assistant = await (await serve(hub, policy=HIDING)).assistant(era)

    for uri in ("home://entities/light.bedroom_ceiling", "home://entities/light.invented", "home://x", "file:///x"):
        with pytest.raises(MCPError) as raised:
            await read(assistant, uri)
        assert (raised.value.error.code, raised.value.error.data["error"]) == (code, "not_found")


async def test_completions_come_from_the_visible_home(hub, connect):
    client = (await connect(hub, policy=HIDING)).client

    async def complete(reference, name, value):
        return (await client.complete(reference, {"name": name, "value": value})).completion

    entity = types.ResourceTemplateReference(uri="home://entities/{entity_id}")
    assert (await complete(entity, "entity_id", "desk lam")).values == ["light.desk"]
    everything = await complete(entity, "entity_id", "")
    assert (len(everything.values), everything.has_more) == (100, True)
    scene = types.ResourceTemplateReference(uri="home://scenes/{routine}")
    assert (await complete(scene, "routine", "")).values == ["scene.evening", "scene.welcome"]
    assert (await complete(types.PromptReference(name="house_summary"), "area", "KÜCH")).values == ["kitchen"]


async def test_each_prompt_names_only_tools_that_exist(demo, connect):
    client = (await connect(demo)).client
    prompts = (await client.list_prompts()).prompts

    assert len(prompts) == 13
    for prompt in prompts:
        arguments = {argument.name: 'The "Den" {subject}' for argument in prompt.arguments}
        text = (await client.get_prompt(prompt.name, arguments)).messages[0].content.text
        named = set(re.findall(r"\bha_\w+", text))
        assert named
        assert named <= all_tools().keys()
        assert ('"The \\"Den\\" {subject}"' in text) is bool(arguments)


@pytest.mark.parametrize(
    ("name", "arguments"), [("invented", {}), ("review_automation", {}), ("daily_report", {"x": "y"})]
)
async def test_a_bad_prompt_request_is_refused(demo, connect, name, arguments):
    with pytest.raises(MCPError):
        await (await connect(demo)).client.get_prompt(name, arguments)
