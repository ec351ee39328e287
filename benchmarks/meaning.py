"""Search with and without a model, on both engines: quality on the corpus, and latency at 5,000 packages.

search_queries.txt has 120 needs, each in English and Chinese, model-written and model-labelled. The ranking was tuned
on every other need. Latency is measured on 1,000 skills in each of five namespaces.
"""

import random
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import quantiles

from benchmarks.measure import megabytes, row
from benchmarks.scale import fill, wait_for_index
from benchmarks.search import Pool, hits, short_queries, timed_search
from skillsync_core.authoring.draft import build_draft
from skillsync_schemas.names import short_name
from tests.support.corpus import ROOT
from tests.support.reading import read_authored_files
from tests.support.server import Server

MODEL = {"SKILLSYNC_SEARCH_MODEL": str(ROOT / ".tools/semantic/model")}
ENGINES = ("whoosh", "tantivy")
LARGE = 5_000


def run(folder):
    pool = Pool(folder)
    lines = Path(__file__).with_name("search_queries.txt").read_text(encoding="utf-8").splitlines()
    needs = [line.split(" | ") for line in lines if not line.startswith("#")]
    with Server(folder / "pool") as server:
        pool.publish(server, folder)
    _quality(folder / "pool", _query_sets(pool, needs))
    skills = {
        (package := build_draft(read_authored_files(path), "any").package).name: package
        for path in pool.packages
    }
    fill(folder / "large", list(skills.values())[:1_000], LARGE)
    queries = [query for need in needs for query in need[:2]] + list(short_queries(skills.values()))
    _latency(
        folder / "large", {"short queries": queries, "task texts": [task["query"] for task in pool.tasks]}
    )


def _query_sets(pool, needs):
    """By label, each query with its right packages."""
    names = sorted({package.name for package in pool.packages.values()})

    def called(wanted):
        return {name for name in names if short_name(name) in wanted.split()}

    sets = {
        f"{language}, {half}": [(need[column], called(need[2])) for need in needs[start::2]]
        for start, half in enumerate(("tuning", "held out"))
        for column, language in enumerate(("English", "Chinese"))
    }
    sample = random.Random(1).sample(names, 100)
    return sets | {
        "prompts": [(each["query"], meant) for each, meant in zip(pool.asked, pool.meant, strict=True)],
        "tasks": [(task["query"], right) for task, right in zip(pool.tasks, pool.right, strict=True)],
        "exact names": [(short_name(name), called(short_name(name))) for name in sample],
        "words of names, reversed": [
            (" ".join(reversed(short_name(name).split("-"))), called(short_name(name))) for name in sample
        ],
    }


@contextmanager
def _indexed(folder, engine, settings):
    start = time.perf_counter()
    with Server(folder, SKILLSYNC_SEARCH=engine, SKILLSYNC_RATE_LIMIT="1000000", **settings) as server:
        server.api("GET", "/search?q=first")
        wait_for_index(server)
        row(f"{engine}, {'with' if settings else 'no'} model: ready", f"{time.perf_counter() - start:.0f} s")
        yield server


def _quality(folder, sets):
    for engine in ENGINES:
        for settings in ({}, MODEL):
            with _indexed(folder, engine, settings) as server:
                for label, cases in sets.items():
                    rankings = [timed_search(server, query)[1] for query, _ in cases]
                    first, top = hits(rankings, [right for _, right in cases])
                    met = first >= 0.5 * len(cases) and top >= 0.85 * len(cases)
                    target = (">= 50%, 85%", met) if settings and "held out" in label else ()
                    row(f"  {len(cases)} {label}", f"first {first}, top ten {top}", *target)


def _latency(folder, sets):
    for engine in ENGINES:
        with _indexed(folder, engine, MODEL) as server:
            for label, queries in sets.items():
                p95 = quantiles([timed_search(server, q)[0] for q in queries], n=20, method="inclusive")[-1]
                row(f"  p95 at {LARGE:,}, {label}", f"{p95 * 1000:.0f} ms", "< 100 ms", p95 < 0.1)
            row("  peak memory", f"{megabytes(server.process, 'VmHWM'):.0f} MB")
