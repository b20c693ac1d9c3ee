"""Compare every verdict and every hidden set before and after changes to the registries.

`loosening.compare` is the way in. It goes through the modules in this order:

    ended_clients     The preset of a client that has ended holds for nobody, and is left out.
    scenarios         Any change may fail, so a request has several results. Each is a `Scenario`.
    predicted_home    Builds the home of one scenario.
    clients           Everyone whom the policy tells apart, at each hour that it tells apart.
    rule_changes      Does a rule stop holding for an entity? `probes` gives the effects to try on it.
    baseline          Judges an effect for any of those clients, by the policy and the home of today.
    scenario_planner  Plans a request in one scenario, and judges it by the baseline.
    links             What each routine would begin or cease to do, or to listen to.
    route_changes     Does such a link let a client do more? `gained_links` and `lost_links` judge that, by asking:
      paths             What may lead to what?
      objections        Must the caller not bring this effect about?
      client_reach      What can a client do today without asking?
    copies            Would a hidden state be copied into a visible one?
    blind_spots       Templates that pick by name, unreadable routines, and safeguards that are lost.
    findings          Collects the denials and the cautions, and words them for the caller and for the owner.
"""
