"""What the ranking needs to know about a query."""

import re
from itertools import pairwise
from typing import NamedTuple

from codemoor import limits
from codemoor.masking import mask
from codemoor.retrieval.words import STOP_WORDS, exact_term, query_terms, word_terms, words
from codemoor.syntax.names import ROUTE_NAME

_SHORTEST_ABBREVIATION, _LONGEST_ABBREVIATION = 3, 8
_ONE_NAME = re.compile(
    r"(?:(?:class|def|fn|func|function|struct|interface|type) )?(?:\S*(?:\.|::|#|\\))?([\w$]+[?!]?)(?:\(\))?"
)
_SIDELINES = re.compile(
    r"\b(?:tests?|testing|specs?|examples?|fixtures?|benchmarks?|mocks?|v\d+)(?:\b|_)", re.IGNORECASE
)


class Query(NamedTuple):
    prose: str
    """What is embedded. It is masked first, since no secret can be recognised once it is cut into words."""
    length: int
    """In content words."""
    terms: list[int]
    name_terms: list[int]
    """Also neighbouring words as one, since `web socket` is `websocket` in a name."""
    path_terms: list[int]
    """Also the beginnings of words, since `configuration` is `config` in a file's name."""
    exact_name: int
    exactness: float
    """How sure it is that the query is the name of a symbol. A plain word may be a topic too."""
    wants_sidelines: bool


def read_query(text: str) -> Query:
    spoken = words(text)
    content = ([word for word in spoken if word not in STOP_WORDS] or spoken)[: limits.QUERY_TERMS]
    terms = query_terms(text)[: limits.QUERY_TERMS]
    joined = word_terms(" ".join(first + second for first, second in pairwise(content)))
    lengths = range(_SHORTEST_ABBREVIATION, _LONGEST_ABBREVIATION + 1)
    shortened = word_terms(" ".join(word[:length] for word in content for length in lengths if length < len(word)))
    one_name = _ONE_NAME.fullmatch(text.strip("`"))
    name = text if ROUTE_NAME.match(text) else one_name[1] if one_name else ""
    return Query(
        prose=" ".join(words(mask(text, strict=True))),
        length=max(len(content), 1),
        terms=terms,
        name_terms=list(dict.fromkeys((*terms, *joined))),
        path_terms=list(dict.fromkeys((*terms, *joined, *shortened))),
        exact_name=exact_term(name),
        exactness=0.5 if text.isalpha() and text.islower() else 1.0,
        wants_sidelines=bool(_SIDELINES.search(text)),
    )
