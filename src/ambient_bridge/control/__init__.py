"""The write path: plan, decide, record, send, verify. Start with `pipeline.py`.

A part imports only from the rows below its own:

    batch, cancel         Run several requests in one call, or call off one that has not been sent.
    pipeline              Takes every write: it plans, and then denies, waits or sends.
    answering, waiting    Take the owner's answer, and wait for an operation to change.
      and following       Judges and records the calls that descend from a write.
    scheduling            Sends what is due.
    policy_edits          Saves the owner's changes to the policy file.
    execution, analysis   Send a plan and report on it, or only say what the policy would decide.
    trust_items           Turns effects that ask into questions for the owner.
    requests              Holds one `Request` class for each write tool.
    drafting, editing     Turn targets and values, or an edit to the configuration, into steps.
    planning              Defines `Request`, `Step` and `Plan`, and makes a plan.

Commands and stdio bridges can run beside a server on the same database, so a process never assumes that it is alone.
"""
