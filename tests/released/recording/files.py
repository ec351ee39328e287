"""Writes what a release left on disk into the recording, with nothing in it of the machine that it ran on."""

import gzip
import json
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.released import archives

REPOSITORY = Path(__file__).resolve().parents[3]


def pack_client_files(folder, archive, replacements):
    """Pack a project or a home folder, less its stamp, whose inode numbers are true of no copy."""
    with tempfile.TemporaryDirectory() as scratch:
        left_out = shutil.ignore_patterns("stamp.json", ".gitconfig")
        archives.pack(shutil.copytree(folder, Path(scratch, "copy"), ignore=left_out), archive, replacements)


def pack_checkout(machine, archive, replacements):
    """Pack a project that is in git. Its commits become patches, since git's objects cannot take a placeholder."""
    repository = machine.project / ".git"
    commits = machine.git("rev-list", "--reverse", "HEAD").split()
    patches = [machine.git("show", "--binary", "--format=", commit) for commit in commits]
    excluded = (repository / "info/exclude").read_text()
    shutil.rmtree(repository)
    machine.write({f".git/history/{number}.patch": patch for number, patch in enumerate(patches, 1)})
    machine.write({".git/info/exclude": excluded})
    pack_client_files(machine.project, archive, replacements)


def copy_data(server, folder, replacements=None):
    """Copy a stopped server's data into `folder`, less the index that a server derives from it."""
    data = shutil.copytree(server.data, folder / "data", ignore=shutil.ignore_patterns("index"))
    if replacements:
        _replace_in_database(data / "registry.db", replacements)
    return data


def _replace_in_database(path, replacements):
    query = "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'"
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        for table, column in database.execute(query).fetchall():
            for old, new in replacements.items():
                change = (
                    f'UPDATE "{table}" SET "{column}" = replace("{column}", ?, ?) WHERE instr("{column}", ?)'
                )
                database.execute(change, (old, new, old))
        database.execute("VACUUM")  # or the old text stays in the file


def write_json(path, value):
    path.write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def write_json_by_key(path, value):
    """Write an object with one line for each key."""
    lines = ",\n".join(f" {json.dumps(key)}: {json.dumps(item)}" for key, item in value.items())
    path.write_text(f"{{\n{lines}\n}}\n", encoding="utf-8")


def refuse_local_paths(output, scratch):
    for path in (path for path in output.rglob("*") if path.is_file()):
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        for local in (str(scratch), str(REPOSITORY), sys.base_prefix + "/lib", "127.0.0.1"):
            assert local.encode() not in data, f"{path.name} names {local}"
