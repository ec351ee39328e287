import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.server import Server

SKILLS = {
    "review": ("Gives feedback.", "Be blunt."),
    "review-checklist": ("Review a review with a review checklist.", "Review."),
    "deploying": ("Deploys services to Kubernetes clusters.", "Roll back when the canary fails."),
    "cafe": ("Résumé écrit au café.", "Notes."),
    "zh": ("中文代码审查规范", "提交信息"),
    "ja": ("データベースの移行を安全に行う", "手順"),
    "cpp": ("Modern C++ style.", "Use RAII."),
}


@pytest.fixture(scope="module", params=["whoosh", "tantivy"])
def engine(request, backend):
    return lambda: backend() | {"SKILLSYNC_SEARCH": request.param}


@pytest.fixture(scope="module")
def registry(tmp_path_factory, engine):
    with Server(tmp_path_factory.mktemp("search"), **engine()) as server:
        server.api("POST", "/namespaces", name="open", visibility="public")
        for name, (description, body) in SKILLS.items():
            server.skill(f"open/{name}", body, description=description)
        server.rule("open/tagged", header="tags: [observability]")
        yield server


def found(server, query, **options):
    return [hit["package"][5:] for hit in server.api("POST", "/search", None, q=query, **options)["results"]]


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("review", "review"),
        ("Review Checklist", "review-checklist"),
        ("open/review", "review"),
        ("deployed cluster", "deploying"),
        ("kuber", "deploying"),
        ("canary", "deploying"),
        ("observability", "tagged"),
        ("resume", "cafe"),
        ("代码审查", "zh"),
        ("移行", "ja"),
        ("c++", "cpp"),
        (
            "Please ship the billing service to our production cluster, and undo it if the canary is red.",
            "deploying",
        ),
    ],
)
def test_what_comes_first(registry, query, first):
    assert found(registry, query)[0] == first


def test_a_misspelling_gets_a_suggestion(registry):
    assert registry.api("POST", "/search", q="kuberentes")["suggestion"] == "kubernetes"
    assert b"deploying" in registry.page("/?q=kuberentes").data


def test_filters_count_what_choosing_another_value_would_give(registry):
    page = registry.api("POST", "/search", None, kind="rule")
    assert (page["total"], page["facets"]["kind"]) == (1, {"skill": 7, "rule": 1})
    assert found(registry, "", sort="name", limit=2, offset=1) == ["cpp", "deploying"]


@settings(max_examples=60)
@given(st.text() | st.text('"*?:()[]{}~^\\/ +-ANDORT%_\0'))
def test_no_query_is_an_error(registry, query):
    assert registry.request("POST", "/search", json={"q": query}).status == 200
    assert registry.page("/", fields={"q": query}).status == 200


def test_a_query_past_the_limit_is_named(registry):
    assert "8,000" in registry.request("POST", "/search", json={"q": "a" * 8001}).json()["detail"]


def test_a_hidden_package_changes_nothing_that_others_see(registry):
    def view():
        queries = ("", "review", "review feedback blunt", "zanzib", "zanzibbar", "feedback kubernetes")
        answers = [registry.api("POST", "/search", None, q=query) for query in queries]
        if registry.settings["SKILLSYNC_SEARCH"] == "tantivy":  # its statistics, and so the order, can change
            answers = [each | {"results": sorted(map(str, each["results"]))} for each in answers]
        return answers, [
            registry.page(path).data for path in ("/", "/open/review", "/open/review/dependencies")
        ]

    before = view()
    registry.api("POST", "/namespaces", name="secret", visibility="private")
    registry.skill(
        "secret/review", "feedback", description="Gives feedback in Zanzibar.", needs={"open/review": "*"}
    )
    assert view() == before
    assert registry.api("POST", "/search", q="zanzibbar")["suggestion"] == "zanzibar"


def test_the_index_follows_publishes_and_yanks_and_never_fails_one(tmp_path, engine):
    with Server(tmp_path, **engine()) as server:
        server.api("POST", "/namespaces", name="open", visibility="public")
        server.skill("open/demo", "aardvark")
        assert found(server, "aardvark") == ["demo"]
        shutil.rmtree(server.data / "index")
        (server.data / "index").write_text("in the way")
        server.skill("open/demo", "badger")
        assert server.request("GET", "/search?q=badger").json()["code"] == "search-unavailable"
        assert server.page("/open/demo").status == 200
        (server.data / "index").unlink()
        assert (found(server, "aardvark"), found(server, "badger")) == ([], ["demo"])
        server.api("PUT", "/packages/open/demo/0.1.1/yank")
        assert (found(server, "aardvark"), found(server, "badger")) == (["demo"], [])
