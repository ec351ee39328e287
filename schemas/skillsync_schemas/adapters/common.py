"""What several vendors have in common."""

from collections.abc import Iterator

from skillsync_schemas.adapters.base import Context, Output
from skillsync_schemas.formats.archive import File, Files
from skillsync_schemas.frontmatter import scalar
from skillsync_schemas.package import Package

SKILL = "SKILL.md"
# No agent loads this folder by itself, so a rule's other files are read only when the rule says so.
RULE_FILES = ".agents/rules"


def skill_folder(package: Package, context: Context, parent: str) -> Output:
    files = package.installed_files
    if package.document.text_of("name") != context.name:  # most agents go by this, not by the folder
        files[SKILL] = files[SKILL]._replace(data=package.document.rewritten(name=context.name).encode())
    return Output(f"{parent}/{context.name}", "folder", files, "files")


def body_of(package: Package) -> str:
    body = package.document.body.replace("\r\n", "\n").lstrip("\n")
    return body if body.endswith("\n") else body + "\n"


def with_companions(
    package: Package, context: Context, parent: str, files: Files
) -> tuple[str, list[Output]]:
    """The entry's text, for a form that has no folder of its own, and the folder that it then points to."""
    if not files:
        return body_of(package), []
    folder = f"{parent}/{context.name}"
    pointer = f"> The files that this text refers to are in `{context.refer(folder)}/`.\n\n"
    return pointer + body_of(package), [Output(folder, "folder", files, "files")]


def rule_as_skill(package: Package, context: Context, parent: str) -> Iterator[Output]:
    """For agents in which only a skill can be picked by its description, or by hand."""
    body, companions = with_companions(package, context, RULE_FILES, package.companions)
    lines = ["---", f"name: {scalar(context.name)}", f"description: {scalar(package.description)}"]
    lines += ["disable-model-invocation: true"] if package.rule.activation == "manual" else []
    text = "\n".join([*lines, "---", body])
    yield Output(f"{parent}/{context.name}", "folder", {SKILL: File(text.encode())}, "text")
    yield from companions
