"""Reads a search's query: its terms, and what kind of file it asks for."""

import re
from itertools import pairwise
from typing import NamedTuple

from codemoor.core import limits
from codemoor.core.masking import mask
from codemoor.retrieval.words import STOP_WORDS, exact_term, query_terms, word_terms, words
from codemoor.syntax.records import ROUTE_NAME

_SHORTEST_ABBREVIATION, _LONGEST_ABBREVIATION = 3, 8
_LONG_QUERY_WORDS = 8
_ONE_NAME = re.compile(
    r"(?:(?:class|def|fn|func|function|struct|interface|type) )?(?:\S*(?:\.|::|#|\\))?([\w$]+[?!]?)(?:\(\))?"
)
# Each is looked for in the query's lower-case words.
_TOPICS = {
    "sideline": r"tests?|test(?:ing|ed)|specs?|examples?|fixtures?|benchmarks?|mocks?|v \d+",
    "test": r"tested|(?:tests?|specs?|test cases?) (?:for|of|that|which|about|cover\w*|check\w*|verif\w+)",
    "manual": r"how (?:to|(?:do|can|should|would) (?:i|you))|configure|docs?|document(?:ed|ation)|env|environment",
    "chore": (
        r"install\w*|deploy\w*|docker\w*|kubernetes|set ?up|lint\w*|upgrad\w+|readme|contribut\w+|locally|ci"
        r"|makefile|production"
        r"|(?:run|build|start|compile)\w* (?:\w+ ){0,4}(?:tests?|suite|image|package|app|application|project|source)"
    ),
    "generated": r"generated|vendored|protobuf",
    "migration": r"migrat\w+",
    "changelog": r"change ?log|release notes",
    "translation": r"translat\w+|locales?|i 18 n",
    "style": r"s?css|styl\w+|themes?|fonts?|colou?rs?",
    "template": r"templates?|html|markup",
}


class Query(NamedTuple):
    prose: str
    """What is embedded. It is masked first, since no secret can be recognised once it is cut into words."""
    length: int
    """How many words it has, without stop words."""
    terms: list[int]
    name_terms: list[int]
    """Also neighbouring words as one, since `web socket` is `websocket` in a name."""
    path_terms: list[int]
    """Also the beginnings of words, since `configuration` is `config` in a file's name."""
    exact_name: int
    exactness: float
    """How sure it is that the query is the name of a symbol. A plain word may be a topic too."""
    topics: set[str]
    """What it speaks of that otherwise ranks lower: a kind of file, sidelines, the manual or a chore."""

    @property
    def detail(self) -> float:
        """From 0 to 1. A short query names a topic, which a file answers. A long one describes a function."""
        return min(self.length, _LONG_QUERY_WORDS) / _LONG_QUERY_WORDS


def read_query(text: str) -> Query:
    spoken = words(text)
    content = ([word for word in spoken if word not in STOP_WORDS] or spoken)[: limits.QUERY_TERMS]
    terms = query_terms(text)[: limits.QUERY_TERMS]
    joined = word_terms(" ".join(first + second for first, second in pairwise(content)))
    lengths = range(_SHORTEST_ABBREVIATION, _LONGEST_ABBREVIATION + 1)
    shortened = word_terms(" ".join(word[:length] for word in content for length in lengths if length < len(word)))
    prose = " ".join(words(mask(text, strict=True)))
    return Query(
        prose=prose,
        length=max(len(content), 1),
        terms=terms,
        name_terms=list(dict.fromkeys((*terms, *joined))),
        path_terms=list(dict.fromkeys((*terms, *joined, *shortened))),
        exact_name=exact_term(_as_name(text)),
        exactness=0.5 if text.isalpha() and text.islower() else 1.0,
        topics={topic for topic, pattern in _TOPICS.items() if re.search(rf"\b(?:{pattern})\b", prose)},
    )


def _as_name(text: str) -> str:
    """The route or symbol that the whole query names; empty when it is no name."""
    if ROUTE_NAME.match(text):
        return text
    one_name = _ONE_NAME.fullmatch(text.strip("`"))
    return one_name[1] if one_name else ""
