"""On any tree, all four commands find the same packages, nothing private leaves, and a second pull does nothing."""

import os
import random

import pytest

from tests.support.machine import write
from tests.support.published import holds, installed, published
from tests.support.server import skill_text

pytestmark = pytest.mark.slow

PRIVATE = "PRIVATE-WORDS"
FOLDERS = ["ai", "ai/team", "ai/rules", "ai/agents", "ai/commands", "ai/skills", "ai/docs", "ai/tests"]
TREES = int(os.environ.get("SKILLSYNC_TEST_TREES", "12"))


def grow_tree(machine, dice):
    """Fill the project with packages that are ignored, linked, or refer to files which may be private."""
    lists = {".gitignore": [], ".git/info/exclude": [], "../home/.config/git/ignore": []}
    forced = []

    def put(path, text):
        """Write a file that is public, ignored, or ignored and yet tracked."""
        fate = dice.choice(["public", "public", "public", "ignored", "tracked"])
        machine.write({path: text + (PRIVATE if fate == "ignored" else "") + "\n"})
        if fate != "public":
            dice.choice(list(lists.values())).append(f"/{path}")
        forced.extend([path] * (fate == "tracked"))

    write(machine.home, {"diary.md": PRIVATE, "own/SKILL.md": skill_text("own", PRIVATE)})
    targets = [machine.home / "diary.md"]
    for number in range(4):
        put(path := f"common/c{number}.md", f"Common {number}. @c{number + 1}.md ")
        targets.append(machine.project / path)

    def reference(folder):
        target = dice.choice([*targets, machine.project / "AGENTS.md"])
        return dice.choice(["@{}", "[it]({})", "See {} too."]).format(
            os.path.relpath(target, machine.project / folder)
        )

    def link(path, target):
        place = machine.project / path
        place.parent.mkdir(parents=True, exist_ok=True)
        place.symlink_to(os.path.relpath(target, place.parent))

    machine.write({"ai/first.md": "The first rule.\n"})
    unlinked = dice.sample(targets, len(targets))
    for number in range(dice.randint(4, 9)):
        folder, name = dice.choice(FOLDERS), f"p{number}"
        words = " ".join(f"{name}w{word}" for word in range(60))
        shape = dice.choice(["text", "text", "skill", "skill", "link", "linked skill"])
        if shape == "text":
            put(f"{folder}/{name}.md", f"{words}\n{reference(folder)}\n")
        elif shape == "link" and unlinked:
            link(f"{folder}/{name}.md", unlinked.pop())
        elif shape == "linked skill":
            link(f"{folder}/{name}", machine.home / "own")
        else:
            machine.write(
                {f"{folder}/{name}/SKILL.md": skill_text(name, f"{words}\n{reference(f'{folder}/{name}')}\n")}
            )
            put(f"{folder}/{name}/notes.md", "Notes. ")
            link(f"{folder}/{name}/linked.md", dice.choice(targets))
    machine.write({path: "\n".join(patterns) + "\n" for path, patterns in lists.items()})
    machine.git("add", "--force", "ai/first.md", *forced)


def names(results):
    return {
        row["package"].rpartition("/")[2] for row in results if row["status"] not in ("skipped", "failed")
    }


@pytest.mark.parametrize("seed", range(TREES))
def test_the_commands_agree_and_keep_what_is_private(repo, server, ns, seed):
    grow_tree(repo, random.Random(seed))
    valid = names(repo("validate", "ai", "--json").json["results"])
    assert names(repo("publish", "ai", "-n", ns, "--json").json["results"]) == valid
    imported = repo("import", "ai", "--yes", "--separate", "*", "-n", f"{ns}-b", "--json").json["results"]
    assert names(imported) == valid
    for namespace in (ns, f"{ns}-b"):
        assert not any(holds(files, PRIVATE) for files in published(server, namespace).values())

    repo("add", "./ai")
    assert installed(repo).keys() == valid
    repo.commit()
    assert not repo.git("grep", PRIVATE, "HEAD", check=False)
    (repo.project / ".skillsync/stamp.json").unlink()
    repo("pull")
    assert not repo.git("status", "--porcelain")
