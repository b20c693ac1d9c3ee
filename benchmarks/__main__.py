"""Measure the bridge beside ha-mcp, Home Assistant's own server and the floor: `python -m benchmarks`.

The entities are added to the rig's own home, five to a device in 40 areas, and the larger home also has 500
automations. All servers use one Home Assistant, whose sensors change 200 times a second. They take turns after a
warm-up, over kept-alive HTTP on loopback, and each protocol era is compared with the same era. Searches a second are
from 8 clients at once.

The bridge checks a token, and caches no answer and no decision. Its search must put the right entity first and its
switch must be `verified`, which includes two flushes of the audit log. The other servers' searches are checked only for
errors.

`--pad` with no size measures isolation alone. `--alone --soak 10 --isolation` watches the bridge's memory over time.
"""

import argparse
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import mean, median

from benchmarks import isolation, measures, servers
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


@contextmanager
def padded_home(pad, builtin_mcp=False):
    """Yield a running hub with this many more entities, and a folder for the servers."""
    count = 500 if pad >= 20_000 else 0
    # On disk, not in a memory-backed temporary folder: the audit's fsync is part of a write.
    with tempfile.TemporaryDirectory(dir=Path.home()) as name:
        home = {"config": {"automation": automations(count)}} if count else None
        hub = RealHub(Path(name) / "hub", pad=pad, churn=CHURN, home=home, builtin_mcp=builtin_mcp, fast_disk=False)
        try:
            yield hub.start(), Path(name)
        finally:
            hub.kill()


def compare(pad, rounds, soak_minutes, alone):
    with padded_home(pad, builtin_mcp=not alone) as (hub, folder), ExitStack() as stack:
        print(f"\n## {pad:,} entities\n")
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
    timings = measures.timings(contenders, rounds)
    print(
        "| | Sensor | Light | Search | Summary | Switch | Search, mean | Searches a second | MB |\n|---|" + "--:|" * 8
    )
    for contender in contenders:
        times = [f"{figure:.1f}" if figure else "" for figure in figures(timings, contender.name)]
        rate = f"{measures.searches_a_second(contender):.1f}" if "search" in contender.calls else ""
        memory = f"{contender.megabytes():.0f}" if contender.pid else ""
        print(f"| {contender.name} | {' | '.join(times)} | {rate} | {memory} |", flush=True)
    for era in ("", ", legacy") if ("ha-mcp", "search") in timings else ():
        pairs = zip(figures(timings, f"ha-mcp{era}"), figures(timings, f"Ambient Bridge{era}"), strict=True)
        ratios = [f"{theirs / ours:.1f}" for theirs, ours in pairs]
        print(f"| Times as fast as ha-mcp{era} | {' | '.join(ratios)} | | |")


def figures(timings, name):
    """The median of each task and the mean of the searches, with None for what the server was not asked."""
    columns = [*((median, task) for task in measures.TASKS), (mean, "search")]
    return [average(timings[name, task]) if (name, task) in timings else None for average, task in columns]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pad", type=int, nargs="*", default=[2000, 20_000], help="sizes of home, from 2000 up")
    parser.add_argument("--isolation", type=int, nargs="*", default=[2000], help="sizes of home to put under load")
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--soak", type=int, default=0, metavar="MINUTES", help="also watch memory for this long")
    parser.add_argument("--alone", action="store_true", help="only the bridge and the floor")
    options = parser.parse_args()
    install()
    print(f"`ambient-bridge --help`: {measures.help_milliseconds():.0f} ms")
    for size in options.pad:
        compare(size, options.rounds, options.soak, options.alone)
    for size in options.isolation:
        with padded_home(size) as (loaded_hub, its_folder):
            print(f"\n## Isolation, at {size:,} entities\n")
            isolation.report(loaded_hub, its_folder)
