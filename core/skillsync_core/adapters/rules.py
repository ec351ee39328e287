"""Rules, which keep their activation and globs in each vendor's dialect."""

from collections.abc import Sequence

from skillsync_core.adapters.base import RULE_FILES, Context, Note, Output, Rendering
from skillsync_core.adapters.common import destinations_for, fill_template, markdown, with_companions
from skillsync_core.adapters.mdc import mdc
from skillsync_core.adapters.scoping import rule_within
from skillsync_core.adapters.skills import as_skill
from skillsync_core.adapters.untranslated import DESCRIPTIVE_KEYS, key_notes, syntax_notes
from skillsync_core.package import Package
from skillsync_schemas.formats.manifest import RuleSettings
from skillsync_schemas.formats.target import Target

_TRIGGERS = {"globs": "glob", "model": "model_decision", "manual": "manual"}
_ACTIVATION_KEYS = {"alwaysapply", "applyto", "filematchpattern", "globs", "inclusion", "paths", "trigger"}


def render(package: Package, context: Context, targets: Sequence[Target]) -> Rendering:
    """Yields a rule in each target's form, or as a skill where the target cannot express its activation."""
    rule = rule_within(package.rule, context.placement.scope)
    body, companions = with_companions(package, context, RULE_FILES, package.companions)
    yield from companions

    # Without the frontmatter to say when, it would be loaded always.
    lacking = [target for target in targets if not _supports_activation(target, package, context)]
    yield from as_skill(package, context, lacking, body, on_request=rule.activation == "manual")
    if rule.activation in ("always", "globs"):
        yield from (
            Note(f"{target.title} gets it as a skill, which is loaded by its description")
            for target in lacking
        )

    keys = [key for key in package.document.fields if key.lower() not in DESCRIPTIVE_KEYS | _ACTIVATION_KEYS]
    yield from key_notes((target, keys) for target in targets)
    yield from syntax_notes(
        package, [(each, each.skill if each in lacking else each.rule) for each in targets]
    )

    def is_good_enough(pattern: str) -> bool:  # of any other rule, a shared file has only a pointer
        return rule.activation == "always" or "{name}" in pattern

    values = {"name": context.name, "description": package.description}
    places = [(target, target.rule) for target in targets if target not in lacking]
    for destination, place in (yield from destinations_for(package, context, places, is_good_enough)):
        path = destination.path(context)
        # A file that is inside the scope needs no globs to keep it there.
        settings = package.rule if destination.is_nested else rule
        if destination.is_shared:
            yield from _in_shared_file(package, context, rule, path, body)
            limit = place.user_longest if context.is_global and rule.activation == "always" else None
            if limit and len(body) > limit:
                yield Note(
                    f"it has {len(body):,} characters, and {destination.target.title} reads only {limit:,}"
                )
        elif path.endswith(".mdc"):
            yield mdc(path, settings, package.description, body, is_literal=place.literal_frontmatter)
            if rule.activation == "manual" and package.document.text_of("description"):
                yield Note(
                    "Cursor's copy has no description, because with one the rule would not be manual",
                    is_minor=True,
                )
        else:
            globs = {"globs": settings.globs, "comma-globs": ",".join(settings.expanded_globs)}
            fields = fill_template(getattr(place, settings.activation), values | globs)
            yield Output.text(path, "file", markdown(fields, body))
            if package.document.text_of("description") and "description" not in fields:
                yield Note(
                    f"{destination.target.title}'s copy has no place for its description", is_minor=True
                )
            if place.longest and len(body) > place.longest:
                yield Note(
                    f"it has {len(body):,} characters, and {destination.target.title} reads only {place.longest:,}"
                )


def _supports_activation(target: Target, package: Package, context: Context) -> bool:
    """Whether the target has a form of rule with this rule's activation."""
    pattern = target.rule and target.rule.own(context.is_global)
    if not pattern:
        return False
    return (
        "{name}" not in pattern
        or pattern.endswith(".mdc")
        or getattr(target.rule, package.rule.activation) is not None
    )


def _in_shared_file(
    package: Package, context: Context, rule: RuleSettings, shared: str, body: str
) -> Rendering:
    """Yields a rule's section of a file such as AGENTS.md: its text if always on, else a pointer to it."""
    if package.rule.activation == "always":
        yield Output.text(shared, "section", body)
        if package.document.text_of("description"):
            yield Note(
                f"{shared.rpartition('/')[2]} has its text, but no place for its description", is_minor=True
            )
        return
    path = f"{RULE_FILES}/{context.name}.md"
    when = {
        "globs": f"Before you work on files matching {', '.join(f'`{glob}`' for glob in rule.globs)}",
        "model": f"When this fits the task ({package.description.rstrip('.')})",
        "manual": f"Only when the user asks for the {context.name} rule",
    }[rule.activation]
    fields = {"description": package.description, "trigger": _TRIGGERS[rule.activation]}
    yield Output.text(
        path, "file", markdown(fields | ({"globs": ",".join(rule.globs)} if rule.globs else {}), body)
    )
    pointer = f"- {when}, read and follow `{context.refer(path)}`{context.path_origin}.\n"
    yield Output.text(shared, "section", pointer, "nothing")
