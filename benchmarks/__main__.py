"""Measure the bridge beside ha-mcp, Home Assistant's own server and the floor: `python -m benchmarks`."""

import argparse
import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks import measures, servers
from tests.realhub.install import install
from tests.realhub.process import RealHub

CHURN = 200


def automations(count):
    return [
        {
            "id": f"unit_{unit}",
            "alias": f"Unit {unit} follows motion",
            "triggers": [{"trigger": "state", "entity_id": f"binary_sensor.unit_{unit}_motion", "to": "on"}],
            "actions": [{"action": "light.turn_on", "target": {"entity_id": f"light.unit_{unit}_lamp"}}],
        }
        for unit in range(count)
    ]


def compare(pad, rounds, soak_minutes, alone):
    count = 500 if pad >= 20_000 else 0
    with ExitStack() as stack:
        # On disk, not in a memory-backed temporary folder: the audit's fsync is part of a write.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=Path.home())))
        home = {"config": {"automation": automations(count)}} if count else None
        hub = RealHub(folder / "hub", pad=pad, churn=CHURN, home=home, builtin_mcp=not alone)
        stack.callback(hub.kill)
        hub.start()
        print(f"\n## {pad:,} more entities, {count} more automations, {CHURN} changes a second\n")
        ready = measures.seconds_to_ready(hub)
        starts = (servers.bridge, *(() if alone else (servers.ha_mcp, servers.builtin)), servers.floor)
        contenders = [contender for start in starts for contender in stack.enter_context(start(hub, folder))]
        report(contenders, rounds)
        bridge = contenders[0]
        print(f"\nHub connected to ready: {ready:.2f} s")
        print(f"A change shows in a read within: {measures.freshness(hub, bridge):.0f} ms")
        if soak_minutes:
            print("MB by the minute:", *(f"{reading:.1f}" for reading in measures.soak(bridge, soak_minutes)))
        print(
            "A frozen hub is noticed in {:.1f} s, and is back {:.1f} s after it thaws".format(
                *measures.recovery(hub, bridge)
            )
        )


def report(contenders, rounds):
    medians = measures.latencies(contenders, rounds)
    print("| Median ms | Sensor | Light | Search | Summary | Switch | Searches a second | MB |\n|---|" + "--:|" * 7)
    for contender in contenders:
        times = [f"{medians[key]:.1f}" if (key := (contender.name, task)) in medians else "" for task in measures.TASKS]
        memory = f"{contender.megabytes():.0f}" if contender.pid else ""
        rate = f"{measures.searches_a_second(contender):.1f}" if "search" in contender.calls else ""
        print(f"| {contender.name} | {' | '.join(times)} | {rate} | {memory} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pad", type=int, nargs="+", default=[2000, 20_000], help="sizes of home")
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--soak", type=int, default=0, metavar="MINUTES", help="also watch memory for this long")
    parser.add_argument("--alone", action="store_true", help="only the bridge and the floor")
    options = parser.parse_args()
    install()
    print(f"`ambient-bridge --help`: {measures.help_milliseconds():.0f} ms")
    for size in options.pad:
        compare(size, options.rounds, options.soak, options.alone)
