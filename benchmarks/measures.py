"""Each measure. A call whose answer is wrong raises, so that nothing is timed doing less than it should."""

import asyncio
import json
import re
import subprocess
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice
from statistics import median

from ambient_bridge.hub.client import Hub
from ambient_bridge.settings import settings_from
from benchmarks import questions
from benchmarks.servers import BIN, wait_for_home
from benchmarks.wire import LEGACY

TASKS = ("sensor", "light", "search", "summary", "switch")
_CALLS_A_TURN = 16
_SECONDS_A_TURN = 1


def _checked(contender, wire, task, number):
    started = time.perf_counter()
    text = wire.call(*contender.calls[task](number))
    seconds = time.perf_counter() - started
    if task == "light":
        assert questions.light(number) in text, text
    if contender.name.startswith("Ambient"):
        _check_the_bridge(task, number, json.loads(text))
    return seconds


def _check_the_bridge(task, number, answer):
    if task == "search":
        phrase = questions.phrase(number)
        assert re.fullmatch(phrase.first, answer["entities"][0]["entity_id"]), (phrase, answer)
    if task == "light":
        assert {row["decision"] for row in answer["actions"]} == {"allow"}, answer
    if task == "switch":
        assert answer["effects"][0]["outcome"] == "verified", answer


def timings(contenders, rounds):
    """The milliseconds of each call, by (name, task). The servers take turns, and the first round is a warm-up."""
    wires, seen, asked = [contender.wire() for contender in contenders], defaultdict(list), {}
    for round in range(rounds + 1):
        for task in TASKS:
            for contender, wire in zip(contenders, wires, strict=True):
                if task in contender.calls:
                    # One process serves both eras, and neither may warm the other's questions.
                    first = questions.UNITS // 2 if contender.version == LEGACY else 0
                    times = _turn(contender, wire, task, asked.setdefault((contender.name, task), count(first)))
                    seen[contender.name, task] += times if round else []
    return {key: [seconds * 1000 for seconds in times] for key, times in seen.items()}


def _turn(contender, wire, task, numbers):
    """Two at a time, so that a switch ends as it began."""
    _let_it_reconnect(contender)
    wire.wake()
    times = []
    while len(times) < _CALLS_A_TURN and sum(times) < _SECONDS_A_TURN:
        times += [_checked(contender, wire, task, number) for number in islice(numbers, 2)]
    return times


def _let_it_reconnect(contender):
    """The other servers can keep a large hub from answering for so long that the bridge drops its link."""
    if contender.name.startswith("Ambient"):
        wait_for_home(contender)


def searches_a_second(contender, clients=8, seconds=5):
    def search(wire):
        done = 0
        while time.perf_counter() < started + seconds:
            _checked(contender, wire, "search", next(numbers))
            done += 1
        return done

    _let_it_reconnect(contender)
    wires, numbers = [contender.wire() for _ in range(clients)], count()
    started = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        return sum(pool.map(search, wires)) / (time.perf_counter() - started)


def seconds_to_ready(hub):
    async def connect():
        link = Hub(settings_from({"home_assistant_url": hub.url, "home_assistant_token": hub.admin_token}))
        started = time.perf_counter()
        async with link.running():
            await link.current()
            return time.perf_counter() - started

    return median(asyncio.run(connect()) for _ in range(3))


def _seconds_until(wire, holds):
    started = time.perf_counter()
    while True:
        answer = wire.request("tools/call", {"name": "ha_get_entity", "arguments": {"entity_id": "light.desk"}})
        if holds(answer.get("structuredContent")):
            return time.perf_counter() - started
        time.sleep(0.002)


def freshness(hub, contender):
    """The longest wait, in milliseconds, from the hub's reply to a change until a read shows it."""
    _let_it_reconnect(contender)
    wire, waits = contender.wire(), []
    for number in range(10):
        state, name, area = ("off", "on")[number % 2], f"Lamp {number}", ("Kitchen", "Garden")[number % 2]
        hub.set_state("light.desk", state)
        waits.append(_seconds_until(wire, lambda entity, state=state: entity["state"] == state))
        hub.update_entity("light.desk", name=name)
        waits.append(_seconds_until(wire, lambda entity, name=name: entity["name"] == name))
        hub.update_entity("light.desk", area_id=area.lower())
        waits.append(_seconds_until(wire, lambda entity, area=area: entity["area"] == area))
    return max(waits) * 1000


def recovery(hub, contender):
    """Seconds to notice a frozen hub, and to be back once it thaws."""
    wire = contender.wire()
    hub.freeze()
    try:
        noticed = _seconds_until(wire, lambda entity: not entity)
    finally:
        hub.thaw()
    return noticed, _seconds_until(wire, bool)


def soak(contender, minutes):
    """Megabytes at the end of each minute, under about twenty calls a second of every kind."""
    wire, readings, numbers = contender.wire(), [], count(0, 2)
    for _ in range(minutes):
        end = time.monotonic() + 60
        while time.monotonic() < end:
            number = next(numbers)
            for task in TASKS:
                _checked(contender, wire, task, number)
            _checked(contender, wire, "switch", number + 1)
            time.sleep(0.2)
        readings.append(contender.megabytes())
    return readings


def help_milliseconds():
    def once():
        started = time.perf_counter()
        subprocess.run([BIN / "ambient-bridge", "--help"], capture_output=True, check=True)
        return time.perf_counter() - started

    return median(once() for _ in range(9)) * 1000
