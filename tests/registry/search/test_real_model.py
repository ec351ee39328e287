"""Search with a real model, which `make test-semantic` downloads."""

import pytest

from tests.support.corpus import ROOT
from tests.support.server import SKILLSYNC, Server
from tests.support.services import wait_until

pytestmark = pytest.mark.semantic

MODEL = str(ROOT / ".tools/semantic/model")
SKILLS = {
    "sql-tuning": "Speeds up SQL statements with indexes and query plans.",
    "minutes": "Writes the minutes of a meeting, with its decisions.",
    "stripe": "Accepts payments by credit card.",
    "ocr": "Extracts the text from an image.",
}
QUERIES = {
    "数据库太慢": "sql-tuning",
    "会议纪要": "minutes",
    "online checkout": "stripe",
    "scan photo": "ocr",
}


@pytest.mark.parametrize(("engine", "workers"), [("whoosh", "1"), ("tantivy", "2")])
def test_a_skill_is_found_by_other_words_and_in_chinese(tmp_path, engine, workers):
    settings = {"SKILLSYNC_SEARCH": engine, "SKILLSYNC_SEARCH_MODEL": MODEL}
    with Server(tmp_path, "--workers", workers, command=SKILLSYNC, **settings) as server:
        for name, description in SKILLS.items():
            server.skill(f"team/{name}", description=description)
        # One connection stays with one worker.
        wait_until(lambda: not server.api("POST", "/search", q="any")["partial"])
        for query, name in QUERIES.items():
            assert server.api("POST", "/search", q=query)["results"][0]["package"] == f"team/{name}"
    assert "Loading weights" not in server.log.read_text()


@pytest.mark.parametrize("model", ["no-such/model", "/no/such/folder", "."], ids=["name", "path", "no model"])
def test_a_model_that_cannot_be_loaded_stops_the_start(tmp_path, model):
    with pytest.raises(RuntimeError, match="error: SKILLSYNC_SEARCH_MODEL: cannot load") as failure:
        Server(tmp_path, command=SKILLSYNC, SKILLSYNC_SEARCH_MODEL=model, HF_HUB_OFFLINE="1")
    assert "Traceback" not in str(failure.value)
