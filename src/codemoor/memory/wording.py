"""Tells a repeat from a correction by the words alone: to a model, "safe" and "not safe" are all but the same."""

import re

from codemoor.retrieval.words import STOP_WORDS

# Signs such as `<`, `!=` and a minus carry meaning; the punctuation of a sentence does not.
_WORD = re.compile(r"(?<![\w.])-?\.?\d+(?:[.,:]\d+)*|\w+(?:'t\b)?|!(?=[\w=(])|[^\w\s.,;:!?'\"`()\[\]“”‘’…—–-]")  # noqa: RUF001
_FILLERS = frozenset({"a", "an", "the"})
_NEGATION = re.compile(r"not|no|never|none|nothing|without|cannot|\w+n't")


def content_words(text: str) -> list[str]:
    text = text.replace("\u2019", "'")
    words: list[str] = []
    for match in _WORD.finditer(text):
        # Case tells `-v` from `-V`, and a capital A inside a sentence is a name: "plan A".
        word = (
            match[0]
            if text[match.start() - 1 : match.start()] in ("-", "`") and match[0].isalpha()
            else match[0].casefold()
        )
        if word not in _FILLERS or (match[0] == "A" and words):
            words.append(word)
    return words


def overlap(first: list[str], second: list[str]) -> float:
    one, other = set(first) - STOP_WORDS, set(second) - STOP_WORDS
    return len(one & other) / (len(one | other) or 1)


def may_conflict(first: list[str], second: list[str]) -> bool:
    """True for nearly the same words with a negation, another number, or the roles swapped."""
    claims = [
        [word for word in words if not _NEGATION.fullmatch(word) and not _is_number(word)] for words in (first, second)
    ]
    if first == second or overlap(*claims) < 0.6:
        return False
    negated = [sum(bool(_NEGATION.fullmatch(word)) for word in words) % 2 for words in (first, second)]
    numbers = [set(filter(_is_number, words)) for words in (first, second)]
    other_numbers = bool(numbers[0] - numbers[1] and numbers[1] - numbers[0])
    return negated[0] != negated[1] or other_numbers or _swaps_two(first, second)


def _is_number(word: str) -> bool:
    return word.lstrip("-.")[:1].isdigit()


def _swaps_two(first: list[str], second: list[str]) -> bool:
    differing = [pair for pair in zip(first, second, strict=False) if pair[0] != pair[1]]
    return len(first) == len(second) and len(differing) == 2 and differing[0] == differing[1][::-1]
