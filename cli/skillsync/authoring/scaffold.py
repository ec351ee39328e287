"""The first files of a new package."""

from skillsync_schemas.formats.manifest import MANIFEST, Kind, Manifest, RuleSettings
from skillsync_schemas.frontmatter import scalar
from skillsync_schemas.names import short_name
from skillsync_schemas.versions import FIRST_VERSION

_SKILL = """\
---
name: {name}
description: Say what this skill does and when to use it. Agents choose a skill by these words.
---

# {title}

Write the steps for the agent to follow. Put long reference material in other files in this folder,
and link to them from here: the agent reads them only when it needs them.
"""
_RULE = """\
---
description: Say in one line what this rule is about.
---

# {title}

- Write short, specific instructions.
"""


def scaffold(name: str, kind: Kind) -> dict[str, str]:
    slug = short_name(name)
    words = {"name": scalar(slug), "title": slug.replace("-", " ").capitalize()}
    manifest = Manifest(name=name, kind=kind, rule=RuleSettings() if kind == "rule" else None).dumps()
    numbering = f'# version = "{FIRST_VERSION}"  # left out, each publish takes the next patch number\n'
    manifest = manifest.replace("kind = ", numbering + "kind = ")
    if kind == "skill":
        return {"SKILL.md": _SKILL.format(**words), MANIFEST: manifest}
    if kind == "rule":
        choices = '# Or "model", "manual", or "globs" with:\n# globs = ["**/*.py"]\n'
        return {"RULE.md": _RULE.format(**words), MANIFEST: manifest + choices}
    rest = 'description = "Say who this set is for."\n\n[dependencies]\n# "team/pr-review" = "^1.0"\n'
    return {MANIFEST: manifest + rest}
