"""Importing this keeps the process on loopback. It comes first, since a library may go online as it is imported."""

import os
import sys

LOOPBACK = {"127.0.0.1", "::1", "localhost", None}


def refuse_other_hosts(event, args):
    if event == "socket.getaddrinfo":
        host = args[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(args[1], tuple):
        host = args[1][0]
    else:
        return
    if host not in LOOPBACK:
        raise OSError(f"the test hub talks to loopback only, not to {host}")


sys.addaudithook(refuse_other_hosts)
# Home Assistant 2025.12 imports LiteLLM, which would otherwise try to download a price list.
os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
