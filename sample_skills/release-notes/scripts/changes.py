#!/usr/bin/env python3
"""Print the commits since a ref (default: the last tag), grouped by their Conventional Commits type."""

import re
import subprocess
import sys

HEADINGS = {"feat": "Added", "fix": "Fixed", "perf": "Faster"}


def git(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["git", *arguments], capture_output=True, encoding="utf-8", check=False)


def main() -> None:
    since = sys.argv[1] if len(sys.argv) > 1 else git("describe", "--tags", "--abbrev=0").stdout.strip()
    span = f"{since}..HEAD" if since else "HEAD"
    log = git("log", "--no-merges", "-z", "--format=%h%n%B", "--end-of-options", span)
    if log.returncode:
        sys.exit(log.stderr.strip())
    groups: dict[str, list[str]] = {name: [] for name in ("Breaking", *HEADINGS.values(), "Other")}
    for commit in filter(None, log.stdout.split("\0")):
        short, subject, *_ = [*commit.splitlines(), ""]
        typed = re.match(r"(\w+)(?:\(.*?\))?(!?): ", subject)
        breaking = (typed and typed[2]) or "BREAKING CHANGE" in commit
        heading = "Breaking" if breaking else HEADINGS.get(typed[1] if typed else "", "Other")
        groups[heading].append(f"- {subject} ({short})")
    for heading, lines in groups.items():
        if lines:
            print(f"## {heading}", *lines, "", sep="\n")


if __name__ == "__main__":
    main()
