"""The write path: plan, decide, record, send, verify."""
