"""The SDK's own client, over both transports."""

import asyncio
import base64
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.support.server import SKILLSYNC

pytestmark = pytest.mark.slow


@pytest.fixture(params=[("stdio", "auto"), ("http", "auto"), ("http", "legacy")], ids="-".join)
def connect(request, server, cli):
    (transport, mode), token = request.param, server.user()[1]

    @asynccontextmanager
    async def connected():
        if transport == "stdio":
            del cli.env["SKILLSYNC_TOKEN"], cli.env["SKILLSYNC_REGISTRY"]
            cli("login", server.url, "--token", token)
            command = StdioServerParameters(
                command=SKILLSYNC[0], args=[*SKILLSYNC[1:], "mcp"], env=cli.env, cwd=cli.project
            )
            async with Client(command, mode=mode) as client:
                yield client
            return
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, trust_env=False) as http,
            Client(streamable_http_client(f"{server.url}/api/v1/mcp", http_client=http), mode=mode) as client,
        ):
            yield client

    return connected


def test_search_load_and_read(connect, server, shelf, secret):
    server.skill(f"{shelf}/long", description=f"About {shelf}.", files={"long.txt": "x" * 40_000 + "THE-END"})

    async def use(client):
        async def call(tool, *, fails=False, **arguments):
            result = await client.call_tool(tool, arguments)
            assert bool(result.is_error) == fails, result
            return result.content[0].text

        tools = (await client.list_tools()).tools
        assert {tool.name: tool.annotations.read_only_hint for tool in tools} == dict.fromkeys(
            ["search_skills", "load_skill", "read_skill_file"], True
        )
        found = await client.call_tool("search_skills", {"query": "zebras pending blocked", "limit": 100})
        packages = [each["package"] for each in found.structured_content["skills"]]
        assert [each for each in packages if each.startswith((shelf, secret))] == [f"{shelf}/zebra"]

        zebra = f"{shelf}/zebra"
        text = await call("load_skill", package=zebra)
        assert "THE-BODY" in text and "- references/stripes.md" in text and "evals" not in text
        assert "OLD" in await call("load_skill", package=zebra, version="1.0.0")
        assert (
            await call("read_skill_file", package=zebra, path="references/stripes.md") == "Count them twice."
        )
        assert "binary" in await call("read_skill_file", package=zebra, path="logo.png")
        assert "offset 40000" in await call("read_skill_file", package=f"{shelf}/long", path="long.txt")
        assert (
            await call("read_skill_file", package=f"{shelf}/long", path="long.txt", offset=40_000)
            == "THE-END"
        )
        [note] = (await client.read_resource(f"skill://{zebra}/references/stripes.md")).contents
        [logo] = (await client.read_resource(f"skill://{zebra}/logo.png")).contents
        assert (note.text, base64.b64decode(logo.blob)) == ("Count them twice.", b"\x89PNG\x00\xff")

        assert "has no file" in await call("read_skill_file", package=zebra, path="../x", fails=True)
        for package, why in {
            f"{secret}/hidden-zebra": "does not exist",
            f"{shelf}/pending": "does not exist",
            f"{shelf}/blocked": "blocked (leaks)",
            f"{shelf}/yanked": "no published version",
            f"{shelf}/brief": "not a skill",
            "../users": "not a valid name",
        }.items():
            assert why in await call("load_skill", package=package, fails=True)
        with pytest.raises(MCPError, match="does not exist"):
            await client.read_resource(f"skill://{secret}/hidden-zebra/SKILL.md")
        server.api("PUT", f"/packages/{zebra}/1.1.0/block", reason="cached already")
        assert "blocked" in await call("load_skill", package=zebra, version="1.1.0", fails=True)

    async def main():
        async with connect() as client:
            await use(client)

    asyncio.run(main())
