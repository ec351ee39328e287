"""A target: where one agent looks for each kind of package, and in what form it wants it."""

from typing import Annotated, Any, Literal

from msgspec import field

from skillsync_schemas.checks import Check
from skillsync_schemas.errors import Invalid
from skillsync_schemas.formats.model import Model
from skillsync_schemas.paths import check_path


def _check_pattern(path: str) -> str:
    check_path(path := path.removeprefix("./").removesuffix("/"))
    if path.lower().startswith((".skillsync", "skillsync.")):
        raise Invalid(f"{path} is skillsync's own")
    return path


def _check_named(path: str | None) -> str | None:
    if path and "{name}" not in path:
        raise Invalid(f"{path} would be the same for every package", hint=f"write {path}/{{name}}")
    return path


Pattern = Annotated[str, Check(_check_pattern)]
Named = Annotated[Pattern, Check(_check_named)]
Template = dict[str, Any]
"""A value that is a `{placeholder}` is filled in, or left out if there is nothing to fill in."""


class OffSwitch(Model, frozen=True, kw_only=True):
    """A setting in one person's own file that makes the agent skip one installed package."""

    path: Pattern
    key: str
    """The JSON object that gets an entry of the package's name."""
    value: Any


class Setting(Model, frozen=True, kw_only=True):
    """One value in an agent's JSON or TOML settings. A project's file comes before the user's."""

    path: Pattern
    keys: list[str]
    """The way to the value, from the top of the file."""
    value: Any


class Place(Model, frozen=True, kw_only=True):
    """Where an agent loads one kind of package from."""

    path: Pattern
    """In a project. Without `{name}`, packages share the file."""
    user: Pattern | None = None
    """For `--global`, from the home folder."""
    reads: list[Pattern] = []
    """The other places that the agent loads this kind from."""
    user_reads: list[Pattern] = []
    personal: Pattern | None = None
    """One person's counterpart of a shared file."""
    off: OffSwitch | None = None
    scoping: Literal["folder", "start-folder", "globs"] | None = None
    """How a `scope` is kept. `folder`: the agent loads `path` below a subfolder when it works there.
    `start-folder`: only when it starts there. `globs`: by a rule's globs. Default: it gets nothing scoped."""
    write: Literal["fewest", "unless-present", "always"] = "fewest"
    """`fewest` relies on other targets' copies; `unless-present` only on those that are always written."""
    note: str | None = None
    """Said whenever something is installed here."""
    user_note: str | None = None
    checked: bool = False
    """Whether the tests run the real agent on it."""

    @property
    def is_nested(self) -> bool:
        """Whether a scoped package goes to this place below its scope, and not at the project's root."""
        return self.scoping in ("folder", "start-folder")

    def own(self, is_global: bool) -> str | None:
        """The path that is written for this agent, if it has one in this scope."""
        return self.user if is_global else self.path

    def others(self, is_global: bool) -> list[str]:
        """The other paths that this agent reads in this scope."""
        return self.user_reads if is_global else self.reads

    @property
    def folders(self) -> list[str]:
        """The folders of a project in which the agent loads every package of this kind."""
        return [
            pattern.partition("/{name}")[0] for pattern in (self.path, *self.reads) if "/{name}" in pattern
        ]


Syntax = Literal[
    "arguments",
    "numbered-arguments",
    "inline-command",
    "claude-variable",
    "file-import",
    "vscode-variable",
    "vscode-reference",
    "gemini-template",
]


class TextPlace(Place, frozen=True, kw_only=True):
    """What the places of skills, rules, subagents and commands have in common."""

    expands: list[Syntax] = []
    """The syntax in a text that the agent acts on. Any other gets a note."""
    literal_frontmatter: bool = False
    """Whether the agent takes a value as it is typed, and knows no YAML escapes."""


class SkillPlace(TextPlace, frozen=True, kw_only=True):
    """Where an agent loads skills from, and how it treats them."""

    path: Named
    user: Named | None = None
    scoping: Literal["folder", "start-folder"] | None = None
    """Whether the agent loads `path` below a `scope` when it works there, or only when it starts there."""
    personal_wins: bool = False
    """Whether a user's skill hides a project's of its name."""
    native_path: Named | None = None
    """Cursor only: replaces `path` when `[cursor]` has `skills = "native"`."""
    lists_every_copy: bool = False
    lists_nested: bool = False
    """Whether a SKILL.md in a subfolder is a skill of its own. Read from built-in targets only."""
    long_description: Literal["dropped", "cut"] | None = None
    """What becomes of a skill whose description is too long. Read from built-in targets only."""
    description_budget: int | None = None
    """Characters, for all skills together."""
    described_if: Setting | None = None
    """Without this setting, the agent tells the model its skills' names and not their descriptions."""
    listed_with: str = ""
    """What else it tells the model of each skill, with `{name}` for the skill's."""
    on_request: dict[Pattern, str] = {}
    """Files that keep a skill for when it is asked for."""
    understands: list[str] = []
    """The optional frontmatter keys that the agent acts on. Any other gets a note."""
    instruction_files: list[str] = []
    """Names of files that the agent takes for instructions, even in a skill's folder."""


class RulePlace(TextPlace, frozen=True, kw_only=True):
    """Where an agent loads rules from, and the frontmatter for each activation.

    A rule whose activation has none becomes a skill.
    """

    always: Template | None = {}
    globs: Template | None = None
    model: Template | None = None
    manual: Template | None = None
    root: Pattern | None = None
    """Its main file of instructions, for a rule with `root = true`. Default: `path`."""
    fallback: Pattern | None = None
    """Read only when there is no other shared file."""
    file_budget: int | None = None
    """The bytes of a shared file that the agent reads."""
    file_budget_fix: str = "shorten it"
    """The advice for a file that is longer."""
    overridden_by: str | None = None
    """The name of a file that, beside a shared one, is read in its place."""
    reads_first: list[Pattern] = []
    """The files of a project that come before `path`, for an agent that reads only one. The first that exists gets
    the rules too."""
    import_line: str | None = None
    """How a shared file includes the `fallback`, with `{path}` for where that is."""
    imports_in_rules: bool = False
    """Whether `import-line` also works in a rule's own file."""
    longest: int | None = None
    """The characters of a rule that the agent reads."""
    user_longest: int | None = None
    """The characters that the agent reads of the shared file under `--global`."""


class PromptPlace(TextPlace, frozen=True, kw_only=True):
    """What the places of subagents and of commands have in common."""

    path: Named
    user: Named | None = None
    keeps: list[str] = []
    """Keys of the package's frontmatter that are passed on."""


class AgentPlace(PromptPlace, frozen=True, kw_only=True):
    """Where an agent loads subagents from, and their frontmatter."""

    fields: Template = field(default_factory=lambda: {"name": "{name}", "description": "{description}"})
    read_only: Template = {}
    """Added where tools cannot be listed, and none of them writes."""
    takes_other_tools: bool = False
    """Whether it knows tool names that are not Claude's."""


class CommandPlace(PromptPlace, frozen=True, kw_only=True):
    """Where an agent loads commands from, and their frontmatter."""

    fields: Template = field(default_factory=lambda: {"description": "{description}"})
    arguments: str = "$ARGUMENTS"
    """What stands for the arguments; empty if nothing does."""
    first_argument: int = 0
    """The number of the first argument, if it expands numbered ones."""
    last_argument_takes_rest: bool = False
    """Whether the highest number in a text stands for all the remaining arguments."""


class UseEvent(Model, frozen=True, kw_only=True):
    """An event by which an agent shows that a package is being used."""

    event: str
    """The agent's own name for it."""
    tools: list[str] = []
    """For an event about a tool: the tools that it is for."""
    key: str
    """The key that holds the package's name, in the tool's input or else in the event."""
    pattern: str | None = None
    """Finds the names in that value, if it has other text too."""
    kinds: list[Literal["skill", "command", "agent"]]


class HookPlace(Place, frozen=True, kw_only=True):
    """The file that holds an agent's hooks, and the form of one."""

    scoping: None = None
    key: str = "hooks"
    layout: Literal["groups", "flat", "list", "plugin"] = "groups"
    skeleton: Template = {}
    """What else a new file must have."""
    entry: Template = field(
        default_factory=lambda: {"type": "command", "command": "{command}", "timeout": "{seconds}"}
    )
    events: dict[str, str] | None = None
    """Its names for Claude's. Default: the same."""
    root: str = "$PWD"
    """The project's folder, in a hook's shell."""
    sets_project_dir: bool = False
    """Whether it sets `CLAUDE_PROJECT_DIR`. If not, a hook looks for its files in and above its folder."""
    matches_claude_tools: bool = False
    """Whether a matcher takes Claude's names for the tools."""
    exact_matchers: bool = False
    """Whether a matcher that is not for tools holds only one value."""
    guard: str = ""
    """Shell text that goes before the command when the hook is also written to a file in `guard-beside`.
    It stops this copy in an agent that runs both."""
    guard_beside: list[Pattern] = []
    rejects_reply: bool = False
    """Whether auto-sync's reply for Claude Code is an error there."""
    input_note: str | None = None
    """How a hook's input differs from Claude's."""
    tool_input_note: str | None = None
    """How it differs for a tool call."""
    uses: list[UseEvent] = []
    """What `stats` counts. Read from built-in targets only."""


class McpPlace(Place, frozen=True, kw_only=True):
    """The file that holds an agent's MCP servers, and the form of one."""

    scoping: None = None
    key: str = "mcpServers"
    local: Template = field(
        default_factory=lambda: {"command": "{command}", "args": "{args}", "env": "{env}"}
    )
    remote: Template = field(default_factory=lambda: {"type": "http", "url": "{url}", "headers": "{headers}"})
    variable: str = "${NAME}"
    """How it refers to a variable; empty if it cannot."""
    variable_note: str | None = None
    """Said, with their names, of a server's variables."""
    takes_defaults: bool = False
    """Whether it fills in `${NAME:-default}`."""
    from_subfolders: bool = False
    """Whether it also loads the file when it starts in a subfolder, and starts servers there."""


class LoadedFiles(Model, frozen=True, kw_only=True):
    """The files in a package's folder that an agent acts on by itself, as globs. They need the user's approval."""

    instructions: list[str] = []
    """Text that it gives to the model."""
    settings: dict[str, list[str]] = {}
    """A skill's JSON or YAML files, each with the keys that count. None means all."""
    programs: list[str] = []
    """Files that it runs, or puts on the PATH."""
    prompts: list[str] = []
    """Skills, subagents and commands that it finds there."""
    frontmatter_keys: list[str] = []
    """The keys that hold commands, in those and in a package's entry file."""


class PluginLayout(Model, frozen=True, kw_only=True):
    """The files of one vendor's plugins, by their paths from the plugin's folder."""

    manifests: list[Pattern]
    """Any of these makes a folder a plugin."""
    hooks: list[Pattern] = []
    """Loaded beside those that the manifest names."""
    servers: list[Pattern] = []
    """The same for MCP servers."""
    in_skills: bool = False
    """Whether an installed skill that has a manifest is loaded as a plugin."""
    descriptive_keys: list[str] = []
    """The manifest's keys that start nothing. Any other counts as a command."""
    prompt_keys: list[str] = []
    """The manifest's keys that name more skills, subagents or commands."""
    reserved_marketplaces: list[str] = []
    """Regular expressions for the whole names that it refuses for a marketplace."""
    loads: LoadedFiles | None = None
    """What else it takes from a plugin."""


class Target(Model, frozen=True, kw_only=True):
    """One agent that skillsync installs for, with a place for each kind of package that it takes."""

    title: str = ""
    short_title: str = ""
    """For warnings that name several agents. Default: the title."""
    marker_paths: list[Pattern] = field(default_factory=list, name="signs")
    """Paths that show that the agent is in use."""
    old_places: list[Pattern] = []
    """Where the agent used to look, for `import --manage`. Read from built-in targets only."""
    native: bool = False
    """Whether it speaks Claude Code's dialect, as packages do."""
    tools: dict[str, str] = {}
    """Its names for Claude's tools."""
    skill: SkillPlace | None = None
    rule: RulePlace | None = None
    agent: AgentPlace | None = None
    command: CommandPlace | None = None
    hook: HookPlace | None = None
    mcp: McpPlace | None = None
    loads: LoadedFiles | None = None
    """Read from built-in targets only."""
    plugin: PluginLayout | None = None
    """Read from built-in targets only."""
