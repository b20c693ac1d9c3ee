"""Print what was measured. The counts come last."""

import math
from collections import Counter
from statistics import median

_OUTCOMES = ("allow", "confirm_required", "deny", "error", "skipped")
_ASKING = ("confirm_required", "deny")


def print_home(home, hub, states):
    """Print how much of the configuration the hub loaded."""
    print(f"{len(states)} entities, {len(hub.stand_ins)} stand-ins, {home['swapped']} triggers swapped")
    print(f"failed to set up: {', '.join(hub.failed) or 'nothing'}")
    for domain in ("automation", "script", "scene"):
        own = [state for state in states if state["entity_id"].startswith(f"{domain}.")]
        loaded = sum(state["state"] != "unavailable" for state in own)
        print(f"{domain}: {loaded} loaded of {len(home['config'].get(domain, ()))}")
    print(f"service calls that reached the hub: {hub.count_calls()}")


def print_causes(measurements):
    """Print each cause of asking or denying, with the number of requests that it holds back."""
    counts = Counter()
    for measurement in measurements:
        if measurement.outcome in _ASKING:
            counts.update(_causes(measurement.answer))
    print("\nrequests  cause")
    for cause, count in counts.most_common():
        print(f"{count:>8}  {cause}")


def print_costs(measurements):
    """Print the time that a plan takes and the size of its answer."""
    print()
    for name, times in (
        ("wall", sorted(measurement.wall_ms for measurement in measurements)),
        ("bridge CPU", sorted(measurement.cpu_ms for measurement in measurements)),
    ):
        p99 = times[math.ceil(len(times) * 0.99) - 1]
        print(f"plan ms, {name}: median {median(times):.1f}, p99 {p99:.1f}, worst {times[-1]:.1f}")
    largest = max(measurement.size for measurement in measurements)
    allowed = [measurement.size for measurement in measurements if measurement.outcome == "allow"]
    print(f"answer bytes: largest {largest}, largest allowed {max(allowed, default=0)}")


def print_counts(measurements):
    """Print the outcomes for each kind of request, and the share that asked or was denied."""
    print(f"\n{'kind':15}{'asked':>6}", *(f"{outcome[:7]:>8}" for outcome in _OUTCOMES), " not allowed")
    for kind in sorted({measurement.kind for measurement in measurements}):
        _print_row(kind, [measurement for measurement in measurements if measurement.kind == kind])
    _print_row("TOTAL", measurements)


def _print_row(name, measurements):
    counts = Counter(measurement.outcome for measurement in measurements)
    asking = counts["confirm_required"] + counts["deny"]
    share = asking / max(1, asking + counts["allow"])
    print(f"{name:15}{len(measurements):>6}", *(f"{counts[outcome]:>8}" for outcome in _OUTCOMES), f"{share:>9.1%}")


def _causes(answer):
    causes = []
    for effect in answer.get("effects", []):
        if effect.get("decision") in _ASKING:
            causes.append(_cause(effect, answer.get("notes", [])))
    return list(dict.fromkeys(causes)) or [answer["summary"]]


def _cause(effect, notes):
    entity_id = effect["entity_id"]
    why = effect.get("reason") or ", ".join(effect.get("rules", []))
    if effect.get("action") == "run_unseen":
        why = " ".join(note for note in notes if note.startswith(f"{entity_id} ")) or why
    return f"{entity_id} {effect.get('action', '')}: {why}"
