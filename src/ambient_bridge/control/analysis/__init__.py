"""Questions about what the policy would decide. Nothing here sends or records."""
