"""The chart view in Chromium, inside a page that hosts it as an MCP Apps client does."""

import pytest

from ambient_bridge.mcp_server.chart import CHART_MIME_TYPE, CHART_URI

HOST = """async ([html, result, hostContext]) => {
  document.body.style.margin = 0;
  const frame = Object.assign(document.createElement("iframe"), { sandbox: "allow-scripts", srcdoc: html });
  frame.style = "display: block; width: 100%; height: 0; border: 0";
  window.heard = [];
  window.tell = (message) => frame.contentWindow.postMessage({ jsonrpc: "2.0", ...message }, "*");
  addEventListener("message", ({ data }) => {
    heard.push(data);
    if (data.method === "ui/initialize") {
      const hostInfo = { name: "host", version: "1" };
      tell({ id: data.id, result: { protocolVersion: "2026-01-26", hostInfo, hostCapabilities: {}, hostContext } });
    } else if (data.method === "ui/notifications/initialized") {
      tell({ method: "ui/notifications/tool-input", params: { arguments: {} } });
      tell({ method: "ui/notifications/tool-result", params: result });
    } else if (data.method === "ui/notifications/size-changed") {
      frame.style.height = `${data.params.height}px`;
    }
  });
  document.body.append(frame);
}"""
MARCH_WEEK = {"start": "2025-03-14", "end": "2025-03-21", "compare_previous": True}
FORMS = {
    "line": ("ha_get_entity_history", {"entity_id": "sensor.bedroom_temperature"}, {".line": 2, ".gap": 1}),
    "states": ("ha_get_entity_history", {"entity_id": "Entrance Door"}, {".held": 2, ".resting": 3}),
    "bars": ("ha_get_statistics", {"entity_id": "sensor.march_energy", **MARCH_WEEK}, {".bar": 7, ".bar-before": 7}),
    "band": ("ha_get_statistics", {"entity_id": "March Attic", "start": "2025-03-01", "last": "6h"}, {".band": 2}),
    "ranking": ("ha_get_energy", MARCH_WEEK, {".rank": 4, ".rank i": 8}),
}


@pytest.fixture
async def show(connect, storied_hub, open_page):
    """`await show(tool, arguments)` gives the host's page and the view's frame, once the result is drawn."""
    assistant = await connect(storied_hub)

    async def show(tool, arguments, *, width=320, theme="light"):
        (resource,) = (await assistant.client.read_resource(CHART_URI)).contents
        assert resource.mime_type == CHART_MIME_TYPE
        result = (await assistant.raw(tool, **arguments)).model_dump(mode="json", by_alias=True, exclude_none=True)
        viewport = {"width": width, "height": 700}
        page = await open_page(viewport=viewport, is_mobile=False, timezone_id="America/Los_Angeles")
        page.on("request", lambda request: pytest.fail(f"The view asked for {request.url}"))
        await page.evaluate(HOST, [resource.text, result, {"theme": theme, "locale": "en-GB"}])
        view = page.frame_locator("iframe")
        await view.locator("#status").filter(has_not_text="Waiting").wait_for(state="attached")
        return page, view

    return show


async def test_the_three_tools_name_the_view(connect, still_hub):
    tools = (await (await connect(still_hub)).client.list_tools()).tools
    charted = {tool.name for tool in tools if (tool.meta or {}).get("ui") == {"resourceUri": CHART_URI}}
    assert charted == {"ha_get_entity_history", "ha_get_statistics", "ha_get_energy"}


@pytest.mark.parametrize("form", FORMS)
async def test_each_form_is_drawn_within_a_narrow_frame_that_takes_its_height(show, form):
    tool, arguments, marks = FORMS[form]
    page, view = await show(tool, arguments)
    await view.locator(next(iter(marks))).first.wait_for(state="attached")
    assert {mark: await view.locator(mark).count() for mark in marks} == marks
    assert "NaN" not in await view.locator("#plot").inner_html()
    width, height = await view.locator("body").evaluate("body => [body.scrollWidth, body.offsetHeight]")
    assert width == 320
    await page.wait_for_function(
        "height => Math.abs(document.querySelector('iframe').offsetHeight - height) < 2", arg=height
    )


async def test_names_are_text_and_times_are_the_homes(show):
    _, view = await show(*FORMS["bars"][:2], width=640)
    await view.get_by_role("heading", name="March <img src=x onerror=alert(1)>").wait_for()
    assert await view.locator("img").count() == 0
    assert await view.locator("#span").inner_text() == "14 Mar, 00:00 – 21 Mar, 00:00 · Europe/Berlin"
    assert await view.locator("dd").all_inner_texts() == ["264 kWh", "168 kWh", "+57.1%"]
    assert [f"{day} Mar" for day in range(14, 21)] == (await view.locator("svg text").all_text_contents())[-7:]
    await view.locator("#plot").press("ArrowRight")
    assert await view.locator("#tip").inner_text() == "24 kWh\nPrevious: 24 kWh\n14 Mar, 00:00 – 15 Mar, 00:00"
    await view.locator("#plot").hover(position={"x": 590, "y": 100})
    await view.get_by_text("48 kWh Previous: 24 kWh 20 Mar").wait_for()


async def test_it_follows_the_hosts_theme_and_width_and_answers_its_requests(show):
    page, view = await show(*FORMS["line"][:2], theme="dark")
    paper = "body => getComputedStyle(body).backgroundColor"
    assert await view.locator("body").evaluate(paper) == "rgb(28, 30, 34)"
    await page.evaluate("tell({method: 'ui/notifications/host-context-changed', params: {theme: 'light'}})")
    await page.evaluate("tell({id: 7, method: 'ui/resource-teardown', params: {}})")
    await page.wait_for_function("heard.some(message => message.id === 7 && message.result)")
    assert await view.locator("body").evaluate(paper) == "rgb(255, 255, 255)"
    await page.set_viewport_size({"width": 700, "height": 700})
    await view.locator("svg[viewBox^='0 0 668 ']").wait_for()
    assert (await page.evaluate("heard"))[0]["params"]["protocolVersion"] == "2026-01-26"


async def test_an_error_leaves_one_quiet_line(show):
    _, view = await show("ha_get_entity_history", {"entity_id": "sensor.none"})
    await view.get_by_text("There is nothing to chart.").wait_for()
    assert await view.locator("#chart").is_hidden()
