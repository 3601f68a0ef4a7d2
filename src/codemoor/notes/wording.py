"""Tells whether two texts repeat or contradict each other, by their words.

Embeddings cannot do that: they put "safe" and "not safe" very close together.
"""

import re
from collections.abc import Iterable
from itertools import pairwise

from codemoor.core.text import shared_start
from codemoor.retrieval.words import STOP_WORDS, word_terms

_QUOTED = r"""`[^`\n]*`|"[^"\n]*"|“[^”\n]*”|(?<!\w)'[^'\n]*'(?!\w)"""
_TOKEN = re.compile(rf"(?:{_QUOTED}|\S)+")
_PLAIN_WORD = re.compile(r"[^\W\d_]+(?:['-][^\W\d_]+)*")
_CLAUSE_END = re.compile(r"(?<=\w)[.!?;,](?:\s|$)|\n| (?:because|but|so|since) ")
_FILLERS = frozenset({"a", "an", "the"})
_COMMON_VERBS = frozenset("always keep must need needs prefer run set use uses".split())  # noqa: SIM905
_NEGATIONS = frozenset(
    "not no never none nothing without cannot dont avoid stop stopped instead rather neither nor".split()  # noqa: SIM905
)
_REJECTIONS = frozenset(
    "abandoned bad banned dangerous deprecated disabled dropped forbidden formerly mistake obsolete previously "  # noqa: SIM905
    "rejected removed replaced unsafe wrong".split()
)
"""Unlike a negation, these deny their whole clause, as in "Redis was rejected"."""
_SAME_CLAIM = 0.6


def repeat_key(text: str) -> str:
    """Equal for texts that differ at most in "the", spacing between words, a final full stop or an opening capital.

    Any other case or punctuation may be code: `./build` is not `../build`, nor `mm` `MM`.
    """
    if "\n" in text or "\t" in text or re.search(r"[`\"'“]", text):
        key = text
    else:
        key = " ".join(word for word in text.split(" ") if word not in ("", "the", "The"))
    opening = key.partition(" ")[0]
    # Before "is", a word such as Set or None is a name.
    prose = STOP_WORDS if re.match(r"\w+ (?:is|are|was|has|means) ", key) else STOP_WORDS | _COMMON_VERBS | _NEGATIONS
    if opening.istitle() and opening.lower() in prose - {"a", "i", "s", "t"}:
        key = key[0].lower() + key[1:]
    return re.sub(r"(?<= )(\w+)\.\Z", r"\1", key)


def content_words(text: str) -> list[str]:
    """Words in lower case. Whatever is quoted, or written like code, stays as it is."""
    words: list[str] = []
    for token in _TOKEN.findall(text.replace("\u2019", "'").replace("**", "")):
        bare = _without_punctuation(token)
        is_prose = _PLAIN_WORD.fullmatch(bare) and (bare.islower() or bare.istitle() or bare.lower() in _NEGATIONS)
        word = bare.casefold() if is_prose else bare
        # A capital A inside a sentence is a name: "plan A".
        if word and (word not in _FILLERS or (bare == "A" and words)):
            words.append(word)
    return words


def overlap(first: Iterable[str], second: Iterable[str]) -> float:
    one, other = set(first) - STOP_WORDS, set(second) - STOP_WORDS
    return len(one & other) / (len(one | other) or 1)


def may_conflict(first: list[str], second: list[str]) -> bool:
    """True for nearly the same words with a negation, another value, or the roles swapped."""
    negations = [list(filter(_is_negation, words)) for words in (first, second)]
    shared = set(first) & set(second)
    values = [set(filter(_is_value, words)) - shared for words in (first, second)]
    claims = [set(words).difference(*negations, *values) for words in (first, second)]
    if first == second or overlap(*claims) < _SAME_CLAIM:
        return False
    other_value = any(_are_rivals(one, other) for one in values[0] for other in values[1])
    return len(negations[0]) % 2 != len(negations[1]) % 2 or other_value or _swaps_two(first, second)


def is_small_edit(before: str, after: str) -> bool:
    """Whether one sentence is the other with a value, a negation or a word or two changed."""
    old, new = before.rstrip(".…").split(), after.rstrip(".…").split()
    start = shared_start(old, new)
    end = shared_start(old[start:][::-1], new[start:][::-1])
    went, came = old[start : len(old) - end], new[start : len(new) - end]
    if 0 < len(went) <= 2 and len(came) <= 3 and start + end > len(went):
        return content_words(" ".join(went)) != content_words(" ".join(came))
    return may_conflict(content_words(before), content_words(after))


def contradicts(text: str, query: str) -> bool:
    """Whether the text says something else than the query claims. A query that just names a topic claims nothing."""
    return any(_denies(text, claim) for claim in _clauses(query))


def _denies(text: str, claim: list[str]) -> bool:
    wanted = _stems(claim)
    clauses = _clauses(text)
    shares = [len(wanted & _stems(clause)) for clause in clauses]
    nearest = [clause for clause, share in zip(clauses, shares, strict=True) if share == max(shares)]
    return any(_differs(clause, claim) for clause in nearest)


def _differs(clause: list[str], claim: list[str]) -> bool:
    lacking = [word for word in claim if word not in clause]
    added = [word for word in clause if word not in claim]
    if any(_are_rivals(one, other) for one in filter(_is_value, lacking) for other in filter(_is_value, added)):
        return True
    if any(word.isdigit() for word in claim) and any(word.isdigit() for word in added):
        return True  # As in "from 3 to 5".
    is_sentence = any(word in STOP_WORDS or word in _COMMON_VERBS or _is_negation(word) for word in claim)
    if len(claim) < 2 or not (is_sentence or len(claim) >= _SAME_CLAIM * len(clause)):
        return False
    shared = _stems(claim) & _stems(clause)
    if bool(_negated(claim) & shared) != bool(_negated(clause) & shared):
        return True
    return _swaps_two(claim, clause) or _replaces_a_word(claim, clause)


def _clauses(text: str) -> list[list[str]]:
    return [words for clause in _CLAUSE_END.split(text) if (words := content_words(clause))]


def _stems(words: list[str]) -> set[int]:
    telling = (word for word in words if word not in STOP_WORDS and not (_is_negation(word) or word[0].isdigit()))
    return set(word_terms(" ".join(telling)))


def _negated(words: list[str]) -> set[int]:
    if _REJECTIONS.intersection(words) or ("used", "to") in pairwise(words):
        return _stems(words)
    start = next((at for at, word in enumerate(words) if _is_negation(word)), len(words))
    # In "is not" or "does not" at the end, the negation has nothing after it.
    return _stems(words[start:]) or (_stems(words) if start < len(words) else set())


def _replaces_a_word(claim: list[str], clause: list[str]) -> bool:
    """As in "before" for "after", or "Redis" for "Memcached". A model cannot tell that from a synonym."""
    start = shared_start(claim, clause)
    if start == min(len(claim), len(clause)) or claim[start + 1 :] != clause[start + 1 : len(claim)]:
        return False
    one, other = claim[start], clause[start]
    return word_terms(one) != word_terms(other) and not (_is_negation(one) and _is_negation(other))


def _swaps_two(first: list[str], second: list[str]) -> bool:
    differing = [pair for pair in zip(first, second, strict=False) if pair[0] != pair[1]]
    return len(differing) == 2 and differing[0] == differing[1][::-1]


def _are_rivals(one: str, other: str) -> bool:
    """Two numbers, or two literals. Two names are two subjects, unless they differ just in case or punctuation."""
    if one.strip("`") == other.strip("`"):
        return False
    letters = [re.sub(r"[\W_]", "", value).lower() for value in (one, other)]
    return letters[0] == letters[1] or all(re.match(r"[-.`v]*\d|[\"'“]", value) for value in (one, other))


def _is_value(word: str) -> bool:
    return not (_PLAIN_WORD.fullmatch(word) and word.islower())


def _is_negation(word: str) -> bool:
    return word in _NEGATIONS or word.endswith("n't")


def _without_punctuation(token: str) -> str:
    """Without the signs of the sentence around it. A token that is just a sign, such as `<`, is kept."""
    if token in ("-", "–", "—", "*", "#", "##", "###"):  # noqa: RUF001
        return ""
    bare = re.sub(r"(?<=[\w`\"'”)\]])[.,;:!?…]+\Z", "", token)
    if bare.startswith("(") or (bare.endswith(")") and "(" not in bare):
        bare = bare.removeprefix("(").removesuffix(")")
    return bare[1:-1] if re.fullmatch(r"`[\w.]+`", bare) else bare
