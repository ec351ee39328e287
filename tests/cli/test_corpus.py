"""Other people's real files, whole collections at a time."""

import os
import re
import shutil
from urllib.parse import unquote

import pytest

from skillsync_core import frontmatter
from skillsync_core.adapters import render
from skillsync_core.adapters.base import Context
from skillsync_core.adapters.catalog import BUILT_IN
from skillsync_core.authoring.dialects import read_rule
from skillsync_core.authoring.draft import build_draft
from skillsync_core.scanning.scanner import scan
from skillsync_schemas.errors import SkillsyncError
from skillsync_schemas.formats.manifest import RuleSettings
from skillsync_schemas.formats.project import ProjectFile
from tests.support.reading import find_packages, read_authored_files

pytestmark = pytest.mark.corpus


@pytest.mark.parametrize(("collection", "items"), [("skills", 629), ("rules", 480), ("plugins", 531 + 83)])
def test_a_collection_imports_and_pulls(cli, corpus, ns, collection, items):
    results = cli("import", corpus(collection), "-n", ns, "--yes", "--json", code=1).json["results"]
    assert len(results) == items
    assert all(
        result["error"] or result["status"] == "published" or result["code"] == "copy" for result in results
    )
    # Beside the real name clashes: the plugins' bundles that need one of those.
    results = [each for each in results if each["code"] not in ("copy", "drifted", "missing-dependency")]
    published = [result for result in results if result["status"] == "published"]
    assert len(published) >= 0.99 * len([result for result in results if result["code"] != "name-clash"])
    assert [each["status"] for each in cli("add", f"{ns}/*", "--approve", "--json").json["packages"]] == [
        "added"
    ] * len(published)
    cli("status", "--check")


def read_back(outputs):
    """A rule from its files, as `import` would read them."""
    output = min((each for each in outputs if each.holds == "text"), key=lambda each: each.path)
    text = next(iter(output.files.values())).data.decode()
    document = (
        frontmatter.Document({}, text) if output.shape == "section" else frontmatter.parse(text, output.path)
    )
    if output.shape == "folder":
        return RuleSettings(
            activation="manual" if document.text_of("disable-model-invocation") else "model"
        ), document
    return read_rule(document, output.path), document


@pytest.mark.parametrize("target", BUILT_IN)
def test_every_rule_survives_a_dialect_or_the_loss_is_reported(corpus, target):
    paths = [
        path for path in find_packages(corpus("rules")) if path.name != "go-temporal-dsl-prompt-file.mdc"
    ]
    for package in (build_draft(read_authored_files(path), "team").package for path in paths):
        outputs, notes = render(package, Context("demo", ProjectFile(targets=[target])))
        rule, document = read_back(outputs)
        # A rule with other files opens with a line that says where they are.
        body = document.body.lstrip().partition("\n")[2] if package.companions else document.body
        assert body.split() == package.document.body.split(), package.name
        same_scope = (rule.activation, rule.expanded_globs) == (
            package.rule.activation,
            package.rule.expanded_globs,
        )
        assert same_scope or "loaded" in str(notes), package.name
        if package.document.text_of("description"):
            assert document.text_of("description") == package.description or "description" in str(notes), (
                package.name
            )


# Simpler than the product's own pattern, and apart from it, so that the two do not share a blind spot.
REFERENCE = re.compile(
    r"\]\(([^\s()#]+)|(?<![\w./])(\.\./[\w./-]*\w)|(?:(?<!\S)@|#file:)([\w./-]*\w)|PLUGIN_ROOT\}?/([\w./-]*\w)"
)


def references_in(data):
    parts = re.split(r"(?m)^ *```+", data.decode(errors="replace"))
    # A Markdown link in a block of code is a sample of what the agent should write.
    text = "".join(part.replace("](", "] (") if number % 2 else part for number, part in enumerate(parts))
    return {unquote(found[found.lastindex]) for found in REFERENCE.finditer(text)}


@pytest.mark.parametrize("collection", ["skills", "rules", "plugins"])
def test_no_reference_that_worked_in_the_source_dangles_once_installed(corpus, tmp_path, collection):
    top = shutil.copytree(corpus(collection), tmp_path / collection)
    for source in top.iterdir():  # each was a repository, which is how far a reference may lead
        if source.is_dir():
            (source / ".git").mkdir()
    worked = 0
    dangling = []
    for path in find_packages(top):
        try:
            package = build_draft(read_authored_files(path), "team").package
        except SkillsyncError:
            continue
        outputs, _ = render(package, Context("demo", ProjectFile(targets=["claude"])))
        installed = {name for output in outputs for name in output.files}
        plugins = [folder for folder in path.parents if (folder / ".claude-plugin").is_dir()][:1]
        for name, file in package.installed_files.items():
            origin = path / name if path.is_dir() else path if name == package.entry else None
            if not name.endswith(".md") or "template" in name.lower() or not origin or not origin.is_file():
                continue
            before = references_in(origin.read_bytes())
            working = {
                each
                for each in before
                for base in (origin.parent, *plugins * ("PLUGIN_ROOT" in origin.read_text(errors="replace")))
                if os.path.isfile(base / each) and not each.startswith("/")
            }
            worked += len(working)
            after = references_in(file.data)
            for each in (after & working) | (after - before):
                places = {os.path.normpath(os.path.join(os.path.dirname(name), each)), os.path.normpath(each)}
                if places.isdisjoint({*installed, package.entry}):
                    dangling.append(f"{origin.relative_to(top)}: {each}")
    print(f"{collection}: {worked} references worked in the source, and {len(dangling)} dangle")
    assert not dangling


def test_the_scanner_stops_at_most_one_real_skill_in_a_hundred(corpus):
    found = [
        scan(build_draft(read_authored_files(path), "team").package)
        for path in find_packages(corpus("skills"))
    ]
    stopped = sum(any(finding.blocking for finding in findings) for findings in found)
    print(f"of {len(found)}: {stopped} stopped, {sum(map(bool, found))} with any finding")
    assert stopped <= len(found) / 100
    asking = [findings for findings in found if any(finding.rule == "needs-consent" for finding in findings)]
    assert len(asking) == 1  # it has a template named AGENTS.md
