"""The targets that there are: ours, those of installed Python packages, and a project's own."""

import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from skillsync_core.adapters.base import PACKAGE_FILES, RULE_FILES, SHARED_SKILLS
from skillsync_core.vendor_files import VENDOR_FILES
from skillsync_schemas.errors import Invalid
from skillsync_schemas.formats.project import ProjectFile
from skillsync_schemas.formats.target import Target

ENTRY_POINTS = "skillsync.targets"
BUILT_IN: list[str] = VENDOR_FILES["targets"]
"""The targets that have a file. Only their folders and dialects are recognised in a tree that is being read."""
_SHARED_FOLDERS = (SHARED_SKILLS, ".config/agents/skills")


def _read(path: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / path).read_text("utf-8"))


@cache
def skill_folders() -> dict[str, dict[str, Any]]:
    """The table of the agents that take only skills. It is read on demand, since most commands need none of it."""
    return _read("skill_folders.toml")


def skills_only_target(row: dict[str, Any]) -> Target:
    """The target that one line of the table describes."""
    folders = {key: row[column] for key, column in (("path", "project"), ("user", "user")) if column in row}
    shared = [f"{SHARED_SKILLS}/{{name}}"] if row.get("reads-shared") else []
    own = (folder for folder in folders.values() if _is_hidden(folder) and folder not in _SHARED_FOLDERS)
    signs = row.get("signs", list(dict.fromkeys(folder.rpartition("/")[0] for folder in own)))
    # The search for the fewest copies doubles with each folder that takes part in it, so these stay out.
    skill = {"reads": shared, "user-reads": shared, "write": "unless-present"}
    paths = {key: f"{folder}/{{name}}" for key, folder in folders.items()}
    return Target.read({"title": row["title"], "signs": signs, "skill": skill | paths})


def _is_hidden(folder: str) -> bool:
    """Whether a folder is hidden. Any other, such as `data/skills`, may hold a project's own files."""
    return folder.startswith(".")


def target_names() -> list[str]:
    """The names of all the targets that come with skillsync."""
    return [*BUILT_IN, *skill_folders()]


def added_target_names() -> list[str]:
    """The names of the targets that installed Python packages add."""
    from importlib.metadata import entry_points  # slow, and seldom needed

    return sorted(entry_points(group=ENTRY_POINTS).names)


def _unknown_target(name: str) -> Invalid:
    from difflib import get_close_matches

    names = [*target_names(), *added_target_names()]
    # Other tools' names often only add a word to ours, or leave one out.
    alike = [known for known in names if f"-{name}-" in f"-{known}-" or f"-{known}-" in f"-{name}-"]
    close = alike[:3] or get_close_matches(name, names, n=3, cutoff=0.7)
    guess = f"did you mean {' or '.join(close)}? " if close else ""
    return Invalid(f"unknown target {name!r}", hint=f"{guess}`skillsync targets` lists them all")


@cache
def known_target(name: str) -> Target:
    """The target of this name that comes with skillsync, or the one that an installed Python package adds."""
    if name in BUILT_IN:
        return Target.read(_read(f"targets/{name}.toml"))
    if name in skill_folders():
        return skills_only_target(skill_folders()[name])
    from importlib.metadata import entry_points

    added = entry_points(group=ENTRY_POINTS)
    if name not in added.names:
        raise _unknown_target(name)
    try:
        return Target.read({"title": name} | added[name].load())
    except (ImportError, AttributeError, TypeError, Invalid) as error:
        raise Invalid(f"the target {name}, from {added[name].value}, is broken: {error}") from None


def built_in_targets() -> list[Target]:
    return [known_target(name) for name in BUILT_IN]


def old_places() -> dict[str, str]:
    """Where vendors used to look, with the target of each. `import --manage` takes files over from there."""
    return {path: name for name in BUILT_IN for path in known_target(name).old_places}


def targets_of(project: ProjectFile) -> dict[str, Target]:
    """The targets that a project installs for, by name, with the project's own settings applied."""
    targets = {name: project.target.get(name) or known_target(name) for name in project.targets}
    # An agent lists a skill once across all the skill folders, but lists a rule made from it as well.
    for name, target in targets.items() if project.has_native_skills else ():
        built_in = (
            known_target(name).skill if name in BUILT_IN else None
        )  # the project may replace the target
        if target.skill and (path := target.skill.native_path or (built_in and built_in.native_path)):
            targets[name] = target.replace(skill=target.skill.replace(path=path))
    return {name: target if target.title else target.replace(title=name) for name, target in targets.items()}


def every_target(project: ProjectFile) -> Iterator[Target]:
    """All the targets whose places may hold this project's packages, whether or not it names them.

    One whose folder may be the project's own counts only while the project names it.
    """
    yield from project.target.values()
    yield from map(known_target, BUILT_IN)
    for name, row in skill_folders().items():
        if _is_hidden(row["project"]) or name in project.targets:
            yield known_target(name)
    for name in added_target_names():
        with suppress(Invalid):
            yield known_target(name)


def nested_patterns(targets: Iterable[Target]) -> list[str]:
    """Every path below a scope that a package can be installed at with these targets."""
    patterns: list[str] = []
    for target in targets:
        for place in (target.skill, target.rule, target.agent, target.command):
            if place and place.is_nested:
                patterns += filter(None, (place.path, place.personal))
        if target.rule and target.rule.root:
            patterns.append(target.rule.root)
        if target.skill and target.skill.is_nested:
            patterns += filter(None, (*target.skill.reads, target.skill.native_path))
    return list(dict.fromkeys(patterns))


def install_patterns(targets: Iterable[Target]) -> list[str]:
    """Every path that a package can be installed at in a project with these targets."""
    patterns = [f"{RULE_FILES}/{{name}}", f"{PACKAGE_FILES}/{{name}}", ".gitignore", ".prettierignore"]
    for target in targets:
        places = (target.skill, target.rule, target.agent, target.command, target.hook, target.mcp)
        for place in filter(None, places):
            patterns += filter(None, (place.path, place.personal, place.off.path if place.off else None))
        if target.rule:
            patterns += filter(None, (target.rule.root, *target.rule.reads_first))
        if target.skill:  # a skill may also go where the agent only reads, and its files beside a Cursor rule
            patterns += [*target.skill.reads, target.skill.path.removesuffix(".mdc")]
    return list(dict.fromkeys(patterns))
