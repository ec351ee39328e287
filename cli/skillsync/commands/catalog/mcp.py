"""The command that lets an agent look for skills by itself."""

from skillsync.commands import options
from skillsync.commands.options import RegistryUrl
from skillsync.sources.skill_catalog import RegistrySkills
from skillsync_core.extras import require_extra


def mcp(registry: RegistryUrl = None) -> None:
    """Run an MCP server on stdio, through which an agent can search and read skills.

    $ skillsync mcp --registry https://skills.example.com
    """
    require_extra("mcp", "mcp", "`skillsync mcp`")
    from skillsync_core.mcp_server import build_server

    build_server(RegistrySkills(options.connect(registry).connection)).run("stdio")
