"""What a package can do, as far as its files show."""

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE

from skillsync_core.notes import abbreviated
from skillsync_core.package import Package, is_working_file
from skillsync_schemas.formats.archive import File
from skillsync_schemas.formats.model import Value
from skillsync_schemas.text import is_binary, shorten

INLINE_SHELL = re.compile(r"(?<![\w`])!`([^`\n]+)`|^ *```!\r?\n((?s:.{1,2000}?))```", re.MULTILINE)
_NUL_OF_UTF16 = re.compile(r"\0(?:(?=[^\0]\0)|(?<=\0[^\0]\0))")
_SCRIPT_NAME = re.compile(
    r"\.(sh|bash|zsh|ksh|csh|fish|nu|command|ps1|psm1|bat|cmd|vbs|applescript|scpt|awk|tcl"
    r"|py|pyw|pyz|ipynb|[cm]?[jt]s|[jt]sx|rb|pl|php|lua|r|jl|go|swift|kts|groovy|exs|csx|exe|jar)$",
    re.IGNORECASE,
)
# It starts with a literal, which the engine finds many times faster than a choice of schemes.
_HOST = re.compile(
    r"://(?:(?<=ws://)|(?<=wss://|ftp://)|(?<=http://)|(?<=https://))"
    r"(?:[^\s/@\"'`]{1,200}@)?((?:[A-Za-z0-9-]{1,63}\.){1,10}[A-Za-z0-9-]{1,63})"
)
_ONLY_EXAMPLES = re.compile(r"(^|\.)example(\.(com|org|net))?$|\.(test|invalid)$|^127\.|^www\.w3\.org$")


class Abilities(Value, frozen=True):
    """The scripts that a package has, the tools it may use, the commands it runs and the hosts it mentions."""

    scripts: list[str]
    tools: list[str]
    commands: list[str]
    hosts: list[str]

    def added_since(self, earlier: "Abilities | None", *, whole: bool = False) -> list[str]:
        """What it can do that an earlier version could not: a phrase for each kind, cut short unless `whole`."""
        verbs = {"scripts": "has the scripts", "tools": "may use", "commands": "runs", "hosts": "mentions"}
        phrases = []
        for kind in self.__struct_fields__:
            if new := sorted({*getattr(self, kind)} - {*getattr(earlier, kind, ())}):
                brief = abbreviated([shorten(each, 100) for each in new], 8)
                phrases.append(f"{verbs[kind]} {', '.join(new) if whole else brief}")
        return phrases


def abilities_of(package: Package) -> Abilities:
    texts = (text for path, text in texts_of(package).items() if is_working_file(path))
    hosts = {host.lower() for text in texts for host in _HOST.findall(text)}
    companions = package.companions.items()
    return Abilities(
        scripts=sorted(path for path, file in companions if _is_script(path, file)),
        tools=allowed_tools(package),
        commands=sorted(
            {(one or many).strip() for one, many in INLINE_SHELL.findall(package.document.body)}
            | {*package.commands}
        ),
        hosts=sorted(host for host in hosts if not _ONLY_EXAMPLES.search(host)),
    )


def _is_script(path: str, file: File) -> bool:
    has_shebang = file.data.startswith((b"#!", BOM_UTF8 + b"#!"))
    return file.executable or has_shebang or bool(_SCRIPT_NAME.search(path))


def allowed_tools(package: Package) -> list[str]:
    if package.kind == "agent":
        return package.document.names_in("tools") if "tools" in package.document.fields else ["every tool"]
    return package.document.names_in("allowed-tools")


def texts_of(package: Package) -> dict[str, str]:
    """Every file that an agent could read as text. A NUL does not hide one that is otherwise UTF-8."""
    return {path: text for path, file in package.files.items() if (text := _text_of(file.data)) is not None}


def _text_of(data: bytes) -> str | None:
    if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) and b"\0" in data:
        return data.decode("utf-16", "replace")
    text = data.decode("utf-8-sig", "replace")
    if "\ufffd" in text and is_binary(data):
        return None
    # PowerShell's `>>` appends UTF-16 with no byte-order mark, which puts a NUL beside each letter.
    return _NUL_OF_UTF16.sub("", text) if "\0" in text else text
