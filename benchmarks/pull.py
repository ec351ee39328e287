"""`skillsync pull` beside the `skills` CLI and `cp -r`, on 50 real skills and three targets."""

import shutil
from collections import defaultdict
from itertools import count
from statistics import median

from benchmarks.measure import cpu_seconds, peak_megabytes, row, seconds, skillsync
from tests.support import corpus
from tests.support.machine import Machine
from tests.support.server import Server

ROUNDS = 9
PEER = corpus.ROOT / ".tools/peer/node_modules/.bin/skills"


def run(folder):
    source, numbers, times = corpus.unpack("team50", folder), count(), defaultdict(list)
    with Server(folder / "pull-server") as server:

        def machine(like=None):
            fresh = Machine(folder / f"machine-{next(numbers)}", server)
            for name in ("skillsync.toml", "skillsync.lock") if like else ():
                shutil.copy(like.project / name, fresh.project)
            return fresh

        small, large = machine(), machine()
        skillsync(small, "publish", source, "--namespace", "team")
        skillsync(small, "add", "team/*")
        skillsync(large, "publish", _ten_renamed_copies(source, folder / "team500"), "--namespace", "large")
        skillsync(large, "add", "large/*")
        server.api("GET", "/search?q=settle")  # so that the server is not indexing during the timings

        folders = machine()
        shutil.copytree(source, folders.project / "ai")
        skillsync(folders, "add", "./ai", "--approve")

        peer = [PEER, "add", source, "-s", "*", "-a", "claude-code", "cursor", "codex", "-y"]
        for _ in range(ROUNDS):  # interleaved, so that a slow minute slows every tool alike
            theirs, copies, ours, ours_large = machine(), machine(), machine(small), machine(large)
            env = {key: theirs.env[key] for key in ("PATH", "HOME")} | {
                "DO_NOT_TRACK": "1",
                "DISABLE_TELEMETRY": "1",
            }
            for case in ("peer", "peer again"):
                times[case].append(seconds(peer, theirs.project, env))
            times["cp"].append(
                sum(seconds(["cp", "-r", source, name], copies.project, env) for name in "abc")
            )
            for size, each in (("50", ours), ("500", ours_large)):
                times[f"first {size}"].append(skillsync(each, "pull"))
                times[f"again {size}"].append(skillsync(each, "pull"))
                times[f"offline {size}"].append(skillsync(each, "pull", "--offline"))
            times["folders"].append(skillsync(folders, "pull"))
            checkout = machine(small)
            checkout.env = ours.env  # and so its cache
            times["warm"].append(skillsync(checkout, "pull"))
            assert len(list(theirs.project.glob(".agents/skills/*/SKILL.md"))) == 50
            assert len(list(ours_large.project.glob(".claude/skills/*/SKILL.md"))) == 500
            shutil.rmtree(ours_large.project)
        memory = peak_megabytes(machine(large), "pull")
        names = [package["package"] for package in large("list", "--json").json["packages"]]
        for size in (30, 300):
            times[f"add {size}"] = [cpu_seconds(machine(), "add", *names[:size]) for _ in range(3)]

    took = {case: median(values) for case, values in times.items()}
    row("`skills add`, first and again", f"{took['peer']:.2f} s, {took['peer again']:.2f} s")
    row("three `cp -r`", f"{took['cp']:.2f} s")
    for label, case, base, target in [
        ("First pull, empty cache / `skills add`", "first 50", "peer", 0.45),
        ("New checkout, warm cache / `skills add`", "warm", "peer", 0.35),
        ("CPU of `add`, naming 300 / 30", "add 300", "add 30", 10),
        ("Nothing to do / `skills add` again", "again 50", "peer again", 0.2),
        ("Nothing to do, --offline / the same", "offline 50", "peer again", 0.12),
        ("Nothing to do, 50 folder packages / the same", "folders", "peer again", 0.2),
        ("500 packages / 50: first pull", "first 500", "first 50", 11),
        ("500 packages / 50: nothing to do", "again 500", "again 50", 11),
    ]:
        ratio = took[case] / took[base]
        row(label, f"{ratio:.2f} x ({took[case]:.2f} s)", f"<= {target} x", ratio <= target)
    row("500 packages: peak memory", f"{memory:.0f} MB", "< 150 MB", memory < 150)


def _ten_renamed_copies(source, destination):
    for skill in source.glob("*/SKILL.md"):
        for number in range(10):
            name = f"{skill.parent.name}-{number}"
            shutil.copytree(skill.parent, destination / name)
            (destination / name / "skillpack.toml").write_text(f'name = "{name}"\n')
    return destination
