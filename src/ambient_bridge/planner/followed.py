"""What a search has already followed. This is what makes it end, whatever circles the home has."""

from collections import Counter
from collections.abc import Hashable
from functools import reduce

from ambient_bridge.home.routines.model import ANY
from ambient_bridge.planner.calls import ResolvedCall
from ambient_bridge.planner.judge import Judge
from ambient_bridge.planner.leads import Chain, RunStarted
from ambient_bridge.planner.timing import ANY_TIME, Delay
from ambient_bridge.planner.variables import ANY_ARGUMENTS

# Beyond these, runs are no longer told apart: they are taken together, with all that any of them could be.
_MOST_DELAYS = 40
_MOST_KNOCK_ON_DELAYS = 4
_MOST_ARGUMENTS = 64


class Followed:
    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self._delays: dict[Hashable, list[Delay]] = {}
        self._runs: Counter[str] = Counter()

    def is_new(self, key: Hashable, chain: Chain) -> bool:
        """Tell whether this has not been followed yet at the hours of this chain, and count it as followed."""
        delays = self._delays.setdefault(key, [])
        if delays and not self._adds_hours(chain, delays):
            return False
        delays.append(chain.delay)
        return True

    def is_new_call(self, call: ResolvedCall, chain: Chain) -> bool:
        """Tell whether the routine has not made this call yet, in this run or in another of its knock-on runs."""
        return not chain.knock_on or self.is_new((chain.inside[-1], call.identity, self.verdict_key(chain)), chain)

    def verdict_key(self, chain: Chain) -> Hashable:
        """Return all in a chain, but for its delay, that can change the verdict on what follows."""
        trusted = self._judge.trusted_routines
        verdict_key = chain.knock_on, chain.certain, chain.supplied, chain.text_keys, chain.keeps_context
        for number, routine in enumerate(chain.inside if trusted else ()):
            if routine.entity_id in trusted:
                return verdict_key, frozenset(chain.inside[number:])
        return verdict_key

    def new_run(self, start: RunStarted) -> RunStarted | None:
        """Return the run to follow, or None if one that covers it has been followed."""
        chain, id = start.chain, start.subject.id
        is_circular = id in chain.via
        if is_circular and self._runs[id] > _MOST_ARGUMENTS:
            supplied = frozenset([ANY] if start.arguments.supplied else [])
            start = start._replace(arguments=ANY_ARGUMENTS._replace(supplied=supplied))
        key = (id, start.routine and start.routine.fingerprint, start.arguments, self.verdict_key(chain))
        earlier = self._delays.setdefault(key, [])
        if earlier:
            if not self._adds_hours(chain, earlier):
                return None
            if is_circular:
                chain = chain.after(ANY_TIME)
            elif len(earlier) >= (_MOST_KNOCK_ON_DELAYS if chain.knock_on else _MOST_DELAYS):
                chain = chain._replace(delay=reduce(Delay.either, earlier, chain.delay))
            if not self._adds_hours(chain, earlier):
                return None
        earlier.append(chain.delay)
        self._runs[id] += 1
        return start if chain is start.chain else start._replace(chain=chain)

    def _adds_hours(self, chain: Chain, followed: list[Delay]) -> bool:
        """Tell whether it may come at an hour that matters, and that none of these delays covers."""
        return self._tells_hours_apart(chain) and not any(delay.covers(chain.delay) for delay in followed)

    def _tells_hours_apart(self, chain: Chain) -> bool:
        """The request's own steps keep their hours in any case, as another policy may be tried on them later."""
        return self._judge.depends_on_time or not chain.knock_on
