"""Installing 50 real skills for three agents, beside `skills` and `gh skill`. Each figure is a whole process.

The peers copy from a local folder, except for `add URL`, and verify and scan nothing. `gh` installs for one agent at
a time, so its time is the sum of two processes. Where skillsync has one edit or nothing to do, they install all 50.
"""

import os
import shutil
from collections import defaultdict
from itertools import count
from statistics import median

from benchmarks.measure import cpu_seconds, peak_megabytes, row, seconds, skillsync
from tests.support import corpus
from tests.support.machine import Machine
from tests.support.server import Server

ROUNDS = int(os.environ.get("ROUNDS", "7"))
SKILLS = corpus.ROOT / ".tools/peer/node_modules/.bin/skills"
GH = corpus.ROOT / ".tools/gh/bin/gh"
QUIET = {"DO_NOT_TRACK": "1", "DISABLE_TELEMETRY": "1", "GH_TELEMETRY": "0", "GH_NO_UPDATE_NOTIFIER": "1"}

# The job, our case, that of `skills`, that of `gh`, and the target as a ratio to one of those.
JOBS = [
    ("`add ./ai`, empty cache", "add", "skills add", "gh install", 0.5, "skills"),
    ("`add ./ai` with one skill", "add one", "skills add one", "gh install one", 1.0, "skills"),
    ("`add URL --only ONE`, of 50", "add url", "skills add url", None, 0.5, "skills"),
    ("First pull from a registry", "first 50", "skills add", "gh install", 0.35, "skills"),
    ("A new checkout, warm cache", "warm", "skills add", "gh install", 0.25, "skills"),
    ("`pull` after editing one source", "edited", "skills again", "gh again", 0.8, "gh"),
    ("Nothing to do, online", "again 50", "skills again", "gh again", 0.42, "gh"),
    ("Nothing to do, offline", "offline 50", "skills again", "gh again", 0.23, "gh"),
    ("`list`", "list", "skills list", "gh list", 0.6, "gh"),
    ("`--version`", "--version", "skills version", "gh version", 0.5, "skills"),
    ("`--help`", "--help", "skills version", "gh version", 1.0, "skills"),
]


def run(folder):
    source, numbers, times = corpus.unpack("team50", folder), count(), defaultdict(list)
    one = sorted(source.glob("*/SKILL.md"))[25].parent
    with Server(folder / "pull-server") as server:

        def machine(like=None, ai=None):
            """A new home, and a new git repository with another's project files or with these skills in `ai/`."""
            fresh = Machine(folder / f"machine-{next(numbers)}", None if ai else server)
            fresh.env |= QUIET
            fresh.git("init")
            for name in ("skillsync.toml", "skillsync.lock") if like else ():
                shutil.copy(like.project / name, fresh.project)
            if ai:
                shutil.copytree(ai, fresh.project / ("ai" if ai == source else f"ai/{ai.name}"))
            return fresh

        small, large, upstream = machine(), machine(), machine(ai=source)
        upstream.git("config", "uploadpack.allowFilter", "true")
        upstream.commit()
        skillsync(small, "publish", source, "--namespace", "team")
        skillsync(small, "add", "team/*")
        skillsync(large, "publish", _ten_renamed_copies(source, folder / "team500"), "--namespace", "large")
        skillsync(large, "add", "large/*")
        server.api("GET", "/search?q=settle")  # so that the server is not indexing during the timings
        for _ in range(ROUNDS):  # interleaved, so that a slow minute slows every tool alike
            for case, took in _one_round(machine, source, one, upstream.project.as_uri(), small, large):
                times[case].append(took)
        memory = peak_megabytes(machine(large), "pull")
        names = [package["package"] for package in large("list", "--json").json["packages"]]
        for size in (30, 300):
            times[f"add {size}"] = [cpu_seconds(machine(), "add", *names[:size]) for _ in range(3)]
    _show({case: median(values) for case, values in times.items()}, memory)


def _one_round(machine, source, one, url, small, large):
    def skills(at, what, only="*"):
        command = [SKILLS, "add", what, "-s", only, "-a", "claude-code", "cursor", "codex", "-y"]
        return seconds(command, at.project, at.env)

    def gh(at):  # Cursor shares Codex's folder
        command = [GH, "skill", "install", "./ai", "--from-local", "--all", "--force", "--agent"]
        return sum(seconds([*command, agent], at.project, at.env) for agent in ("claude-code", "codex"))

    first, second, ours = (machine(ai=source) for _ in range(3))
    yield "skills add", skills(first, "./ai")
    yield "gh install", gh(second)
    yield "add", skillsync(ours, "add", "./ai", "--approve")
    for each, place in ((first, ".agents"), (second, ".agents"), (ours, ".claude")):
        assert len(list(each.project.glob(f"{place}/skills/*/SKILL.md"))) == 50
        each.write({f"ai/{one.name}/SKILL.md": each.read(f"ai/{one.name}/SKILL.md") + "One more line.\n"})
    yield "skills again", skills(first, "./ai")
    yield "gh again", gh(second)
    yield "edited", skillsync(ours, "pull")
    assert ours.read(f".claude/skills/{one.name}/SKILL.md").endswith("One more line.\n")
    yield "skills list", seconds([SKILLS, "list"], first.project, first.env)
    yield "gh list", seconds([GH, "skill", "list"], second.project, second.env)
    yield "list", skillsync(ours, "list")
    yield "skills version", seconds([SKILLS, "--version"], first.project, first.env)
    yield "gh version", seconds([GH, "--version"], first.project, first.env)
    yield from ((flag, skillsync(ours, flag)) for flag in ("--version", "--help"))
    yield "skills add one", skills(machine(ai=one), "./ai")
    yield "gh install one", gh(machine(ai=one))
    yield "add one", skillsync(machine(ai=one), "add", "./ai")
    yield "skills add url", skills(machine(), url, one.name)
    yield "add url", skillsync(machine(), "add", url, "--only", one.name)
    for size, puller in (("500", machine(large)), ("50", machine(small))):
        yield f"first {size}", skillsync(puller, "pull")
        yield f"again {size}", skillsync(puller, "pull")
        yield f"offline {size}", skillsync(puller, "pull", "--offline")
        assert len(list(puller.project.glob(".claude/skills/*/SKILL.md"))) == int(size)
        shutil.rmtree(puller.project)
    checkout = machine(small)
    checkout.env = puller.env  # and so its cache
    yield "warm", skillsync(checkout, "pull")


def _show(took, memory):
    for job, ours, skills, gh, target, peer in JOBS:
        ratios = {name: took[ours] / took[case] for name, case in (("skills", skills), ("gh", gh)) if case}
        beside = ", ".join(f"{ratio:.2f} x {name}" for name, ratio in ratios.items())
        row(f"{job} ({took[ours]:.2f} s)", beside, f"{target} x {peer}", ratios[peer] <= target)
    for label, case, base, target in [
        ("500 packages / 50: first pull", "first 500", "first 50", 10),
        ("500 packages / 50: nothing to do", "again 500", "again 50", 10),
        ("CPU of `add`, naming 300 / 30", "add 300", "add 30", 10),
    ]:
        ratio = took[case] / took[base]
        row(f"{label} ({took[case]:.2f} s)", f"{ratio:.1f} x", f"{target} x", ratio <= target)
    row("500 packages: peak memory", f"{memory:.0f} MB", "131 MB", memory <= 131)
    peers = (f"{case} {value:.2f} s" for case, value in took.items() if case.startswith(("skills", "gh")))
    print(f"\nThe peers: {', '.join(peers)}")


def _ten_renamed_copies(source, destination):
    for skill in source.glob("*/SKILL.md"):
        for number in range(10):
            name = f"{skill.parent.name}-{number}"
            shutil.copytree(skill.parent, destination / name)
            (destination / name / "skillpack.toml").write_text(f'name = "{name}"\n')
    return destination
