"""Generated ranges, and what npm's `semver` says of them.

`python -m tests.support.npm_ranges` writes the table that the ordinary tests read.
"""

import json
import random
import subprocess
from itertools import product

from tests.support.corpus import ROOT

SEMVER = ROOT / ".tools/semver/node_modules/semver"
TABLE = ROOT / "tests/schemas/npm_ranges.json"
OPERATORS = ["", "=", "<", "<=", ">", ">=", "^", "~"]
_JUDGE = """
const semver = require(process.argv[1]);
const {ranges, versions} = JSON.parse(require("fs").readFileSync(0, "utf8"));
const parsed = versions.map(version => new semver.SemVer(version));
console.log(JSON.stringify(ranges.map(text => {
  if (semver.validRange(text) === null) return null;
  const range = new semver.Range(text);
  return parsed.map(version => range.test(version) ? "1" : "0").join("");
})));
"""


def ask_npm(ranges, versions):
    """For each range that npm accepts, a 1 or a 0 for each version."""
    question = json.dumps({"ranges": ranges, "versions": versions})
    answers = json.loads(subprocess.check_output(["node", "-e", _JUDGE, SEMVER], input=question.encode()))
    return {text: answer for text, answer in zip(ranges, answers, strict=True) if answer}


def generate_ranges(count, bounds, seed):
    """Each operator on each bound, then combinations in all of npm's spellings."""
    chance = random.Random(seed)

    def comparator():
        operator = chance.choice([*OPERATORS, *OPERATORS, "~>", "^=", "~="])
        bound = chance.choice(bounds)
        # npm takes `>=v0.0.0` and `>=0.0.0` differently for pre-releases of 0.0.0, by accident.
        prefix = chance.choice(["", "", "", "", " ", "" if bound == "0.0.0" else "v"])
        return operator + prefix + bound + chance.choice([""] * 15 + ["+build.5"])

    def alternative():
        if chance.random() < 0.15:
            return f"{chance.choice(bounds)} - {chance.choice(['', 'v'])}{chance.choice(bounds)}"
        return " ".join(comparator() for _ in range(chance.choice([1, 2, 2, 3])))

    ranges = dict.fromkeys(["", *(operator + bound for bound, operator in product(bounds, OPERATORS))])
    while len(ranges) < count:
        joint = chance.choice([" || ", "||"])
        ranges[joint.join(alternative() for _ in range(chance.choice([1, 1, 2, 3])))] = None
    return list(ranges)


if __name__ == "__main__":
    releases = [
        "0.0.0",
        "0.0.1",
        "0.0.2",
        "0.1.0",
        "0.2.0",
        "1.0.0",
        "1.2.0",
        "1.2.3",
        "1.2.4",
        "1.3.0",
        "3.0.0",
    ]
    versions = [release + suffix for release in releases for suffix in ("-beta.1", "-rc.1", "-rc.10", "")]
    bounds = [
        "*",
        "0",
        "0.0",
        "0.0.0",
        "0.0.1",
        "0.1",
        "0.1.0",
        "1",
        "1.x",
        "1.2",
        "1.2.x",
        "1.2.3",
        "3",
        "3.0.0",
    ]
    bounds += ["0.0.0-rc.1", "0.0.1-rc.1", "0.1.0-rc.1", "1.0.0-rc.1", "1.2.3-rc.2", "3.0.0-beta.1"]
    table = {
        "semver": json.loads((SEMVER / "package.json").read_text())["version"],
        "versions": " ".join(versions),
        "ranges": ask_npm(generate_ranges(320, bounds, seed=1), versions),
    }
    TABLE.write_text(json.dumps(table, indent=1) + "\n")
