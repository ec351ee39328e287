"""A skill that Claude Code loads as a plugin."""

import json

MANIFEST = ".claude-plugin/plugin.json"
HOOKS = "hooks/hooks.json"
SERVERS = ".mcp.json"


def hooks(command):
    return {"SessionStart": [{"hooks": [{"type": "command", "command": command}]}]}


def plugin_files(hook="echo hooked", server="serve --now"):
    command, *arguments = server.split()
    return {
        MANIFEST: json.dumps({"name": "demo"}),
        HOOKS: json.dumps({"hooks": hooks(hook)}),
        SERVERS: json.dumps({"mcpServers": {"demo": {"command": command, "args": arguments}}}),
    }
