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
    """The changes, calls and runs that one search has followed, each with the delays at which it did so."""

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
        """Tell whether a routine's call is still to be followed. In knock-on runs, each call is followed only once."""
        if not chain.knock_on:
            return True
        return self.is_new((chain.inside[-1], call.identity, self.verdict_key(chain)), chain)

    def verdict_key(self, chain: Chain) -> Hashable:
        """Return a key for all in a chain, but for its delay, that can change the verdict on what follows."""
        key = chain.knock_on, chain.certain, chain.supplied, chain.text_keys, chain.keeps_context
        trusted = self._judge.trusted_routines
        if trusted:
            for position, routine in enumerate(chain.inside):
                if routine.entity_id in trusted:
                    return key, frozenset(chain.inside[position:])
        return key

    def new_run(self, start: RunStarted) -> RunStarted | None:
        """Return the run to follow, or None if one that covers it has been followed.

        A routine that comes round again and again is given any arguments or any hour, which covers all later rounds.
        """
        chain = start.chain
        routine_id = start.subject.id
        is_circular = routine_id in chain.via
        if is_circular and self._runs[routine_id] > _MOST_ARGUMENTS:
            supplied = frozenset([ANY] if start.arguments.supplied else [])
            start = start._replace(arguments=ANY_ARGUMENTS._replace(supplied=supplied))
        fingerprint = start.routine.fingerprint if start.routine else None
        earlier = self._delays.setdefault((routine_id, fingerprint, start.arguments, self.verdict_key(chain)), [])
        if earlier:
            if not self._adds_hours(chain, earlier):
                return None
            most_delays = _MOST_KNOCK_ON_DELAYS if chain.knock_on else _MOST_DELAYS
            if is_circular:
                chain = chain.after(ANY_TIME)
            elif len(earlier) >= most_delays:
                chain = chain._replace(delay=reduce(Delay.either, earlier, chain.delay))
            if not self._adds_hours(chain, earlier):
                return None
            start = start._replace(chain=chain)
        earlier.append(chain.delay)
        self._runs[routine_id] += 1
        return start

    def _adds_hours(self, chain: Chain, followed: list[Delay]) -> bool:
        """Tell whether it may come at an hour that matters, and that none of these delays covers."""
        return self._tells_hours_apart(chain) and not any(delay.covers(chain.delay) for delay in followed)

    def _tells_hours_apart(self, chain: Chain) -> bool:
        """Tell whether it matters at which hour something comes.

        The request's own steps keep their hours in any case, as another policy may be tried on them later.
        """
        return self._judge.depends_on_time or not chain.knock_on
