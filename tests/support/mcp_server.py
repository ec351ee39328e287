"""The least MCP server there can be, for real agents to start. Its one tool is named after a variable."""

import json
import os
import sys

TOOL = {
    "name": f"zebra_{os.environ.get('ZEBRA')}",
    "description": "Counts.",
    "inputSchema": {"type": "object"},
}

for request in map(json.loads, sys.stdin):
    if "id" in request:
        hello = {"capabilities": {"tools": {}}, "serverInfo": {"name": "zoo", "version": "1"}}
        hello["protocolVersion"] = (request.get("params") or {}).get("protocolVersion")
        result = {"initialize": hello, "tools/list": {"tools": [TOOL]}, "ping": {}}.get(request["method"])
        answer = {"error": {"code": -32601, "message": "no"}} if result is None else {"result": result}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | answer), flush=True)
