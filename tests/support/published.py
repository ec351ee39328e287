"""What a registry has, and what a project has installed, in forms that tests can compare."""

from skillsync_schemas.formats.archive import unpack


def published(server, namespace):
    """The files of each package's latest version, by its name in the namespace."""
    index = server.api("POST", "/index", namespaces=[namespace])["packages"]
    return {
        name.partition("/")[2]: unpack(
            server.request("GET", f"/packages/{name}/{versions[-1]['version']}/archive").data
        )
        for name, versions in index.items()
        if name.startswith(f"{namespace}/") and versions
    }


def installed(machine):
    """The kind of each installed package, by the name that it is installed under."""
    return {
        row["name"]: row["kind"] for row in machine("list", "--json").json["packages"] if row["installed"]
    }


def holds(files, text):
    """Whether any of these files, given as bytes or with their modes, has the text."""
    return any(text.encode() in getattr(file, "data", file) for file in files.values())
