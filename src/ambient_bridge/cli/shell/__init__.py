"""The tools, for shells and shell agents: in this process, or against a running bridge."""
