"""Measure how often the bridge asks about everyday requests in a real Home Assistant configuration.

Only its automations, scripts, scenes, blueprints, groups, helpers and template entities are loaded, into a real Home
Assistant on loopback. Every other entity that they name gets a made-up state. Each request is a dry run.

The requests turn lights, fans, players and toggles on and off, open and close blinds, set each thermostat, list and
number, and run each scene and script. A request counts if it asks or is denied.

Plans are timed on an HTTP server, which works out what they share before it listens. The first plans over stdio, and
those after an edit to a routine, do that work themselves and are slower.

The guard spares only the questions about what a template will choose. What remains in the homes of docs/performance.md
is real openings of a garage and a valve, a guest mode that holds back a locking, a car's buttons, opaque services
further down the review, a template behind a lost context, and two denials, by a limit and by `max_entities`.
"""

import argparse
import json
import tempfile
import time
from dataclasses import asdict
from pathlib import Path

from benchmarks import servers
from benchmarks.real_homes import report
from benchmarks.real_homes.everyday import measure_requests
from benchmarks.real_homes.home import write_home
from benchmarks.real_homes.hub import running_hub
from tests.realhub.install import install


def measure(options, folder):
    """Run the hub and the bridge in `folder`, and print the report."""
    home = write_home(options.config.resolve(), folder)
    with running_hub(folder) as hub, servers.bridge(hub, folder) as (bridge, _):
        if options.guard:
            hub.add_guard()
        if options.trust:
            trust_first_items(hub, folder, options.trust)
        states = sorted(hub.command("get_states"), key=lambda state: state["entity_id"])
        servers.wait_for_home(bridge)
        measurements = measure_requests(bridge, states, home["fahrenheit"])
        printed = {}
        if options.routes:
            printed = {name: timed_policy_command(hub, folder, name) for name in ("routes", "review")}
        report.print_home(home, hub, states)
    if not measurements:
        raise SystemExit("This home has nothing that an everyday request could change.")
    if options.out:
        found = {"requests": list(map(asdict, measurements)), "policy": printed, "states": states}
        options.out.write_text(json.dumps(found | {"stand_ins": hub.stand_ins}), encoding="utf-8")
    report.print_causes(measurements)
    report.print_costs(measurements)
    report.print_counts(measurements)


def trust_first_items(hub, folder, count):
    """Answer yes to the first items of `policy review`, as an owner would."""
    review = json.loads(timed_policy_command(hub, folder, "review", "-o", "json") or "{}")
    if "items" not in review:
        raise SystemExit("`policy review` gave no items to trust.")
    for item in review["items"][:count]:
        done = servers.bridge_command(hub, folder, "policy", "trust", item["id"], "-o", "json")
        if done.returncode:
            raise SystemExit(f"`policy trust {item['id']}` failed: {done.stderr}")
        print(f"trusted: {item['what']} ({item['requests']} requests)")


def timed_policy_command(hub, folder, name, *arguments):
    """Run a `policy` command, say how long it took from start to exit, and return what it printed."""
    started = time.perf_counter()
    done = servers.bridge_command(hub, folder, "policy", name, *arguments)
    seconds = time.perf_counter() - started
    print(f"policy {name}: {seconds:.1f} s, exit {done.returncode}, {len(done.stdout.splitlines())} lines")
    return done.stdout


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.real_homes", description=__doc__)
    parser.add_argument("config", type=Path, metavar="CONFIG_FOLDER", help="the folder that holds configuration.yaml")
    parser.add_argument("--trust", type=int, default=0, metavar="N", help="first trust the top N of `policy review`")
    parser.add_argument("--guard", action="store_true", help="add the guard to the hub")
    parser.add_argument("--routes", action="store_true", help="also time `policy routes` and `policy review`")
    parser.add_argument("--out", type=Path, metavar="FILE", help="write every request and answer here, as JSON")
    arguments = parser.parse_args()
    install()
    with tempfile.TemporaryDirectory() as work:
        measure(arguments, Path(work))
