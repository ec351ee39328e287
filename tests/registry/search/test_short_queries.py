"""Short queries are corrected before they are ranked, and their counts add up, on both engines."""

import pytest

from tests.support.server import Server

SKILLS = {
    "one/accessibility-audit": ("Audit a page, and audit it again.", "Audit."),
    "one/hardening": ("A security audit of a service.", "Notes."),
    "one/react-native-design": ("Screens in React Native.", "Notes."),
    "one/vue-router": ("Routes with Vue Router.", "Notes."),
    "one/links": ("Useful addresses.", "See vuerouter.example. " + "filler " * 50),
    "one/samber-do": ("Injects dependencies with samber/do, among many other things.", "Notes."),
    "one/samber-lo": ("samber/lo, by samber.", "Samber."),
    "two/release": ("Ships it.", "After an audit. " + "filler " * 2_000),
    **{f"many/check-{number}": ("Review code.", "Review code.") for number in range(21)},
    "two/style": ("Names things.", "In code. " + "filler " * 2_000),
}


@pytest.fixture(scope="module", params=["whoosh", "tantivy"])
def registry(request, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("short"), SKILLSYNC_SEARCH=request.param) as server:
        for name in ("one", "two", "many"):
            server.api("POST", "/namespaces", name=name, visibility="public")
        for name, (description, body) in SKILLS.items():
            server.skill(name, body, description=description)
        server.rule("two/tagged", "An audit. " + "filler " * 2_000, header="tags: [rare]")
        server.skill(f"{server.namespace('private')}/plans", description="The service screens.")
        yield server


def ask(server, query, **filters):
    return server.api("POST", "/search", None, q=query, limit=100, **filters)


def names(answer):
    return [hit["package"] for hit in answer["results"]]


@pytest.mark.parametrize(
    ("typed", "meant", "first"),
    [
        ("secuirty audit", "security audit", "one/hardening"),
        ("reactnative", "react native", "one/react-native-design"),
    ],
)
def test_a_query_is_corrected_before_it_is_ranked(registry, typed, meant, first):
    answer = ask(registry, typed)
    assert (answer["suggestion"], names(answer)[0]) == (meant, first)
    assert names(answer) == names(ask(registry, meant))


def test_a_passing_mention_of_two_words_run_together_does_not_hide_their_package(registry):
    assert names(ask(registry, "vuerouter"))[0] == "one/vue-router"


def test_a_word_is_not_split_by_what_a_hidden_package_says(registry):
    assert ask(registry, "servicescreens")["suggestion"] is None
    assert registry.api("POST", "/search", q="servicescreens")["suggestion"] == "service screens"


def test_a_common_word_counts_as_part_of_a_name(registry):
    assert names(ask(registry, "samber/do"))[0] == "one/samber-do"
    assert names(ask(registry, "what do samber")) == names(ask(registry, "samber"))


@pytest.mark.parametrize("query", ["audit", "review code", "security audit filler"])
def test_narrowing_finds_exactly_what_was_counted(registry, query):
    whole = ask(registry, query)
    assert (
        sum(whole["facets"]["namespace"].values()) == sum(whole["facets"]["kind"].values()) == whole["total"]
    )
    for facet, values in {
        "namespace": ("one", "two", "many"),
        "kind": ("skill", "rule"),
        "tag": ("rare",),
    }.items():
        for value in values:
            narrowed = ask(registry, query, **{facet: value})
            assert narrowed["total"] == whole["facets"][facet].get(value, 0)
            assert set(names(narrowed)) <= set(names(whole))


def test_a_strong_match_elsewhere_does_not_empty_a_namespace(registry):
    assert "two/release" in names(ask(registry, "audit", namespace="two"))
