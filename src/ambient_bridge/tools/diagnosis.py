"""The tool that says what needs attention."""

import asyncio

from ambient_bridge.contract.answers import Paged
from ambient_bridge.home.copies import on_a_copy
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub import health
from ambient_bridge.references.broken import broken_references
from ambient_bridge.references.index import ReferenceIndex
from ambient_bridge.references.library import read_whole_library
from ambient_bridge.tools.tool import ToolCall, read_tool
from ambient_bridge.views.diagnosis import Diagnosis, diagnosis, hub_findings, reference_findings
from ambient_bridge.views.findings import state_findings
from ambient_bridge.views.gaps import Gaps
from ambient_bridge.views.tolerance import Tolerance


@read_tool("Diagnose the home")
async def ha_diagnose_home(call: ToolCall, asked: Paged) -> Diagnosis:
    """What needs attention, gravest first: smoke, leaks, faults, outages, low batteries, broken references."""
    hub, gaps = call.bridge.hub, Gaps()
    integrations, repairs, library = await asyncio.gather(
        gaps.attempt("Integrations", health.integrations(hub)),
        gaps.attempt("Repairs", health.repairs(hub)),
        read_whole_library(call.bridge.definitions, hub),
    )
    tolerance = Tolerance.of(call.bridge.settings)

    def diagnose(home: VisibleHome) -> Diagnosis:
        broken = broken_references(ReferenceIndex(library, home))
        findings = state_findings(home, tolerance) + hub_findings(home, integrations, repairs)
        not_checked = sorted({*gaps.not_checked, *broken.unchecked})
        return diagnosis(home, findings + reference_findings(home, broken), not_checked, asked)

    return await on_a_copy(await call.home(), diagnose)
