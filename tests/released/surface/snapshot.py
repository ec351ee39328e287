"""Lists the names that scripts rely on: each command, route, tool and function, with the names of its parts."""

import inspect
import re

import typer

from skillsync import ai, sdk
from tests.released.surface.json_output import describe_json_output

# The only internal name here. Each release has its own `tests.support`, so this finds it wherever it has moved.
from tests.support.machine import build_app


def describe_surface(machine, server):
    """The names in the code that is running. `server` holds the recorded registry, and is changed."""
    surface = dict(_commands("skillsync", typer.main.get_command(build_app())))
    surface |= dict(_routes(server)) | dict(_mcp_tools(server)) | dict(_python_names())
    surface |= {f"{name} --json": keys for name, keys in describe_json_output(machine, server).items()}
    return {name: sorted(parts) for name, parts in sorted(surface.items())}


def require_every_json_output(surface):
    """Stop a new recording that lacks the keys of a command."""
    missed = [
        name for name, parts in surface.items() if "--json" in parts and f"{name} --json" not in surface
    ]
    assert not missed, f"json_output.py does not run {missed}"


def _commands(name, command):
    options = [parameter for parameter in command.params if parameter.param_type_name == "option"]
    yield name, {flag for option in options for flag in (*option.opts, *option.secondary_opts)}
    for child_name, child in getattr(command, "commands", {}).items():
        yield from _commands(f"{name} {child_name}", child)


def _routes(server):
    """Each route's query parameters, and the keys on the first level of its body and its answer."""
    document = server.api("GET", "/openapi.json")

    def keys(message):
        schema = message.get("content", {}).get("application/json", {}).get("schema", {})
        for choice in schema.get("anyOf", [schema]):
            model = document["components"]["schemas"].get(choice.get("$ref", "").rpartition("/")[2], choice)
            yield from model.get("properties", ())

    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            parameters = operation.get("parameters", ())
            parts = {f"?{parameter['name']}" for parameter in parameters if parameter["in"] == "query"}
            parts |= {f"body.{key}" for key in keys(operation.get("requestBody", {}))}
            parts |= set(keys(operation["responses"].get("200", {})))
            # A path parameter's name is never sent, so it may change.
            yield f"{method.upper()} {re.sub(r'{[^}]*}', '{}', path)}", parts


def _mcp_tools(server):
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    headers = {"Accept": "application/json, text/event-stream"}
    for tool in server.request("POST", "/mcp", headers=headers, json=request).json()["result"]["tools"]:
        yield f"MCP {tool['name']}", tool["inputSchema"].get("properties", ())


def _python_names():
    """The names that docs/integrations.md promises, with their parameters or fields."""
    methods = [getattr(sdk.Client, name) for name in ("search", "info", "skill", "skills")]
    for function in (sdk.Client, *methods, sdk.locked_skills, ai.SkillsToolset):
        yield f"Python {function.__qualname__}", inspect.signature(function).parameters.keys() - {"self"}
    for model in (sdk.SearchHit, sdk.PackageInfo):
        yield f"Python {model.__name__}", model.model_fields
    for module in (sdk, ai):
        yield f"Python {module.__name__}", module.__all__
