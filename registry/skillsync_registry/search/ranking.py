"""Scoring packages against a query with BM25. Even the statistics count only what the viewer may see."""

import difflib
import math
from collections import Counter, defaultdict
from collections.abc import Collection
from itertools import islice

from skillsync_registry.search.whoosh_index import FIELDS, SPELLINGS, WhooshIndex
from skillsync_registry.search.words import STOP_WORDS, WORD, fold, is_cjk, stem, words

FIELD_WEIGHTS = {"name": 1.0, "description": 1.0, "tags": 0.7, "body": 0.7}
SATURATION, LENGTH_NORMALISATION = 1.2, 0.75  # BM25's usual k1 and b
SHORT_QUERY_WORDS = 6
TELLING_WORDS = 30
MAX_COMPLETIONS = 12
COMPLETION_WEIGHT = 0.5
# What scores under this share of the best match is noise, and would swell the counts.
RELEVANCE_FLOOR = 0.15


class Ranker:
    def __init__(self, index: WhooshIndex, visible: Collection[str]) -> None:
        self._index = index
        self._lengths = {name: index.documents[name].lengths for name in visible if name in index.documents}
        total = max(1, len(self._lengths))
        self._average = {
            field: max(1.0, sum(lengths[field] for lengths in self._lengths.values()) / total)
            for field in FIELDS
        }
        self.terms: set[str] = set()
        """The stems that the last query was scored by, for highlighting."""

    def rank(self, query: str, *, complete: bool = True) -> dict[str, float]:
        typed = list(words(query))
        typed = [word for word in typed if word not in STOP_WORDS] or typed
        if len(set(typed)) <= SHORT_QUERY_WORDS:
            scores = self._rank_keywords(list(dict.fromkeys(typed)), complete)
        else:
            scores = self._rank_prose(typed)
        floor = RELEVANCE_FLOOR * max(scores.values(), default=0)
        return {package: score for package, score in scores.items() if score >= floor}

    def _rank_keywords(self, typed: list[str], complete: bool) -> dict[str, float]:
        """Every word was chosen with care, so packages that have them all come first."""
        scores: dict[str, float] = defaultdict(float)
        matched: Counter[str] = Counter()
        for word in typed:
            best = self._scores(stem(word))
            self.terms.add(stem(word))
            if complete and len(word) > 1 and not is_cjk(word) and (word == typed[-1] or not best):
                # A rare longer word must not outrank the word that was typed.
                ceiling = max(best.values(), default=math.inf)
                for term in self._completions(word):
                    self.terms.add(term)
                    for package, score in self._scores(term).items():
                        best[package] = max(best.get(package, 0), COMPLETION_WEIGHT * min(score, ceiling))
            matched.update(best.keys())
            for package, score in best.items():
                scores[package] += score
        return {package: score * (matched[package] / len(typed)) ** 2 for package, score in scores.items()}

    def _rank_prose(self, typed: list[str]) -> dict[str, float]:
        """Most of a pasted task is incidental, so only its most telling words are used."""
        counts = Counter(stem(word) for word in typed if len(word) > 1 and not word.isdigit())
        emphasis = {term: 1 + math.log(number) for term, number in counts.items()}
        telling = {
            term: emphasis[term] * self._rarity(len(holders))
            for term in counts
            if (
                holders := self._holders(term, ("name", "description", "tags")) or self._holders(term, FIELDS)
            )
        }
        scores: dict[str, float] = defaultdict(float)
        for term in sorted(telling, key=telling.__getitem__, reverse=True)[:TELLING_WORDS]:
            self.terms.add(term)
            for package, score in self._scores(term).items():
                scores[package] += emphasis[term] * score
        return scores

    def correct(self, query: str) -> str | None:
        """A short query with each unknown word replaced by the nearest known one."""

        def nearest(typed: str) -> str:
            word = fold(typed)
            if len(word) < 4 or is_cjk(word) or self._holders(stem(word), FIELDS) or self._completions(word):
                return typed
            known = list(self._index.starting_with(SPELLINGS, word[0]))
            close = difflib.get_close_matches(word, known, n=max(1, len(known)), cutoff=0.78)
            return next((other for other in close if self._holders(other, (SPELLINGS,))), typed)

        if len(WORD.findall(query)) > SHORT_QUERY_WORDS:
            return None
        corrected = WORD.sub(lambda found: nearest(found[0]), query)
        return corrected if corrected != query else None

    def _completions(self, prefix: str) -> list[str]:
        """The stems of longer words: from names and descriptions if there are any, else from the text."""
        for field in (SPELLINGS, "body"):
            longer = sorted(self._index.starting_with(field, prefix), key=len)
            seen = (
                stem(word) if field == SPELLINGS else word for word in longer if self._holders(word, (field,))
            )
            if found := list(dict.fromkeys(islice(seen, MAX_COMPLETIONS))):
                return found
        return []

    def _holders(self, term: str, fields: tuple[str, ...]) -> set[str]:
        postings = (self._index.postings(field, term) for field in fields)
        return set().union(*(found.keys() & self._lengths.keys() for found in postings))

    def _rarity(self, holders: int) -> float:
        return math.log(1 + (len(self._lengths) - holders + 0.5) / (holders + 0.5))

    def _scores(self, term: str) -> dict[str, float]:
        scores: dict[str, float] = defaultdict(float)
        for field, weight in FIELD_WEIGHTS.items():
            postings, holders = self._index.postings(field, term), self._holders(term, (field,))
            rarity = self._rarity(len(holders))
            for package in holders:
                length = self._lengths[package][field] / self._average[field]
                damping = SATURATION * (1 - LENGTH_NORMALISATION + LENGTH_NORMALISATION * length)
                times = postings[package]
                scores[package] += weight * rarity * times * (SATURATION + 1) / (times + damping)
        return scores
