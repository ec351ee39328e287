"""Rendering a package for a project's targets, with no disk and no registry."""

from skillsync_core.adapters import render
from skillsync_core.adapters.base import Context
from skillsync_core.authoring.draft import AuthoredFiles, build_draft
from skillsync_schemas.formats.project import ProjectFile
from tests.support.server import as_files

POLICY = "agents/openai.yaml"
MANUAL = "disable-model-invocation: true\n"


def entry(kind, header="", body="Text"):
    return {f"{kind}.md": f"---\nname: demo\ndescription: Counts\n{header}---\n{body}\n"}


def rendered(files, name="demo", **project):
    package = build_draft(AuthoredFiles("demo", as_files(files)), "team").package
    outputs, notes = render(package, Context(name, ProjectFile.read(project)))
    texts = {
        f"{out.path}/{path}".rstrip("/"): file.data.decode()
        for out in outputs
        for path, file in out.files.items()
    }
    return texts, notes
