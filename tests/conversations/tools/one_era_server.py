"""An MCP server over stdio that knows one way to start: `initialize`, or with --new, `server/discover`.

The old one dies of a method that it does not know, as one made with the Python SDK 1.6 does.
"""

import json
import sys

IS_NEW = "--new" in sys.argv
ABOUT = {"capabilities": {"tools": {}}, "serverInfo": {"name": "one-era", "version": "1"}}
RESULTS = {
    "tools/list": {"tools": [{"name": "hello", "inputSchema": {"type": "object"}}]},
    "tools/call": {"content": [{"type": "text", "text": "hi"}]},
}
if IS_NEW:
    RESULTS["server/discover"] = ABOUT | {"supportedVersions": ["2026-07-28"]}
else:
    RESULTS["initialize"] = ABOUT | {"protocolVersion": "2024-11-05"}
EXTRA = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"} if IS_NEW else {}

for line in sys.stdin:
    request = json.loads(line)
    if "id" not in request:
        continue
    if request["method"] in RESULTS:
        answer = {"result": RESULTS[request["method"]] | EXTRA}
    elif IS_NEW:
        answer = {"error": {"code": -32601, "message": "Method not found"}}
    else:
        sys.exit(f"cannot parse {request['method']}")
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
