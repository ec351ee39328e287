"""Searching the packages that a viewer may see: matching, filters with counts, order and paging."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row
from sqlmodel import col

from skillsync_registry.accounts.access import Viewer
from skillsync_registry.packages.reading import listings
from skillsync_registry.registry import Registry
from skillsync_registry.search.ranking import Ranker
from skillsync_registry.search.whoosh_index import WhooshIndex
from skillsync_registry.storage.tables import Listing
from skillsync_schemas.api import SearchHit, SearchQuery, SearchResults, Sort
from skillsync_schemas.errors import TooLarge
from skillsync_schemas.limits import MAX_QUERY_LENGTH
from skillsync_schemas.names import short_name, slugify

_COLUMNS = (
    col(Listing.name).label("package"),
    *map(col, (Listing.namespace, Listing.version, Listing.kind, Listing.description, Listing.tags)),
    *map(col, (Listing.downloads, Listing.updated_at)),
    col(Listing.deprecated).is_not(None).label("deprecated"),
)
_FACETS: dict[str, Callable[[Row[Any]], list[str]]] = {
    "kind": lambda row: [row.kind],
    "namespace": lambda row: [row.namespace],
    "tag": lambda row: row.tags,
}


@dataclass(frozen=True)
class Found:
    page: SearchResults
    terms: frozenset[str]
    """The stems that matched, for highlighting."""


def search(registry: Registry, viewer: Viewer, query: SearchQuery) -> Found:
    if len(query.q) > MAX_QUERY_LENGTH:
        raise TooLarge(f"the query is over the limit of {MAX_QUERY_LENGTH:,} characters")
    rows = _visible_rows(registry, viewer)
    text, scores, terms, suggestion = query.q.strip(), dict.fromkeys(rows, 0.0), frozenset[str](), None
    if text:

        def run(index: WhooshIndex) -> tuple[dict[str, float], frozenset[str], str | None]:
            ranker = Ranker(index, rows)
            return ranker.rank(text), frozenset(ranker.terms), ranker.correct(text)

        scores, terms, suggestion = registry.index.read(run)
        slug, best = slugify(text), max(scores.values(), default=0)
        for name in rows:
            if name == text.lower() or (text.isascii() and short_name(name) == slug):
                scores[name] = scores.get(name, 0) + best + 1 + (best + 1) * (name == text.lower())

    def passes(row: Row[Any], ignoring: str | None = None) -> bool:
        chosen = ((facet, getattr(query, facet)) for facet in _FACETS if facet != ignoring)
        return all(value in _FACETS[facet](row) for facet, value in chosen if value)

    matches = [rows[name] for name in sorted(scores)]
    # A facet's counts ignore its own filter, so that they say what choosing another value would give.
    facets = {
        facet: dict(Counter(v for row in matches if passes(row, facet) for v in values(row)).most_common())
        for facet, values in _FACETS.items()
    }
    orders: dict[Sort, Callable[[Row[Any]], Any]] = {
        "relevance": lambda row: (-scores[row.package], -row.downloads),
        "downloads": lambda row: -row.downloads,
        "updated": lambda row: -row.updated_at.timestamp(),
        "name": lambda row: short_name(row.package),
    }
    ordered = sorted(filter(passes, matches), key=orders[query.sort])
    hits = [SearchHit(**row._mapping) for row in ordered[query.offset : query.offset + query.limit]]
    return Found(SearchResults(results=hits, total=len(ordered), facets=facets, suggestion=suggestion), terms)


def similar(
    registry: Registry, viewer: Viewer, package: str, description: str, limit: int
) -> list[SearchHit]:
    rows = _visible_rows(registry, viewer)
    text = f"{short_name(package)} {description}"
    scores = registry.index.read(lambda index: Ranker(index, rows).rank(text, complete=False))
    others = sorted(scores.keys() - {package}, key=lambda name: (-scores[name], name))
    return [SearchHit(**rows[name]._mapping) for name in others[:limit]]


def _visible_rows(registry: Registry, viewer: Viewer) -> dict[str, Row[Any]]:
    with registry.database.read() as session:
        rows = session.connection().execute(listings(viewer).with_only_columns(*_COLUMNS))
        return {row.package: row for row in rows}
