"""Search on the corpus's `skills`, `search` and `prompts`: quality beside plain BM25, and latency over HTTP.

SkillsBench's contributors paired the 24 tasks with their skills, and the skills' authors wrote the 217 prompts. The
ranking was tuned on the tasks and the even prompts, so only the odd prompts are held out.
"""

import json
import math
import random
import re
import time
from collections import Counter
from functools import partial
from statistics import quantiles

from benchmarks.measure import row, skillsync
from skillsync_core.authoring.draft import build_draft
from skillsync_registry.search.words import STOP_WORDS
from tests.support import corpus
from tests.support.machine import Machine
from tests.support.reading import find_packages, read_authored_files
from tests.support.server import Server

SHORT_QUERIES = 300


class Pool:
    """The corpus's skills, and the long queries that each have some of them as right answers."""

    def __init__(self, folder):
        labelled, prompts = corpus.unpack("search", folder), corpus.unpack("prompts", folder)
        self.tasks = [json.loads(line) for line in (labelled / "queries.jsonl").read_text().splitlines()]
        self.asked = json.loads((prompts / "queries.json").read_text())
        # A namespace for each source, since several have a skill of the same name.
        self._sources = {path.name: path for path in corpus.unpack("skills", folder).iterdir()}
        self._sources["tasks"] = labelled / "skills"
        self._sources |= {path.name: path for path in (prompts / "skills").iterdir()}
        self.packages = {
            path: build_draft(read_authored_files(path), namespace).package
            for namespace, source in self._sources.items()
            for path in find_packages(source)
        }
        self.right = [
            {self.packages[labelled / "skills" / name].name for name in task["relevant"]}
            for task in self.tasks
        ]
        self.meant = [
            {
                package.name
                for path, package in self.packages.items()
                if path.name in each["relevant"] and package.name.startswith(each["collection"] + "/")
            }
            for each in self.asked
        ]

    def publish(self, server, folder):
        machine = Machine(folder / "publisher", server)
        for namespace, source in self._sources.items():
            skillsync(machine, "publish", source, "--namespace", namespace, check=False)


def timed_search(server, query):
    """The seconds that a search takes, and its first ten packages."""
    start = time.perf_counter()
    results = server.api("POST", "/search", q=query, limit=10)["results"]
    return time.perf_counter() - start, [hit["package"] for hit in results]


def run(folder):
    pool = Pool(folder)
    tasks, asked, packages, right, meant = pool.tasks, pool.asked, pool.packages, pool.right, pool.meant

    with Server(folder / "search-server") as server:
        pool.publish(server, folder)
        timed = partial(timed_search, server)
        row("Packages", f"{server.api('POST', '/search')['total']}, indexed {timed('wait')[0]:.1f} s later")
        long = [timed(task["query"]) for task in tasks]
        answers = [timed(each["query"])[1] for each in asked]
        for label, part in (("even, used for tuning", slice(0, None, 2)), ("odd", slice(1, None, 2))):
            row(
                f"{len(meant[part])} prompts, {label}",
                "first {}, top ten {}".format(*hits(answers[part], meant[part])),
            )
        short = [timed(query)[0] for query in short_queries(packages.values())]
        floor = quantiles([_healthz(server) for _ in range(100)], n=20)[-1]

    for label, body in (("name and description", False), ("with the body", True)):
        rank = _plain_bm25(
            {p.name: f"{p.name} {p.description} {p.document.body * body}" for p in packages.values()}
        )
        row(
            f"Plain BM25, {label}",
            "first {}, top ten {}".format(*hits([rank(t["query"]) for t in tasks], right)),
        )
    first, top = hits([found for _, found in long], right)
    row(
        f"skillsync, of {len(tasks)} tasks",
        f"first {first}, top ten {top}",
        ">= 18, 21",
        first >= 18 and top >= 21,
    )
    for label, times, target in (
        ("short queries", short, 50),
        ("task texts", [took for took, _ in long], 500),
    ):
        p95 = quantiles(times, n=20, method="inclusive")[-1]
        row(
            f"p95, {label}",
            f"{p95 * 1000:.0f} ms ({p95 / floor:.0f} x /healthz)",
            f"< {target} ms",
            p95 * 1000 < target,
        )


def _healthz(server):
    start = time.perf_counter()
    server.http.request("GET", f"{server.url}/healthz")
    return time.perf_counter() - start


def hits(rankings, right):
    return [
        sum(bool(good & set(found[:top])) for found, good in zip(rankings, right, strict=True))
        for top in (1, 10)
    ]


def short_queries(packages):
    """One to three words of a description; a third are cut short as in typing, and a tenth misspelled."""
    chance = random.Random(1)
    for package in chance.sample(sorted(packages, key=lambda package: package.name), SHORT_QUERIES):
        words = package.description.split()
        start = chance.randrange(len(words))
        query, roll = " ".join(words[start : start + chance.randint(1, 3)]), chance.random()
        yield (
            query[: max(2, len(query) - 3)]
            if roll < 0.33
            else query[:2] + query[3:]
            if roll < 0.43
            else query
        )


def _plain_bm25(texts):
    counts = {name: Counter(re.findall(r"\w+", text.lower())) for name, text in texts.items()}
    holders = Counter(word for words in counts.values() for word in words)
    lengths = {name: words.total() for name, words in counts.items()}
    average = sum(lengths.values()) / len(counts)

    def rank(query):
        words = set(re.findall(r"\w+", query.lower())) - STOP_WORDS
        rarity = {
            word: math.log(1 + (len(counts) - holders[word] + 0.5) / (holders[word] + 0.5)) for word in words
        }

        def score(name):
            damping = 1.2 * (0.25 + 0.75 * lengths[name] / average)
            return sum(rarity[word] * counts[name][word] / (counts[name][word] + damping) for word in words)

        return sorted(counts, key=score, reverse=True)

    return rank
