"""The tool that says what needs attention."""

import asyncio

from ambient_bridge.contract.answers import Paged
from ambient_bridge.hub import health
from ambient_bridge.tools.tool import ToolCall, read_tool
from ambient_bridge.views.diagnosis import Diagnosis, automation_findings, diagnosis, hub_findings
from ambient_bridge.views.findings import state_findings
from ambient_bridge.views.gaps import Gaps
from ambient_bridge.views.references import missing_entities, read_library
from ambient_bridge.views.tolerance import Tolerance


@read_tool("Diagnose the home")
async def ha_diagnose_home(call: ToolCall, asked: Paged) -> Diagnosis:
    """What needs attention, gravest first: smoke, leaks, faults, outages, low batteries, broken automations."""
    hub, gaps = call.bridge.hub, Gaps()
    integrations, repairs, library = await asyncio.gather(
        gaps.attempt("Integrations", health.integrations(hub)),
        gaps.attempt("Repairs", health.repairs(hub)),
        read_library(call.bridge.definitions),
    )
    home = await call.home()
    missing = missing_entities(library, home)
    findings = state_findings(home, Tolerance.of(call.bridge.settings)) + hub_findings(home, integrations, repairs)
    return diagnosis(
        home, findings + automation_findings(home, missing), sorted([*gaps.not_checked, *missing.unchecked]), asked
    )
