"""Questions about more records than fit one reply."""

import asyncio
import time
from datetime import UTC, datetime

import pytest

from ambient_bridge.hub.pool import MOST_REPLY_BYTES, MOST_SOCKETS
from ambient_bridge.mcp_server.chart import CHART_RESULT_KEY
from ambient_bridge.views.past.charts import MOST_POINTS
from tests.fixtures.recorded import add_past, recorded
from tests.realhub.process import RealHub

HISTORY = "ha_get_entity_history"
END = time.time() // 3600 * 3600 - 3600
START = END - 6 * 86400
WINDOW = {"start": datetime.fromtimestamp(START, UTC).isoformat(), "end": datetime.fromtimestamp(END, UTC).isoformat()}

# Rows lie on round figures, where the hub would overlook one if a slice ended there.
POWER = [(START - 10, 7)] + [(START + 20 * n, {9000: 9999, 17000: -5}.get(n, n % 977)) for n in range(1, 25_920)]
BURST = [(START - 10, 0)] + [(START + 86400 + n / 1000, n) for n in range(1, 70_001)]
MOTION = [(START - 10, "off")] + [(START + 40 * n, "on" if n % 2 else "off") for n in range(1, 12_960)]
SEEN = [(START + 40 * n, f"visit {n}") for n in range(1, 12_000)]


@pytest.fixture(scope="module")
def crowded_hub(_home_assistant, tmp_path_factory):
    entities = [
        {"id": "sensor.power", "name": "Power", "state": 1, "unit": "W", "past": [[9 * 24 * 60, "0"]]},
        {"id": "sensor.burst", "name": "Burst", "state": 1, "unit": "W"},
        {"id": "sensor.seen", "name": "Seen", "state": "never"},
        {"id": "binary_sensor.busy", "name": "Busy", "state": "off"},
    ]
    hub = RealHub(tmp_path_factory.mktemp("crowded-hub"), home={"entities": entities}).start()
    recorded(hub)
    for entity, rows in zip(entities, (POWER, BURST, SEEN, MOTION), strict=True):
        add_past(hub, entity["id"], rows)
    yield hub
    hub.kill()


def epoch(stamp):
    return datetime.fromisoformat(stamp).timestamp()


def mean_since(start, rows):
    ends = [at for at, _ in rows[1:]] + [END]
    area = sum(value * (end - max(at, start)) for (at, value), end in zip(rows, ends, strict=True) if end > start)
    return round(area / (END - start), 2)


@pytest.mark.parametrize(("entity_id", "rows"), [("sensor.power", POWER), ("sensor.burst", BURST)])
async def test_every_row_counts_once_and_none_comes_by_the_socket_of_the_states(connect, crowded_hub, entity_id, rows):
    assistant = await connect(crowded_hub)
    link = assistant.bridge.hub
    states = (await link.socket()).connection
    before = states.bytes_read

    result = await assistant.raw(HISTORY, entity_id=entity_id, **WINDOW)

    history, values = result.structured_content, [value for _, value in rows]
    assert (history["total"], history["notes"], epoch(history["window"]["start"])) == (len(rows) - 1, [], START)
    figures = [history["summary"][name] for name in ("min", "max", "mean")]
    assert figures == [min(values), max(values), mean_since(START, rows)]
    assert [row["state"] for row in history["changes"]] == [str(value) for value in values[:-26:-1]]
    points = result.meta[CHART_RESULT_KEY]["points"]
    assert len(points) <= MOST_POINTS
    assert {min(values), max(values)} <= {value for _, value in points}
    assert (states.bytes_read - before < MOST_REPLY_BYTES / 50, link.connections) == (True, 1)


async def test_the_logbook_and_the_changes_count_every_row_once(connect, crowded_hub):
    assistant = await connect(crowded_hub)
    log = await assistant.call("ha_get_logbook", entity_id="Busy", **WINDOW)
    changes = await assistant.call("ha_get_recent_changes", entity_id="Busy", **WINDOW)
    states = (await assistant.call(HISTORY, entity_id="Busy", **WINDOW))["summary"]["states"]
    assert log["total"] == changes["total"] == sum(state["times"] for state in states) == len(MOTION) - 1
    assert [state["seconds"] for state in states] == [3 * 86400] * 2
    for rows in (log["entries"], changes["changes"]):
        assert [(epoch(row["at"]), row["state"]) for row in rows] == MOTION[:-26:-1]


async def test_past_the_bound_the_window_is_cut_and_the_figures_are_true_of_it(connect, crowded_hub, monkeypatch):
    monkeypatch.setattr("ambient_bridge.hub.recorder.MOST_BYTES", 50_000)
    assistant = await connect(crowded_hub)
    history = await assistant.call(HISTORY, entity_id="sensor.power", **WINDOW)
    start = epoch(history["window"]["start"])
    assert history["summary"]["mean"] == pytest.approx(mean_since(start, POWER), abs=0.02)
    assert history["total"] == sum(at > start for at, _ in POWER)
    answers = [history, await assistant.call("ha_find_activity_cause", entity_id="Busy", state="unknown", **WINDOW)]
    answers += [
        await assistant.call(f"ha_get_{tool}", entity_id="Busy", **WINDOW) for tool in ("logbook", "recent_changes")
    ]
    for answer in answers:
        assert epoch(answer["window"]["start"]) > START
        assert "covers only the newest" in answer["notes"][0]


async def test_statistics_past_the_bound_are_refused_with_advice(connect, still_hub, monkeypatch):
    monkeypatch.setattr("ambient_bridge.hub.statistics.MOST_READINGS", 100)
    assert "shorter window" in (await (await connect(still_hub)).error("ha_get_energy"))["hint"]


async def test_a_cause_reads_back_only_as_far_as_the_change(connect, crowded_hub, monkeypatch):
    monkeypatch.setattr("ambient_bridge.hub.recorder.MOST_BYTES", 50_000)
    cause = await (await connect(crowded_hub)).call("ha_find_activity_cause", entity_id="Busy", state="off", **WINDOW)
    assert (epoch(cause["at"]), cause["was"], "newest" in str(cause["notes"])) == (END - 80, "on", False)


async def test_endless_different_states_are_counted_but_not_timed(connect, crowded_hub):
    history = await (await connect(crowded_hub)).call(HISTORY, entity_id="sensor.seen", **WINDOW)
    assert (history["total"], history["summary"]) == (len(SEEN) - 1, {"first": "visit 1", "last": "visit 11999"})
    assert "shorter window" in history["notes"][-1]


async def test_many_questions_at_once_share_a_few_sockets(connect, crowded_hub, relay):
    wire = await relay(crowded_hub)
    assistant = await connect(wire)
    await asyncio.gather(*(assistant.call(HISTORY, entity_id="Busy", last="3h") for _ in range(12)))
    assert 1 < wire.connections <= 1 + MOST_SOCKETS


async def test_a_change_keeps_its_cause_from_an_earlier_slice(connect, hub, monkeypatch):
    wait = {"wait_template": "{{ is_state('binary_sensor.entrance_door', 'on') }}"}
    trigger = {"trigger": "state", "entity_id": "light.desk"}
    actions = [wait, {"action": "light.turn_on", "entity_id": "light.study"}]
    automation = hub.save_automation("late", {"triggers": [trigger], "actions": actions})
    since = datetime.now(UTC).isoformat()
    hub.set_state("light.desk", "unknown")
    recorded(hub)
    between = time.time()
    hub.set_state("binary_sensor.entrance_door", "on")
    hub.wait_for_state("light.study", "on")
    recorded(hub)
    assistant = await connect(hub)
    end = time.time()
    monkeypatch.setattr("ambient_bridge.hub.recorder._FIRST_SECONDS", end - between)
    start = datetime.fromtimestamp(epoch(since) - 60, UTC).isoformat()
    log = await assistant.call("ha_get_logbook", start=start, end=datetime.fromtimestamp(end, UTC).isoformat())
    assert next(row for row in log["entries"] if row.get("entity_id") == "light.study")["by"] == automation
