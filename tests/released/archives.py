"""Stores a folder as a tar archive with no time, owner or location in it, and unpacks it somewhere else.

The fixtures are archives so that neither git nor an agent takes their `.gitignore`, `AGENTS.md` or hooks for
this repository's own.
"""

import gzip
import hashlib
import io
import tarfile

REGISTRY_URL = "http://registry.invalid"
"""Stands for the registry's address in a recorded file."""
PARTNER_URL = "http://partner.invalid"
"""Stands for a second registry's address."""
LISTENER_URL = "http://listener.invalid"
"""Stands for the address of a webhook's receiver."""
HOME = "/released-home"
"""Stands for the home folder."""
DAY = "2026-01-05"
"""The day on which everything in a recording happens."""


def address_replacements(old, new):
    """The replacements that give a registry another address, also where a file is named after its hash."""
    old_key, new_key = (hashlib.sha256(url.encode()).hexdigest()[:12] for url in (old, new))
    return {old: new, old_key: new_key}


def pack(folder, archive, replacements=None):
    """Write `folder` to `archive`, with each key of `replacements` turned into its value in names and text files."""
    with (
        archive.open("wb") as output,
        gzip.GzipFile(filename="", mode="wb", fileobj=output, mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w", format=tarfile.GNU_FORMAT) as tar,
    ):
        for path in sorted(folder.rglob("*")):
            member = tarfile.TarInfo(_renamed(path.relative_to(folder).as_posix(), replacements))
            member.mode = path.stat().st_mode & 0o777
            if path.is_dir():
                member.type = tarfile.DIRTYPE
                tar.addfile(member)
            else:
                data = _replaced(path.read_bytes(), replacements)
                member.size = len(data)
                tar.addfile(member, io.BytesIO(data))


def unpack(archive, folder, replacements=None):
    """Write `archive` into `folder`, with `replacements` made as in `pack`."""
    with tarfile.open(archive) as tar:
        for member in tar:
            path = folder / _renamed(member.name, replacements)
            if member.isdir():
                path.mkdir(parents=True, exist_ok=True)
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(_replaced(tar.extractfile(member).read(), replacements))
            path.chmod(member.mode)
    return folder


def _renamed(name, replacements):
    return _replaced(name.encode(), replacements).decode()


def _replaced(data, replacements):
    if b"\0" in data:  # a change of length would break a database or a zip
        return data
    for old, new in (replacements or {}).items():
        data = data.replace(old.encode(), new.encode())
    return data
