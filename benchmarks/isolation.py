"""What a client's read costs while others ask for the most that they can. Each load checks that it really ran.

One client reads a light every 10 ms while another client and the owner load the bridge. The aim is under 50 ms at the
99th percentile, and under 250 MB. Memory is the process's peak since it started.
"""

import json
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from statistics import median
from urllib.parse import parse_qs, urlsplit

import httpx
import yaml

from benchmarks import questions, servers
from benchmarks.wire import LEGACY, MODERN

HISTORIES = [f"sensor.unit_{unit}_battery" for unit in range(3)]
HISTORY_ROWS, AUDIT_ROWS, DEFINITION_BYTES, RENAMES = 200_000, 500_000, 60_000, 200
MAY_CREATE = '[[allow]]\nkinds = ["automation"]\nactions = ["create"]\n'
_READ_EVERY_SECONDS = 0.01
_QUIET_SECONDS = 3


@dataclass
class Result:
    name: str
    milliseconds: list
    """Of each read, sorted."""
    seconds: float
    megabytes: float
    told: list

    def row(self):
        times = self.milliseconds
        figures = (median(times), times[min(len(times) * 99 // 100, len(times) - 1)], times[-1], self.seconds)
        return f"| {self.name} | {len(times)} | {' | '.join(f'{n:.1f}' for n in figures)} | {self.megabytes:.0f} |"


def report(hub, folder):
    """Print a row for each load, and then what the loads were answered."""
    fill_recorder(hub)
    fill_audit_log(hub, folder)
    with servers.bridge(hub, folder, MAY_CREATE) as (reader, _):
        servers.wait_for_home(reader)
        other = replace(reader, token=servers.new_token(hub, folder, "other", "--manage"))
        with closing(signed_in(hub, folder)) as browser:
            histories = [lambda id=id: history(other, id) for id in HISTORIES]
            loads = {
                "Nothing": [lambda: time.sleep(_QUIET_SECONDS)],
                "Three histories, a definition and a filter": [
                    *histories,
                    lambda: definition(other),
                    lambda: audit_filter(browser),
                ],
                "A batch of 100": [lambda: batch(other)],
                f"{RENAMES} devices renamed": [lambda: renames(hub, other)],
            }
            results = [measure(name, reader, jobs) for name, jobs in loads.items()]
    print("| Meanwhile | Reads | Median | 99th percentile | Worst | Seconds | Peak MB |\n|---|" + "--:|" * 6)
    print(*(result.row() for result in results), "", sep="\n")
    print(*(f"- {line}" for result in results for line in result.told if line), sep="\n")


def measure(name, reader, jobs):
    """Read lights, in the two eras by turns, from before the first job starts until the last has ended."""
    wires, times = [replace(reader, version=version).wire() for version in (MODERN, LEGACY)], []
    started = time.perf_counter()
    with ThreadPoolExecutor(len(jobs)) as pool:
        running = [pool.submit(job) for job in jobs]
        while not all(job.done() for job in running):
            light, asked = questions.light(len(times)), time.perf_counter()
            text = wires[len(times) % 2].call("ha_get_entity", {"entity_id": light})
            times.append((time.perf_counter() - asked) * 1000)
            assert json.loads(text)["entity_id"] == light, text
            time.sleep(_READ_EVERY_SECONDS)
    told = [job.result() for job in running]
    return Result(name, sorted(times), time.perf_counter() - started, reader.megabytes("VmHWM"), told)


def history(client, entity_id):
    started = time.perf_counter()
    answer = json.loads(client.wire().call("ha_get_entity_history", {"entity_id": entity_id, "last": "24h"}))
    notes = " ".join(answer.get("notes", ()))
    assert answer["total"] >= HISTORY_ROWS or "cut" in notes, answer
    return f"A history counted {answer['total']:,} rows in {time.perf_counter() - started:.1f} s. {notes}".strip()


def definition(client):
    text = yaml.safe_dump({"alias": "Long", "triggers": [{"trigger": "state", "entity_id": "light.desk"}]})
    text, steps = text + "actions:\n", 0
    while len(text) < DEFINITION_BYTES:
        text += (
            f"- action: light.turn_on\n  target:\n    entity_id: {questions.light(steps)}\n"
            f"  data:\n    brightness_pct: {steps % 100 + 1}\n"
        )
        steps += 1
    started = time.perf_counter()
    answer = json.loads(client.wire().call("ha_save_automation", {"definition": text}))
    assert answer["status"] == "pending", answer
    return f"A definition of {steps} steps was put to the owner in {time.perf_counter() - started:.1f} s."


def audit_filter(browser):
    """Only the oldest request matches, so the page shows it only if the whole log was searched."""
    started = time.perf_counter()
    page = browser.get("/activity", params={"entity": "light.desk"}).raise_for_status()
    assert "Turn on Schreibtischlampe" in page.text, "The filter did not find the oldest row."
    return f"The filter found the oldest of {AUDIT_ROWS:,} rows in {time.perf_counter() - started:.1f} s."


def batch(client):
    parts = [{"action": "turn_off", "targets": [questions.light(number)]} for number in range(100)]
    operations = [{"tool": "ha_control", "arguments": part} for part in parts]
    answer = json.loads(client.wire().call("ha_run_batch", {"operations": operations}))
    assert answer["status"] == "done", answer


def renames(hub, client):
    devices = [row["id"] for row in hub.command("config/device_registry/list") if row["name"].startswith("Unit ")]
    with hub.socket() as socket:
        for number, device_id in enumerate(devices[:RENAMES], 1):
            socket.command("config/device_registry/update", device_id=device_id, name_by_user=f"Renamed {number}")
            time.sleep(0.01)
    wire, renamed = client.wire(), time.perf_counter()
    while wire.request("tools/call", {"name": "ha_get_device", "arguments": {"device": f"Renamed {RENAMES}"}}).get(
        "isError"
    ):
        assert time.perf_counter() < renamed + 10, "The last rename never showed."
        time.sleep(0.02)
    return f"The last rename showed after {(time.perf_counter() - renamed) * 1000:.0f} ms."


def signed_in(hub, folder):
    url = json.loads(servers.bridge_command(hub, folder, "owner", "link", "-o", "json").stdout)["url"]
    address = urlsplit(url)
    origin = f"{address.scheme}://{address.netloc}"
    browser = httpx.Client(base_url=origin, headers={"Origin": origin}, timeout=120, trust_env=False)
    browser.post(address.path, data={"key": parse_qs(address.query)["key"][0]})
    return browser


def fill_recorder(hub):
    """Write the histories straight into the recorder's file, over eight hours that the rig has other records of."""
    start, step = time.time() - 9 * 3600, 8 * 3600 / HISTORY_ROWS
    with closing(sqlite3.connect(hub.folder / "home-assistant_v2.db", timeout=60)) as recorder:
        for entity_id in HISTORIES:
            with recorder:
                ids = recorder.execute(
                    "SELECT metadata_id, attributes_id FROM states JOIN states_meta USING (metadata_id) "
                    "WHERE states_meta.entity_id = ?",
                    [entity_id],
                ).fetchone()
                recorder.executemany(
                    "INSERT INTO states (metadata_id, attributes_id, state, last_updated_ts) VALUES (?, ?, ?, ?)",
                    ((*ids, str(row % 997 / 10), start + row * step) for row in range(HISTORY_ROWS)),
                )


def fill_audit_log(hub, folder):
    """Record two real dry runs, and repeat the second. The copies are not chained, which no filter looks at."""
    with servers.bridge(hub, folder, client="filler") as (client, _):
        for light in ("light.desk", "light.study"):
            client.wire().call("ha_control", {"action": "turn_on", "targets": [light], "dry_run": True})
    with closing(sqlite3.connect(folder / "data" / "bridge.db")) as database, database:
        database.execute(
            "WITH RECURSIVE numbers (n) AS (SELECT (SELECT max(seq) FROM audit) + 1 "
            "UNION ALL SELECT n + 1 FROM numbers WHERE n < ?) "
            "INSERT INTO audit (at, entry, previous_hash, hash) "
            "SELECT at, entry, previous_hash, hash FROM numbers, audit WHERE seq = (SELECT max(seq) FROM audit)",
            [AUDIT_ROWS],
        )
