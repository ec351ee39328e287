"""Records a release. Its arguments are the release and the folder of recordings; run it with `make released-fixtures`.

It runs inside the released checkout, so `skillsync` and `tests.support` are the released ones.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import skillsync
import tests.support
from tests.released import archives
from tests.released.recording import files, projects, registry
from tests.released.recording.answers import record_answers
from tests.released.recording.pages import record_pages
from tests.released.recording.renderings import record_renderings
from tests.support.machine import Machine
from tests.support.server import Server

RELEASE = sys.argv[1]
IS_FIRST_RELEASE = RELEASE == "0.1"
if not IS_FIRST_RELEASE:  # these import what 0.1 lacks
    from tests.released.recording import shop
    from tests.released.surface import snapshot


def require_released_code():
    checkout = (files.REPOSITORY / f".tools/released-{RELEASE}").resolve()
    for module in (skillsync, tests.support):
        if not Path(module.__file__).resolve().is_relative_to(checkout):
            sys.exit(f"{module.__name__} is not the released one: run `make released-fixtures`")


def signed_in(folder, server, token):
    machine = Machine(folder)
    machine("login", server.url, "--token", token)
    return machine


def record_clients(server, admin, tokens, scratch, output):
    """Pack the projects and home folders. Returns the placeholders for the addresses that were used."""
    addresses = archives.address_replacements(server.url, archives.REGISTRY_URL)
    bob = signed_in(scratch / "bob", server, tokens["bob"])
    projects.install_globally(bob)
    files.pack_client_files(bob.home, output / "global.tar.gz", addresses | {str(bob.home): archives.HOME})

    ada = signed_in(scratch / "ada", server, tokens["ada"])
    projects.install_project(ada, *([] if IS_FIRST_RELEASE else ["--copies=per-agent"]))
    files.pack_client_files(ada.project, output / "project.tar.gz", addresses)

    registry.add_second_edition(server, admin)
    ada.env["SKILLSYNC_REPORT"] = "off"  # the registry is to remember the project as it was packed
    for name, copy in projects.interrupt_update(ada, scratch).items():
        files.pack_client_files(copy, output / f"project-{name}.tar.gz", addresses)
    files.pack_client_files(ada.project, output / "project-updated.tar.gz", addresses)
    del ada.env["SKILLSYNC_REPORT"]

    if not IS_FIRST_RELEASE:
        addresses |= shop.record_shop(server, admin, tokens, ada, scratch, output)
    files.pack_client_files(ada.home, output / "home.tar.gz", addresses)
    return addresses


def record(scratch, output):
    with registry.RepeatableServer(scratch / "server") as server:
        admin = Machine(scratch / "admin", server)
        tokens = registry.add_accounts(server, admin)
        registry.add_packages(server, admin, tokens)
        addresses = record_clients(server, admin, tokens, scratch, output)
    storage = scratch / "storage"
    addresses["127.0.0.1"] = "192.0.2.1"  # where each sign-in in the audit log came from
    data = files.copy_data(server, storage, None if IS_FIRST_RELEASE else addresses)
    # The backup is made from a copy, so that the packed folder is as the server left it.
    admin("admin", "backup", storage / "registry.backup", "--data", shutil.copytree(data, scratch / "copy"))
    archives.pack(storage, output / "registry.tar.gz")
    files.write_json(output / "tokens.json", tokens)
    record_renderings(scratch, output)

    with Server(archives.unpack(output / "registry.tar.gz", scratch / "reader")) as server:
        further_requests = () if IS_FIRST_RELEASE else shop.REQUESTS
        files.write_json(output / "answers.json", record_answers(server, tokens, further_requests))
        files.write_json(output / "pages.json", record_pages(server))
        if not IS_FIRST_RELEASE:
            surface = snapshot.describe_surface(Machine(scratch / "tour", server), server)
            snapshot.require_every_json_output(surface)
            files.write_json_by_key(output.parent / "surface.json", surface)
    files.refuse_local_paths(output.parent, scratch)


if __name__ == "__main__":
    require_released_code()
    os.umask(0o022)
    output_folder = Path(sys.argv[2], RELEASE)
    output_folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch_folder:
        record(Path(scratch_folder).resolve(), output_folder)
