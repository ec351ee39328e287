"""Search finds what was meant, on both engines."""

import re

import pytest

from skillsync_registry.search.popularity import DownloadHistory
from tests.support.server import Server


@pytest.fixture(scope="module", params=["whoosh", "tantivy"])
def registry(request, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("intent"), SKILLSYNC_SEARCH=request.param) as server:
        server.api("POST", "/namespaces", name="open", visibility="public")
        server.skill("open/images", description="Test a Dockerfile for Kubernetes.")
        server.skill("open/postgresql-optimization", description="Tunes queries.")
        server.skill("open/optimization", description="Solves equations.")
        server.rule(
            "open/tagged", "images " + "filler " * 900, header="tags: [a, b, c, d, e, f, g, h, i, j, zz]"
        )
        server.api("PUT", "/packages/open/optimization/deprecation", successor="open/images")
        yield server


def found(server, query, **options):
    return [hit["package"][5:] for hit in server.api("POST", "/search", q=query, **options)["results"]]


@pytest.mark.parametrize(
    ("typed", "meant"), [("cubernetes", "kubernetes"), ("tset", "test"), ("dokcerfile", "dockerfile")]
)
def test_the_catalog_shows_corrected_results(registry, typed, meant):
    assert f"for <em>{meant}</em>" in registry.page(f"/?q={typed}").data.decode()


def test_a_typo_in_a_sentence_is_corrected(registry):
    assert found(registry, "write a dokcerfile for my small python web service today")[0] == "images"


def test_a_typo_is_corrected_in_a_sentence_of_mostly_common_words(registry):
    assert found(registry, "how do I write a dokcerfile for this")[0] == "images"


def test_the_usual_form_of_a_word_is_not_held_to_a_passing_mention_of_the_typed_one(registry):
    ns = registry.namespace()
    registry.skill(f"{ns}/mongodb-sharding", description="Sharding for MongoDB.")
    registry.skill(f"{ns}/sharding-guide", "As in MongoDB.", description="Sharding, and more sharding.")
    registry.skill(f"{ns}/notes", "mongod " + "filler " * 300)
    hits = registry.api("POST", "/search", q="mongod sharding")["results"]
    assert hits[0]["package"] == f"{ns}/mongodb-sharding"


def test_any_word_matches_its_longer_form(registry):
    assert found(registry, "postgres optimization")[0] == "postgresql-optimization"


def test_a_filter_keeps_weak_matches(registry):
    assert found(registry, "images kubernetes dockerfile", kind="rule") == ["tagged"]


def test_a_deprecated_package_follows_its_successor(registry):
    assert found(registry, "optimization")[:2] == ["images", "optimization"]


def test_every_tag_can_be_reached(registry):
    assert b"tag=zz" in registry.page("/?expand=tag").data


def test_a_search_typed_while_browsing_is_by_relevance(registry):
    assert not re.search(rb'name="sort"', registry.page("/?sort=name").data)


def test_a_later_page_uses_the_download_counts_of_the_first(monkeypatch):
    class Session(dict):
        def exec(self, _):
            return self

        all = dict.items

    history = DownloadHistory()
    monkeypatch.setattr("time.time", lambda: 100)
    history.counts(Session(a=1), 1, is_first_page=True)
    monkeypatch.setattr("time.time", lambda: 200)
    assert history.counts(Session(a=9), 1, is_first_page=False) == ({"a": 1}, 100)
    assert history.counts(Session(a=9), 1, is_first_page=True) == ({"a": 9}, 200)
