"""Files that hold secrets by convention stay out of a package."""

import pytest

from skillsync_core.authoring.draft import build_draft
from skillsync_core.reading.ignoring import IgnoreRules
from skillsync_schemas.errors import Invalid
from skillsync_schemas.formats.archive import File, pack, unpack
from skillsync_web.editor.edits import with_file
from skillsync_web.editor.zipped import package_in_zip
from tests.support.server import as_files, skill_text

SECRETS = [".env.production", ".envrc", "config/credentials.json"]
FILES = {"SKILL.md": skill_text("demo"), ".env.example": "A=\n"} | dict.fromkeys(SECRETS, "A=b\n")


@pytest.mark.parametrize(
    "path", [*SECRETS, ".ENV.Staging.local", "prod.env", "id_ed25519", ".aws/config", "client_secret_12.json"]
)
def test_a_secrets_name_is_known(path):
    assert IgnoreRules(b"").is_secret(path)


@pytest.mark.parametrize(
    "path",
    [
        ".env.example",
        ".env.production.sample",
        "example.env",
        "credentials.example.json",
        "credentials/how.md",
        "secrets.md",
        "templates/secret.yaml",
        "settings.json",
        "ca.pem",
        "id_rsa.pub",
        ".environment",
    ],
)
def test_templates_and_lookalikes_are_kept(path):
    assert not IgnoreRules(b"").is_secret(path)


@pytest.mark.parametrize(
    ("line", "is_secret"),
    [
        ("!/dist/.env.test", False),
        ("!.env.test", False),
        ("!/.env.test", True),
        ("!/dist/", True),
        ("!*", True),
    ],
)
def test_only_a_line_that_names_it_brings_it_back(line, is_secret):
    assert IgnoreRules(line.encode()).is_secret("dist/.env.test") is is_secret


def test_publish_leaves_them_out_and_says_so(cli, server, ns):
    cli.write({f"demo/{path}": text for path, text in FILES.items()})
    said = cli("publish", "demo", "-n", ns).err
    assert all(f"{path}: left out (it may hold secrets)" in said for path in SECRETS)
    published = unpack(server.request("GET", f"/packages/{ns}/demo/0.1.0/archive").data)
    assert set(published) == {"SKILL.md", "skillpack.toml", ".env.example"}


def test_a_version_that_has_them_still_installs_and_an_added_one_is_not_published(cli, server, ns):
    server.publish(f"{ns}/demo", FILES)
    cli("add", f"{ns}/demo")
    cli.write({".claude/skills/demo/.env.staging": "A=b\n", ".claude/skills/demo/notes.md": "New.\n"})
    cli("publish", f"{ns}/demo")
    published = unpack(server.request("GET", f"/packages/{ns}/demo/0.1.1/archive").data)
    assert set(published) == {*FILES, "skillpack.toml", "notes.md"}


def test_the_catalog_takes_none_from_a_zip_or_as_a_new_file():
    authored = package_in_zip("demo.zip", pack(as_files(FILES)), "demo")
    assert set(authored.files) == {"SKILL.md", ".env.example"}
    with pytest.raises(Invalid, match="may hold secrets"):
        with_file(build_draft(authored, "team").package, ".envrc", File(b"A=b"))
