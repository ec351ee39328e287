"""The inverted index on disk."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from whoosh import fields, index

from skillsync_registry.search.words import terms, words

FIELDS = ("name", "description", "tags", "body")
SPELLINGS = "spellings"
"""The unstemmed words of all but the body, for completing and correcting a query."""
# Changing the schema or the analysis needs a new name, so that old indexes are rebuilt.
_INDEX_NAME = "v1"
_SCHEMA = fields.Schema(
    package=fields.ID(unique=True, stored=True),
    digest=fields.STORED(),
    lengths=fields.STORED(),
    **{name: fields.KEYWORD() for name in (*FIELDS, SPELLINGS)},
)


@dataclass(frozen=True)
class Document:
    package: str
    digest: str
    texts: dict[str, str]


@dataclass(frozen=True)
class Indexed:
    package: str
    digest: str
    lengths: dict[str, int]


class WhooshIndex:
    """Not thread-safe: `SearchIndex` guards it."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        if index.exists_in(str(folder), _INDEX_NAME):
            self._index = index.open_dir(str(folder), _INDEX_NAME)
        else:
            self._index = index.create_in(str(folder), _SCHEMA, _INDEX_NAME)
        self._open()

    def _open(self) -> None:
        self._reader = self._index.reader()
        self._numbered = {number: Indexed(**stored) for number, stored in self._reader.iter_docs()}
        self.documents = {document.package: document for document in self._numbered.values()}
        self.postings = lru_cache(maxsize=20_000)(self._postings)

    def close(self) -> None:
        self._reader.close()

    def update(self, changed: Iterable[Document], removed: Iterable[str]) -> None:
        with self._index.writer(timeout=30) as writer:
            for package in removed:
                writer.delete_by_term("package", package)
            for document in changed:
                analysed = {name: terms(document.texts[name]) for name in FIELDS}
                headline = " ".join(text for name, text in document.texts.items() if name != "body")
                writer.add_document(
                    package=document.package,
                    digest=document.digest,
                    lengths={name: len(found) for name, found in analysed.items()},
                    spellings=sorted(set(words(headline))),
                    **analysed,
                )
        self.close()
        self._open()

    def _postings(self, field: str, term: str) -> dict[str, float]:
        """How often each package has the term."""
        found = {}
        for reader, offset in self._reader.leaf_readers():
            if (field, term) in reader:
                matcher = reader.postings(field, term)
                while matcher.is_active():
                    found[self._numbered[offset + matcher.id()].package] = matcher.weight()
                    matcher.next()
        return found

    def starting_with(self, field: str, prefix: str) -> Iterator[str]:
        if field in self._reader.indexed_field_names():
            yield from (term.decode() for term in self._reader.expand_prefix(field, prefix))
