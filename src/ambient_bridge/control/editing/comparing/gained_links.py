"""Judge each link that is gained: a routine's new step, or a new listener of an entity.

It must lead a client only to what that client can already do, and to nothing that the caller must not bring about.
"""

from dataclasses import replace

from ambient_bridge.control.editing.comparing.baseline import Baseline, as_request
from ambient_bridge.control.editing.comparing.client_reach import ClientReach
from ambient_bridge.control.editing.comparing.clients import ClientAtTime
from ambient_bridge.control.editing.comparing.findings import LinkFindings, verb_of
from ambient_bridge.control.editing.comparing.links import LinkChanges, Listening, RoutineStep
from ambient_bridge.control.editing.comparing.objections import Objections
from ambient_bridge.control.editing.comparing.paths import Paths
from ambient_bridge.home.actions import Action
from ambient_bridge.home.effects import Effect
from ambient_bridge.planner.leads import Chain, EntityChange


class GainedLinks:
    """Reports the gained links that must be denied, or that the owner must be shown."""

    def __init__(
        self,
        baseline: Baseline,
        links: LinkChanges,
        paths: Paths,
        reach: ClientReach,
        objections: Objections,
        link_findings: LinkFindings,
    ) -> None:
        self._baseline = baseline
        self._links = links
        self._paths = paths
        self._reach = reach
        self._objections = objections
        self._findings = link_findings.findings
        self._deny = link_findings.deny

    def judge(self) -> None:
        """Judge each gained link whose change is not denied already."""
        for step in self._links.gained_steps:
            if not self._findings.has_denied(step.effect.subject.id):
                self._judge_step(step)
                self._judge_what_it_sets_off(step)
        for listening in self._links.gained_listeners:
            if not self._findings.has_denied(listening.entity_id):
                self._judge_listener(listening)

    def _judge_step(self, step: RoutineStep) -> None:
        """Deny a new step, have the owner shown it, or only note it, by the worst that it lets anyone do."""
        effect = step.effect
        among = step.planner.scenario.positions
        ids = (step.routine_id, effect.subject.id)
        objection = self._objections.to(effect)
        if objection:
            reason = f"{{}} would {objection.what}"
            self._deny(among, step.causes, objection.rules, reason, *ids, in_an_undo_too=objection.is_denied)
            return
        for client in self._baseline.everyone:
            if self._lets_it_do_more(client, step):
                reason = f"through {{}}, a client could {verb_of(effect.change.action)} {{}} without asking"
                rules = self._baseline.decide(client, as_request(effect)).rules
                self._deny(among, step.causes, rules, reason, *ids)
                return
        if effect.unseen:
            if not self._objections.is_always_allowed(effect) and effect.subject.id in self._baseline.touched:
                reason = "{} would also work {}, and the bridge cannot see all that it does"
                self._findings.caution(among, step.causes, reason, *ids)
        elif effect.asks or not self._objections.is_open_to_the_caller(effect):
            reason = f"{{}} would also {verb_of(effect.change.action)} {{}}"
            self._findings.caution(among, step.causes, reason, *ids)
        else:
            self._findings.note_a_new_target(among, step.causes, step.routine_id)

    def _lets_it_do_more(self, client: ClientAtTime, step: RoutineStep) -> bool:
        """Tell whether the client could have this step run without asking, and cannot do the same today."""
        effect = step.effect
        if self._baseline.allows(client, as_request(effect)):
            return False
        for knock_on in (False, True):
            if (
                self._baseline.allows(client, replace(effect, knock_on=knock_on or effect.knock_on))
                and self._reach.may_run(client, step.routine_id, knock_on)
                and not self._reach.can_do(client, effect)
            ):
                return True
        return False

    def _judge_what_it_sets_off(self, step: RoutineStep) -> None:
        """Judge the routines that listen to what a new step changes.

        A routine that no client starts may open a door by way of a helper or a lamp that another one listens to. What
        follows at a further remove may be ruled out by a condition on the way, so the owner decides on that.
        """
        effect = step.effect
        entity = step.planner.entity(effect.subject.id)
        if entity is None or effect.unseen or effect.change.action is Action.RUN:
            return
        among = step.planner.scenario.positions
        lead = EntityChange(Chain(entity, certain=False), entity, effect.change)
        for listener_id in sorted(step.planner.first_step([lead]).sets_off):
            first = self._objections.first_from(listener_id)
            if first is None:
                continue
            reacting_id, objection = first
            reason = f"through {{}}, {{}} would set off {{}}, which may {objection.what}"
            ids = (effect.subject.id, step.routine_id, reacting_id, objection.effect.subject.id)
            if reacting_id == listener_id:
                self._deny(among, step.causes, objection.rules, reason, *ids, in_an_undo_too=objection.is_denied)
            else:
                self._findings.caution(among, step.causes, reason, *ids)

    def _judge_listener(self, listening: Listening) -> None:
        """Deny a new listener if an entity's change would lead to an objection, or let some client do more."""
        entity_id = listening.entity_id
        among = listening.planner.scenario.positions
        first = self._objections.first_from(listening.listener_id)
        if first:
            reacting_id, objection = first
            reason = f"{{}} would set off {{}}, which may {objection.what}"
            ids = (entity_id, reacting_id, objection.effect.subject.id)
            self._deny(among, [entity_id], objection.rules, reason, *ids, in_an_undo_too=objection.is_denied)
            return
        for client in self._baseline.everyone:
            effect = self._first_new_effect(client, listening)
            if effect:
                reason = "through {}, a client could set off {} without asking, and so reach {}"
                rules = self._baseline.decide(client, as_request(effect)).rules
                self._deny(among, [entity_id], rules, reason, entity_id, listening.listener_id, effect.subject.id)
                return

    def _first_new_effect(self, client: ClientAtTime, listening: Listening) -> Effect | None:
        """Return something that the client could set off through this listener without asking, and cannot do today."""
        if not self._reach.may_change(client, listening.entity_id):
            return None
        for effect in self._paths.effects_from(listening.listener_id):
            if self._baseline.allows(client, as_request(effect)):
                continue
            if not self._baseline.allows(client, replace(effect, knock_on=True)):
                continue
            if self._reach.is_sure_to_ask(client, listening.listener_id):
                return None
            if not self._reach.can_do(client, effect):
                return effect
        return None
