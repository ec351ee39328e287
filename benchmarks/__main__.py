"""`python -m benchmarks [NAME...]`"""

import importlib
import sys
import tempfile
from pathlib import Path

from tests.support.corpus import CORPUS
from tests.support.isolation import enter_loopback_only_network

if not CORPUS.is_dir():
    sys.exit("the benchmarks need the corpus: set SKILLSYNC_CORPUS (see CONTRIBUTING.md)")
enter_loopback_only_network()
for name in sys.argv[1:] or [
    "pull",
    "commands",
    "inventory",
    "fleet",
    "counting",
    "resolving",
    "package_page",
    "search",
    "importing",
    "load",
    "downloads",
    "cost",
    "failures",
    "scale",
]:
    benchmark = importlib.import_module(f"benchmarks.{name}")
    print(f"\n{benchmark.__doc__}\n")
    with tempfile.TemporaryDirectory(prefix="skillsync-bench-") as folder:
        benchmark.run(Path(folder))
