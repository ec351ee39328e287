"""Short ways into the reader, for tests and benchmarks that need only a tree's packages."""

from skillsync.sources.host import LocalHost
from skillsync_core.reading.gate import Bounds
from skillsync_core.reading.reader import Reader


def find_packages(path):
    return [item.location for item in Reader(Bounds(LocalHost())).find(path, str(path)) if item.is_taken]


def read_authored_files(path):
    reader = Reader(Bounds(LocalHost()))
    return reader.read(reader.find(path, str(path))[0])
