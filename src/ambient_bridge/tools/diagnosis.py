"""The tool that says what needs attention."""

import asyncio

from ambient_bridge.contract.answers import Paged
from ambient_bridge.hub import health
from ambient_bridge.tools.tool import Call, read_tool
from ambient_bridge.views.diagnosis import Diagnosis, diagnosis, hub_findings
from ambient_bridge.views.findings import state_findings
from ambient_bridge.views.gaps import Gaps
from ambient_bridge.views.tolerance import Tolerance


@read_tool("Diagnose the home")
async def ha_diagnose_home(call: Call, asked: Paged) -> Diagnosis:
    """What needs attention, gravest first: smoke, leaks, faults, outages, low batteries, broken automations."""
    hub, gaps = call.bridge.hub, Gaps()
    integrations, repairs = await asyncio.gather(
        gaps.attempt("Integrations", health.integrations(hub)), gaps.attempt("Repairs", health.repairs(hub))
    )
    home = await call.home()
    findings = state_findings(home, Tolerance.of(call.bridge.settings)) + hub_findings(home, integrations, repairs)
    return diagnosis(home, findings, sorted(gaps.not_checked), asked)
