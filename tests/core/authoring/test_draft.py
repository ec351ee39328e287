import pytest

from skillsync_core.authoring.draft import AuthoredFiles, build_draft
from skillsync_core.reading.uploads import authored_files_from_bytes
from skillsync_schemas.errors import SkillsyncError
from skillsync_schemas.formats.archive import File, pack
from tests.support.machine import write
from tests.support.reading import find_packages, read_authored_files
from tests.support.server import as_files, skill_text
from tests.support.windows import needs_links

pytestmark = [pytest.mark.quick, pytest.mark.windows]

CLEAN = skill_text("demo")


def draft_of(text, folder="demo", **more):
    return build_draft(AuthoredFiles(folder, as_files({"SKILL.md": text, **more})), "team")


def rule_of(header, file="demo.mdc"):
    text = f"---\n{header}\n---\nText\n" if header is not None else "Text\n"
    rule = build_draft(AuthoredFiles.of_file(file, text.encode()), "team").package.rule
    return rule.activation, rule.globs


@pytest.mark.parametrize(
    "text", [CLEAN, CLEAN.replace("\n", "\r\n"), CLEAN.replace("---\n", "---\nx: [1]\n", 1)]
)
def test_a_skill_that_agents_load_keeps_its_bytes(text):
    draft = draft_of(text)
    assert draft.package.files["SKILL.md"].data == text.encode()
    assert not [finding for finding in draft.findings if finding.repaired]


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("\ufeff" + CLEAN, "bom"),
        ("\n\n" + CLEAN, "late-frontmatter"),
        (CLEAN.replace("name: demo\n", ""), "name"),
        (CLEAN.replace("name: demo", "name: Démo"), "name"),
        (CLEAN.replace("name: demo", "name: 演示 v2"), "name"),
    ],
)
def test_what_an_agent_would_drop_is_repaired_and_reported(text, rule):
    draft = draft_of(text)
    assert draft.package.files["SKILL.md"].data == CLEAN.encode()
    assert [finding.rule for finding in draft.findings] == [rule]


def test_repairs_are_stable_so_that_the_registry_gets_the_same_digest():
    draft = draft_of("\ufeff---\ndescription: Use when: x\nargument-hint: [a] [b]\n---\nBody\n")
    again = build_draft(AuthoredFiles("demo", draft.package.files))
    assert (again.package.digest, again.findings) == (draft.package.digest, ())
    assert again.package.document.fields == {
        "name": "demo",
        "description": "Use when: x",
        "argument-hint": "[a] [b]",
    }


def test_a_missing_description_is_taken_from_the_text():
    assert draft_of("# Title\n\nChecks the **build**.\n").package.description == "Checks the build."


def test_the_manifest_outranks_the_frontmatter_which_outranks_the_folder():
    text = skill_text("inner").replace("---\n", '---\nversion: "1.0"\n', 1)
    assert (draft_of(text).package.name, draft_of(text).version) == ("team/inner", "1.0.0")
    draft = draft_of(
        text, **{"skillpack.toml": 'name = "outer"\nversion = "2.0.0"\n[dependencies]\nlib = "^1"'}
    )
    assert (draft.package.name, draft.version) == ("team/outer", "2.0.0")
    assert draft.package.manifest.dependencies == {"team/lib": "^1"}


def test_the_version_is_not_part_of_the_content():
    one, two = (draft_of(CLEAN, **{"skillpack.toml": f'version = "{v}"'}) for v in ("1.0.0", "2.0.0"))
    assert one.package.digest == two.package.digest


@pytest.mark.parametrize(
    ("header", "file", "expected"),
    [
        ("globs: **/*.{ts,tsx}, src/**\nalwaysApply: false", "a.mdc", ("globs", ["**/*.{ts,tsx}", "src/**"])),
        ('globs: ["*.ts", "*.js"]', "a.mdc", ("globs", ["*.ts", "*.js"])),
        ("globs: [*.ts, *.js]", "a.mdc", ("globs", ["*.ts", "*.js"])),
        ('globs: "*.ts", "*.js"', "a.mdc", ("globs", ["*.ts", "*.js"])),
        ("globs: {src,lib}/**", "a.mdc", ("globs", ["{src,lib}/**"])),
        ("globs: *.ts\nalwaysApply: True", "a.mdc", ("always", [])),
        ("description: Use for SQL\nglobs:\nalwaysApply: false", "a.mdc", ("model", [])),
        ("description:\nglobs:", "a.mdc", ("manual", [])),
        (None, "a.mdc", ("manual", [])),
        ("applyTo: '**'", "a.instructions.md", ("always", [])),
        ("applyTo: '**/*.cs, **/*.razor'", "a.instructions.md", ("globs", ["**/*.cs", "**/*.razor"])),
        ("paths:\n  - *.py", "a.md", ("globs", ["*.py"])),
        (None, "a.md", ("always", [])),
        ("trigger: model_decision\ndescription: x", "a.md", ("model", [])),
        ("inclusion: fileMatch\nfileMatchPattern: 'api/**'", "a.md", ("globs", ["api/**"])),
    ],
)
def test_activation_is_read_from_each_dialect(header, file, expected):
    assert rule_of(header, file) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.encode("utf-16"), "SKILL.md:1: the text is not UTF-8"),
        (CLEAN.replace("\n", "\r"), "SKILL.md:1: its lines end in CR alone"),
        (CLEAN.replace("descr", "\x1b[32mdescr"), "SKILL.md:3: the frontmatter holds the control character"),
    ],
)
def test_text_that_agents_would_misread_is_refused_by_its_cause(text, cause):
    with pytest.raises(SkillsyncError, match=cause):
        draft_of(text)


def test_junk_and_ignored_files_are_left_out_and_reported(tmp_path):
    files = {"SKILL.md": CLEAN, ".DS_Store": "", "a/__pycache__/x.pyc": "", "notes/x": "", ".env.example": ""}
    source = read_authored_files(write(tmp_path, files | {".skillignore": "notes/\r\n", ".env": "A=b"}))
    assert set(source.files) == {"SKILL.md", ".env.example", ".skillignore"}
    assert {finding.file for finding in source.findings} == {".DS_Store", ".env", "a/__pycache__/", "notes/"}


@needs_links
def test_a_link_out_of_a_package_is_left_out(tmp_path):
    write(tmp_path, {"knots/SKILL.md": CLEAN, "mine": "x"})
    (tmp_path / "knots/secret").symlink_to(tmp_path / "mine")
    source = read_authored_files(tmp_path / "knots")
    assert (list(source.all_files), [finding.file for finding in source.findings]) == (
        ["SKILL.md"],
        ["secret"],
    )


def test_a_nested_skill_belongs_to_its_parent(tmp_path):
    write(tmp_path, {"a/SKILL.md": "", "a/b/SKILL.md": "", "c/skill.md": "", "r.mdc": "", "README.md": ""})
    (tmp_path / "loop").symlink_to(tmp_path)
    assert [path.name for path in find_packages(tmp_path)] == ["a", "c", "r.mdc"]


def test_a_zipped_folder_is_unwrapped():
    archive = pack({"demo/SKILL.md": File(CLEAN.encode()), "__MACOSX/demo/._SKILL.md": File(b"")})
    assert authored_files_from_bytes("download.zip", archive) == AuthoredFiles(
        "demo", {"SKILL.md": File(CLEAN.encode())}
    )
