"""Measure what the guard adds to a service call: `python -m benchmarks.guard`.

Each figure is the time of a script that makes many calls, as the hub's own trace has it, divided by their number.

Runs with and without the guard take turns, and the result is the median of the differences within each pair. The aim is
under 20 microseconds for an unrelated call, and under 5 ms for one that is judged.

A median is of 105 pairs for an unrelated call, and of 21 for a judged one.
"""

import argparse
import json
from datetime import datetime
from statistics import quantiles

from benchmarks import servers
from benchmarks.__main__ import padded_home
from tests.realhub.install import install

LIGHT = "light.unit_0_lamp"
UNRELATED_CALLS, JUDGED_CALLS = 300, 100


def looping(step, count):
    return {"sequence": [{"repeat": {"count": count, "sequence": [step]}}]}


def microseconds_a_call(hub, key, count):
    """Return what a call took in the latest run of a script."""
    run = max(hub.command("trace/list", domain="script", item_id=key), key=lambda run: run["timestamp"]["start"])
    if run["script_execution"] != "finished":
        raise RuntimeError(f"script.{key} did not finish: {run}")
    start, finish = (datetime.fromisoformat(run["timestamp"][end]) for end in ("start", "finish"))
    return (finish - start).total_seconds() / count * 1e6


def by_hand(hub, key, count):
    hub.call(f"script.{key}")
    return microseconds_a_call(hub, key, count)


def unrelated(hub, entry, pairs):
    """Return how much longer a person's call takes with the guard, for each pair of runs, and its time without."""
    extra, plain = [], []
    for _ in range(pairs):
        times = {}
        for disabled_by in ("user", None):
            hub.command("config_entries/disable", entry_id=entry, disabled_by=disabled_by)
            by_hand(hub, "unrelated", UNRELATED_CALLS)  # the hub is still busy with the services that it registered
            times[disabled_by] = by_hand(hub, "unrelated", UNRELATED_CALLS)
        extra.append(times[None] - times["user"])
        plain.append(times["user"])
    return extra, plain


def judged(hub, wire, key, rounds):
    """Return how much longer a call takes when the bridge has started its script, for each pair of runs."""
    extra = []
    for _ in range(rounds):
        report = json.loads(wire.call("ha_run_routine", {"routine": f"script.{key}"}))
        if report["status"] != "done":
            raise RuntimeError(f"script.{key} was not run: {report['summary']}")
        hub.wait_for_state(f"script.{key}", "off", timeout=60)
        extra.append(microseconds_a_call(hub, key, JUDGED_CALLS) - by_hand(hub, key, JUDGED_CALLS))
    return extra


def row(name, figures):
    low, median, high = quantiles(figures)
    print(f"| {name} | {median:,.0f} | {low:,.0f} to {high:,.0f} |", flush=True)


def measure(pad, rounds):
    with padded_home(pad) as (hub, folder):
        turn_on = {"action": "light.turn_on", "target": {"entity_id": LIGHT}}
        hub.set_state("sensor.chosen", "light.turn_on")
        hub.save_script("unrelated", looping(turn_on, UNRELATED_CALLS))
        hub.save_script("planned", looping(turn_on, JUDGED_CALLS))
        hub.save_script("unplanned", looping(turn_on | {"action": "{{ states('sensor.chosen') }}"}, JUDGED_CALLS))
        print(f"\n## {pad:,} entities\n\n| Microseconds a call | Median | Middle half |\n|---|--:|--:|")
        entry = hub.add_guard()
        extra, plain = unrelated(hub, entry, rounds * 5)
        row("A call, with no guard and no bridge", plain)
        row("More with the guard, if it is unrelated", extra)
        with servers.bridge(hub, folder) as (bridge, _):
            servers.wait_for_home(bridge)
            extra, plain = unrelated(hub, entry, rounds * 5)
            row("A call, with no guard and a bridge listening", plain)
            row("More with the guard, if it is unrelated", extra)
            row("More if it is judged, and was in the plan", judged(hub, bridge.wire(), "planned", rounds))
            row("More if it is judged, and was not", judged(hub, bridge.wire(), "unplanned", rounds))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pad", type=int, nargs="*", default=[2000, 20_000], help="sizes of home, from 2000 up")
    parser.add_argument("--rounds", type=int, default=21)
    options = parser.parse_args()
    install()
    for size in options.pad:
        measure(size, options.rounds)
