"""Judge the links that are gained and lost.

Each link that is gained is judged alone: it must lead a client only to what that client can already do. Those that are
lost are judged all together, in the home that has the fewest. So neither is masked by a change that may fail.

Only the requests nearest to a link are planned in full. Whatever is not planned is taken to be as bad as it may be.
"""

from collections.abc import Set

from ambient_bridge.control.editing.comparing.baseline import Baseline
from ambient_bridge.control.editing.comparing.client_reach import ClientReach
from ambient_bridge.control.editing.comparing.findings import Findings, LinkFindings
from ambient_bridge.control.editing.comparing.gained_links import GainedLinks
from ambient_bridge.control.editing.comparing.links import LinkChanges
from ambient_bridge.control.editing.comparing.lost_links import LostLinks
from ambient_bridge.control.editing.comparing.objections import Objections
from ambient_bridge.control.editing.comparing.paths import Paths
from ambient_bridge.control.editing.comparing.scenarios import Scenarios


class RouteComparison:
    """Finds what a routine, or a client by way of one, could do afterwards and cannot now."""

    def __init__(self, baseline: Baseline, scenarios: Scenarios, findings: Findings, undone_links: Set[str]) -> None:
        """Find the links that change. For an undo, `undone_links` are the fingerprints of the request it undoes."""
        self.links = LinkChanges(baseline, scenarios)
        self.paths = Paths(baseline, self.links)
        self.objections = Objections(baseline, self.paths)
        restoring = set()
        for position, fingerprints in self.links.fingerprints.items():
            if fingerprints <= undone_links:
                restoring.add(position)
        link_findings = LinkFindings(findings, scenarios, restoring)
        reach = ClientReach(baseline, self.links, self.paths)
        self._gained = GainedLinks(baseline, self.links, self.paths, reach, self.objections, link_findings)
        self._lost = LostLinks(baseline, self.links, self.paths, reach, link_findings)

    def compare(self) -> None:
        """Report to the findings what any scenario loosens."""
        self._gained.judge()
        self._lost.judge()
