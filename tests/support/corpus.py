"""Public skills and rules, kept outside the project: in SKILLSYNC_CORPUS, or else in ../shared/corpus."""

import os
import tarfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
CORPUS = Path(os.environ.get("SKILLSYNC_CORPUS") or ROOT.parent / "shared" / "corpus")


def unpack(name, folder):
    if not (folder / name).exists():
        with tarfile.open(CORPUS / f"{name}.tar.xz") as archive:
            archive.extractall(folder, filter="data")
    return folder / name
