"""Search with a model, which a table of synonyms stands in for. test_real_model.py has a real one."""

import json
import shutil
import sys
from importlib import import_module

import pytest

from skillsync_registry.access import SERVER
from skillsync_registry.registry import Registry
from skillsync_registry.search import vectors
from skillsync_registry.search.fusion import NEAREST, fuse
from skillsync_registry.search.service import search
from skillsync_registry.settings import Settings
from skillsync_schemas.api import SearchQuery
from skillsync_schemas.errors import SkillsyncError
from tests.support.corpus import ROOT
from tests.support.machine import Machine
from tests.support.server import Server
from tests.support.services import wait_until

LIBRARY = str(ROOT / "tests/support/stand_in_model")
TOPICS = "outage incident 事故\nbill invoice 账单\nphoto picture kuber\nsentence\n"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    (path := tmp_path_factory.mktemp("model") / "topics").write_text(TOPICS, encoding="utf-8")
    return path


def serve(folder, model, **settings):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(LIBRARY)  # a forked server gets this path, and a new Python reads the variable
        return Server(folder, PYTHONPATH=LIBRARY, SKILLSYNC_SEARCH_MODEL=str(model), **settings)


@pytest.fixture(scope="module", params=["whoosh", "tantivy"])
def registry(request, tmp_path_factory, model):
    with serve(tmp_path_factory.mktemp("meaning"), model, SKILLSYNC_SEARCH=request.param) as server:
        server.api("POST", "/namespaces", name="open", visibility="public")
        server.api("POST", "/namespaces", name="secret", visibility="private")
        server.skill("open/postmortem", description="Writes up an incident.")
        server.skill("open/outage", description="Invoice a picture.")
        server.skill("open/charging", description="Sends an invoice. Do not use for an incident.")
        server.skill("open/drill", description="Will deploy to Kubernetes.")
        for number in range(NEAREST + 1):
            server.skill(f"secret/a{number}", description="An incident.")
        wait_until(lambda: not ask(server, "事故", token=server.settings["SKILLSYNC_ADMIN_TOKEN"])["partial"])
        yield server


def ask(server, query, token=None, **filters):
    return server.api("POST", "/search", token, q=query, **filters)


def found(server, query):
    return [hit["package"].removeprefix("open/") for hit in ask(server, query)["results"]]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        pytest.param(
            "事故", ["postmortem", "outage"], id="another language, whatever hidden packages are nearer"
        ),
        pytest.param("outage", ["outage", "postmortem"], id="an exact name before a nearer package"),
        pytest.param(
            "请帮我写一份昨天晚上的事故报告", ["postmortem", "outage"], id="a task in another script"
        ),
        pytest.param("kuber", ["drill"], id="a half-typed word by words alone"),
        pytest.param("deploy tonight, then crop every photo customers took abroad", ["drill"], id="task"),
        pytest.param("zebra", [], id="nothing near"),
    ],
)
def test_what_is_found(registry, query, expected):
    assert found(registry, query) == expected


def test_the_model_gets_a_corrected_query_both_ways(registry):
    assert ask(registry, "bill")["suggestion"] == "will"
    assert found(registry, "bill")[0] == "charging"
    assert "postmortem" in found(registry, "outgae")


def test_counts_add_up_and_leave_out_what_is_hidden(registry):
    assert ask(registry, "事故")["facets"]["namespace"] == {"open": 2}
    token = registry.user(reader="secret")[1]
    counts = ask(registry, "事故", token)["facets"]["namespace"]
    assert counts.keys() == {"open", "secret"}
    assert {name: ask(registry, "事故", token, namespace=name)["total"] for name in counts} == counts


def test_the_catalog_the_command_and_mcp_gain_too(registry, tmp_path):
    assert b"/open/charging" in registry.page("/", fields={"q": "账单"}).data
    printed = Machine(tmp_path, registry)("search", "账单", "--json").out
    assert json.loads(printed)["results"][0]["package"] == "open/charging"
    call = {"name": "search_skills", "arguments": {"query": "账单"}}
    answer = registry.request(
        "POST",
        "/mcp",
        json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call},
        headers={"Accept": "application/json, text/event-stream"},
    )
    assert b"open/charging" in answer.data


def test_words_decide_between_packages_that_are_about_as_near():
    scores = fuse("logs", {"a/worded": 9, "a/mention": 1}, {"a/worded": 0.5, "a/mention": 0.1, "a/near": 0.6})
    assert sorted(scores, key=scores.get, reverse=True) == ["a/worded", "a/near", "a/mention"]


def test_a_match_without_a_vector_is_not_put_last():
    scores = fuse("logs", {"a/new": 9, "a/old": 5}, {"a/old": 0.7})
    assert scores["a/new"] > scores["a/old"]


def test_a_model_that_cannot_be_loaded_stops_the_start(tmp_path):
    with pytest.raises(
        RuntimeError, match=r"error: SKILLSYNC_SEARCH_MODEL: cannot load 'no/such'"
    ) as failure:
        serve(tmp_path, "no/such")
    assert "hint:" in str(failure.value)
    assert "Traceback" not in str(failure.value)


def test_the_setting_without_the_extra_says_how_to_install_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(SkillsyncError, match="SKILLSYNC_SEARCH_MODEL needs") as failure:
        Registry(Settings(data=tmp_path, search_model="any"))
    assert "`semantic` extra" in failure.value.hint


@pytest.fixture
def library(monkeypatch):
    monkeypatch.syspath_prepend(LIBRARY)
    for name in ("OMP_NUM_THREADS", "HF_HUB_DISABLE_PROGRESS_BARS"):
        monkeypatch.setenv(name, "1")
    yield import_module("sentence_transformers")
    del sys.modules["sentence_transformers"]


class Replica:
    """A worker with no background threads, so that the test decides when it encodes."""

    def __init__(self, data, model):
        self.registry = Registry(Settings(data=data, search_model=model and str(model)))
        self.index = self.registry.index

    def found(self, query):
        page = search(self.index, SERVER, SearchQuery(q=query)).page
        return [hit.package for hit in page.results], page.partial

    def catch_up(self):
        while self.index.catch_up() or self.index.vectors.catch_up():
            pass
        return self

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.registry.database.engine.dispose()
        self.index._folders._held.release()  # as the end of its process would


@pytest.fixture(scope="module")
def two_skills(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("two-skills"), SKILLSYNC_SEARCH="tantivy") as server:
        server.skill("team/postmortem", description="Writes up an incident.")
        server.skill("team/charging", description="Sends an invoice.")
    return server.data


@pytest.fixture
def data(two_skills, tmp_path, library, monkeypatch):
    """The data folder of a registry that has two skills."""
    monkeypatch.setattr(vectors, "SAVE_SECONDS", 0)
    return shutil.copytree(two_skills, tmp_path / "data")


@pytest.fixture
def publisher(data):
    with Server(data.parent, SKILLSYNC_SEARCH="tantivy") as server:
        yield server


def test_without_the_setting_the_library_is_not_loaded(data, library, monkeypatch):
    monkeypatch.delattr(library, "SentenceTransformer")
    with Replica(data, None) as replica:
        assert replica.found("事故") == ([], False)


def test_a_search_does_not_wait_for_vectors_and_says_that_some_are_missing(data, model):
    with Replica(data, model) as replica:
        assert (replica.found("incident"), replica.found("事故")) == ((["team/postmortem"], True), ([], True))
        assert replica.index.backlog == 2
        assert replica.catch_up().found("事故") == (["team/postmortem"], False)
        assert replica.index.backlog == 0


def test_vectors_follow_a_publish_and_a_yank(data, publisher, model):
    with Replica(data, model) as replica:
        replica.catch_up()
        publisher.skill("team/charging", description="Crops a picture.")
        assert replica.found("账单") == ([], True)
        assert replica.catch_up().found("photo") == (["team/charging"], False)
        publisher.api("PUT", "/packages/team/charging/0.1.1/yank")
        assert (replica.catch_up().found("账单")[0], replica.found("photo")[0]) == (["team/charging"], [])


def test_a_deleted_version_leaves_the_results_and_the_disk_and_nothing_else_is_encoded_again(
    data, publisher, model, library
):
    with Replica(data, model) as replica:
        replica.catch_up()
        digest = replica.index.summaries.entries["team/charging"].digest.encode("utf-32-le")
        (file,) = data.glob("index/*/vectors*")
        assert digest in file.read_bytes()
        publisher.api("POST", "/packages/team/charging/deletion", reason="leak")
        replica.index.erase_deleted()
        assert not file.exists()
        library.encoded.clear()
        assert replica.found("账单") == ([], False)
        assert replica.catch_up().found("事故") == (["team/postmortem"], False)
        assert digest not in file.read_bytes()
        assert library.encoded == []


@pytest.mark.parametrize(("change", "encoded"), [("nothing", 0), ("model", 2), ("file", 2)])
def test_a_restart_reuses_the_vectors_unless_they_are_damaged_or_another_models(
    data, model, library, tmp_path, change, encoded
):
    with Replica(data, model) as replica:
        replica.catch_up()
    if change == "model":
        (model := tmp_path / "other").write_text("\n".join(reversed(TOPICS.splitlines())), encoding="utf-8")
    if change == "file":
        next(data.glob("index/*/vectors*")).write_bytes(b"PK\3\4 cut short")
    with Replica(data, model) as replica:
        library.encoded.clear()
        assert replica.catch_up().found("事故") == (["team/postmortem"], False)
        assert len(library.encoded) == encoded
