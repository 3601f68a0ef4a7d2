"""Cuts a GitHub comment into sentences, and tells from its wording whether one states a decision, a cause or a warning.

The wording that it knows is English.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

_BODY_CHARACTERS = 65_536  # GitHub's own limit
_FENCE = re.compile(r"\s*(?:(?:[-*+]|\d+[.)])\s+)?(`{3,}(?=[^`]*$)|~{3,})")
_HIDDEN = re.compile(r"`[^`]*`|(<!--|<(?:details|pre|blockquote|table)\b)", re.IGNORECASE)
_MAIL_TAIL = re.compile(
    r"^(?:On [^\n]{5,200}(?:\n[^\n]{0,200})?wrote:$(?!\s*^>)|-- ?$|—$|-+ ?Original Message|From: .*@|Sent from my "
    r"|Reply to this email directly|You are receiving this because)",
    re.MULTILINE,
)
_HEADING = re.compile(r" {0,3}#{1,6}\s+(.*)|(?:\*\*|__)((?:[\w:?-]+ ){0,2}[\w:?-]+)(?:\*\*|__):?$|([A-Z][\w ]{1,24}):$")
_ITEM = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])\s+")
_ALERT = re.compile(r">\s*(?:\[!(\w+)\]|\*\*(Warning|Note)\*\*)$", re.IGNORECASE)
_NOT_PROSE = re.compile(
    r"\[[ xX]?\]\s|\||/[a-z][\w-]*(?:\s|$)|[-=*_]{3,}$|!\[|</?[a-z][^>]*>$|\$ |\[[^]]+\]: "
    r"|Traceback \(|File \".*\", line \d|at [^\s(]+ ?\(.*\)$|at \S+:\d+|Caused by: [\w$]+\.|#\d+ +0x|goroutine \d"
    r"|[\w.]*(?:Error|Exception|[a-z]Warning)(?:\[\w+\])?: |(?:npm )?(?:ERR!|WARN |ERROR |INFO |DEBUG )|panic: "
    r"|warning: .*[/\"]"
    r"|\[?\d{4}-\d\d-\d\d[T ]\d|(?i:signed-off-by|co-authored-by):|On .*wrote:$|.*{$|}|.*\);$"
)
_CODE_SPAN = re.compile(r"`[^`]*`")
_SENTENCE_END = re.compile(r"(?<![.!?])[.!?]+[)\"'*_]{0,3}(?=\s)|\n")
_ABBREVIATION = re.compile(r"(?:\b(?:e\.g|i\.e|vs|cf|approx|incl|resp)\.|\.\.)$", re.IGNORECASE)
_WRAPPED_LINE = 60


class Paragraph(NamedTuple):
    heading: str
    opens_section: bool
    sentences: list[str]


def paragraphs(body: str) -> Iterator[Paragraph]:
    text = "\n".join(_visible_lines(body[:_BODY_CHARACTERS].lstrip("\ufeff")))
    heading, opens_section = "", False
    for block in _blocks(_MAIL_TAIL.split(text, maxsplit=1)[0]):
        if isinstance(block, str):
            heading, opens_section = block, True
        elif block:
            yield Paragraph(heading, opens_section, _sentences(block))
            opens_section = False


def _without_code(text: str) -> str:
    """Of the same length, with a filler in each code span."""
    return _CODE_SPAN.sub(lambda span: "`" + "x" * (len(span[0]) - 2) + "`", text)


def _visible_lines(body: str) -> Iterator[str]:
    fence = closer = ""
    for line in body.splitlines():
        if fence:
            if line.lstrip().startswith(fence) or line.rstrip().endswith(fence):
                fence = ""
        elif not closer and (opened := _FENCE.match(line)):
            fence = opened[1]
            yield ""
        else:
            visible, closer = _outside_html(line, closer)
            yield visible.rstrip()


def _outside_html(line: str, closer: str) -> tuple[str, str]:
    """What shows of the line, and the mark that ends the element which is still open after it."""
    visible = ""
    while True:
        if closer:
            end = re.search(closer, line, re.IGNORECASE)
            if not end:
                return visible, closer
            line = line[end.end() :]
        start = next((match for match in _HIDDEN.finditer(line) if match[1]), None)
        if not start:
            return visible + line, ""
        visible, line = visible + line[: start.start()], line[start.end() :]
        closer = "-->" if start[1] == "<!--" else f"</{start[1][1:]}>"


def _blocks(text: str) -> Iterator[str | list[str]]:
    """Headings, and the lines of each paragraph or list item."""
    lines: list[str] = []
    in_alert = in_list = in_checkbox = False
    for line in text.split("\n"):
        if alert := _ALERT.match(line):
            line = f"# {alert[1] or alert[2]}"
        in_alert = bool(alert) or (in_alert and line.startswith(">"))
        line = line.removeprefix(">") if in_alert else line
        is_indented = line.startswith(("    ", "\t"))
        item = _ITEM.match(line) if in_list or not is_indented else None
        bare = line[item.end() if item else 0 :].strip()
        heading = _HEADING.match(line)
        in_checkbox = bool(re.match(r"\[[ xX]?\]", bare)) if item else in_checkbox and line.startswith(" ")
        is_code = is_indented and not item and not lines
        is_skipped = not bare or bare.startswith(">") or is_code or in_checkbox or _NOT_PROSE.match(bare)
        in_list = bool(item) or (in_list and (not bare or line[0].isspace()))
        if heading or item or is_skipped:
            yield lines
            lines = []
        if heading:
            yield (heading[1] or heading[2] or heading[3] or "").strip("*_:? ").lower()
        elif not is_skipped:
            lines.append(bare)
    yield lines


def _sentences(lines: list[str]) -> list[str]:
    text = lines[0]
    for before, line in pairwise(lines):
        is_new = len(before) < _WRAPPED_LINE and not line[0].islower() and not before.endswith((",", ":"))
        text += ("\n" if is_new else " ") + line
    sentences, start = [], 0
    for end in _SENTENCE_END.finditer(_without_code(text)):
        if not _ABBREVIATION.search(text, max(end.end() - 8, 0), end.end()):
            sentences.append(text[start : end.end()].strip())
            start = end.end()
    return [sentence for sentence in (*sentences, text[start:].strip()) if sentence]


class Cue(NamedTuple):
    memory_type: str
    is_explicit: bool
    """True when the sentence states a decision, cause or warning outright; False when it only explains something."""


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{'|'.join(patterns)})(?!\w)", re.IGNORECASE)


_WE = r"(?:we|i|the team)(?:'ve|'re|'m|'ll| have| had| are| am| will)?(?: \w+ly| all| also| just| then)?"
_REASON = r"(?:because|since|so that|otherwise|to avoid|to prevent|as (?:it|they|this|that)|due to)(?=,? \S)"
_CLAUSE = r"(?:^|[:;,—\u2013-] ?|(?:but|so|and|please|just) )"
_IS = r"(?: (?:of|for|here|behind|in|with)(?: \S+){0,8}?)? (?:is|was|turn(?:ed|s) out|(?:seems|appears) to be):?(?= \S)"
_EXPLICIT = {
    "bug_fix": _any(
        rf"(?:root|underlying|real|actual) (?:cause|problem|issue){_IS}",
        rf"the (?:cause|culprit){_IS}",
        r"(?:root[- ]cause|cause)(?=: )|(?:is|was) the (?:root cause|culprit)",
        r"(?:is|was|are|were|'s|be) (?:\w+ly |being )?caused by|it's caused by",
        r"(?<!to )(?:happen|occur|fail|crash|break|hang|leak|deadlock)(?:s|es|r?ed)?(?: \S+){0,4}? because",
        r"the (?:bug|problem|issue|trouble)(?: here)? (?:is|was) that|the (?:bug|fix) (?:is|was) (?:to|in)",
        r"(?:traced|tracked) (?:\w+ ){1,3}to",
    ),
    "decision": _any(
        rf"{_WE} (?:chose|chosen|decided|opted|settled on|agreed (?:to|on|that)|went with|gone with|ruled out)",
        rf"(?:{_WE}|let's) (?:go(?:ing)? with|stick(?:ing)? (?:with|to)|pick(?:ed)?|reject(?:ed)?|keep(?:ing)?|kept"
        rf"|us(?:e|ed|ing)|switch(?:ed)?|mov(?:e|ed)(?! over)|drop(?:ped)?|stor(?:e|ed)|choose|prefer) .* {_REASON}",
        r"^(?:decided|chose|opted|went with|going with)(?= \S)|(?:was|were) (?:chosen|rejected|decided)",
        r"(?:decision|decided|rationale|conclusion)(?=: )|(?:the|our) (?:final )?decision (?:is|was)",
        r"(?:we|i|is|are|was|were) (?:deliberately|intentionally|purposely) (?!\w+ing)\w+",
        rf"(?:by design|on purpose|(?:is|was) (?:intentional|deliberate))(?:[:;,]| {_REASON})(?= \S)",
    ),
    "learning": _any(
        r"be (?:very |extra )?(?:careful|aware|warned)|beware|watch out|(?:keep|bear) in mind",
        r"^(?:warning|caution|careful|caveat|gotcha|important|heads[- ]up|pitfall)(?=[:,!]| [—-])",
        r"(?:one|a|the) (?:caveat|gotcha|pitfall|catch)(?: here)?(?: is|(?=:))",
        rf"{_CLAUSE}never (?!mind|seen|heard|had|been|knew|thought|saw|got|again|\w+[^eb]ed\b|\w+[^su]s\b)\w+",
        r"(?:must|should) never|must(?: not|n't| always| only)|(?:is|are)(?: not|n't) (?:thread-?safe|safe to)",
        rf"{_CLAUSE}(?:do not|don't|always|avoid) (?!worry|know|think|have|hesitate|forget|see).*"
        rf"(?: {_REASON}| or (?:it|the|you|we|else)| twice|[:;,] (?:it|they|that|the))",
        r"(?:must|has to|have to|needs? to) (?:be \w+|run|stay|hold|come|happen|call) .*(?:before|after|otherwise)",
    ),
}
_EXPLAINING = {
    "bug_fix": _any(
        r"turns out|turned out|(?:this|that|which) (?:causes|caused)|regression (?:from|in)",
        r"(?:is|was|'s) (?:because|due to)|the (?:problem|workaround|fix|solution) (?:is|was)|fixed (?:it |this )?by",
        r"(?:bug|regression|issue|problem|was) introduced (?:by|in|with)|what(?:'s| is) (?:happening|going on) is",
    ),
    "decision": _any(
        rf"(?:instead of|rather than|in favou?r of) .* {_REASON}|the reason (?:is|was|for|we|why)|trade-?off",
        r"(?:we|i) (?:won't|will not|don't|do not|can't|cannot) (?:want to )?(?:support|allow|accept|expose|add)",
        rf"(?:we|this|it) (?:\w+ )?(?:needs?|should|can't|cannot|has to|have to) .* {_REASON}",
        r"(?:don't|do not) think (?:that )?(?:\S+ ){1,4}should|out of scope|not (?:going to|planning to) support",
        r"tried(?: \S+){0,12}? but (?:it|that|this) (?:breaks|broke|was too|is too)|backwards?[- ](?:in)?compatib\w+",
        r"by design|on purpose|intentional(?:ly)?|deliberate(?:ly)?",
    ),
    "learning": _any(
        r"note that|^note(?=:)|breaking change|otherwise,? \S+(?: \S+){0,4} (?:will|would|can|gets?)|must",
        r"(?:will|would|can) (?:silently|break|deadlock|leak|corrupt|overflow|crash)|silently",
        r"(?:only|doesn't|does not|won't) works? (?:if|when|with|on|for)",
        r"(?:this|that|which|it) (?:breaks|means that)|(?:is|are) (?:not|no longer|only) (?:needed|supported|allowed)",
        r"`.* (?:because|so that)|because .*`x*",
    ),
}
_SECTIONS = {
    "bug_fix": re.compile(r"(?:the )?(?:root )?cause(?: analysis)?"),
    "decision": re.compile(r"(?:design )?decisions?|rationale|trade-?offs?|why (?:this|not) .+"),
    "learning": re.compile(r"warnings?|be careful|caution|caveats?|gotchas?|important|breaking changes?"),
}
_SUBJECTS = {
    "security": _any(
        r"vulnerab\w+|(?:sql|command|header|shell) injection|xss|csrf|ssrf|cve-\d+|timing attacks?|attackers?|security",
        r"path traversal|(?:log|leak|expose|print)\w* (?:\S+ ){0,3}(?:secret|password|credential|api key|token)s?",
    ),
    "performance": _any(r"faster|slow(?:er|down)?|latency|throughput|quadratic|performance|n\+1|memory usage"),
}
_TEMPLATE = _any(
    r"by submitting|clear and concise|contribut(?:ing|ion|or) (?:guide\w*|license)|code of conduct|cla|this template",
    r"please (?:describe|explain|provide|include|fill|ensure|check|read|search|make sure (?:you|to|that you))",
    r"before (?:submitting|opening|filing|creating) (?:a|an|this|your)|your (?:pull request|contribution)",
    r"(?:delete|remove|edit|modify) (?:this|these|below this) (?:section|line|text)s?|^_?no response_?$|^n/a",
    r"automatically (?:generated|marked|closed)|^(?:describe|explain) (?:the|why|what|how|your)",
)
_HOUSEKEEPING = _any(
    r"to (?:rebase|squash)|(?:re-?run|re-?trigger)\w* (?:the )?ci|(?:do not|don't) merge(?! \w)",
    r"(?:clos|reopen|merg)(?:e|ed|ing) (?:this(?! \w)|this (?:pr|issue|one|because|since|in|as|for)|it|for now)",
    r"(?:separate|another|follow-?up|new) (?:pr|pull request)|(?:failures?|errors?) (?:is|are) unrelated",
)
_UNSETTLED = _any(
    r"not sure|no idea|unclear|wonder(?:ing)?|(?:if|whether|what|once|until) (?:we (?:chose|decided)|the root)",
    r"^(?:maybe|perhaps|might)|plausible|i (?:feel like|guess)|(?:may|might|could) be caused|my guess",
)
_TENTATIVE = _any(
    r"maybe|perhaps|probably|possibly|might|guess|suspect|seems?|hope\w*|i feel|ci|travis|appveyor|this pr",
    r"i (?:could|would)|(?:could|can|would) you|i(?:'m| am| was)|sorry|thanks?|please|my|i'll|i'd",
    r"rebas\w+|squash\w*|typos?|merge conflicts?|changelog|force[- ]push\w*|vacation|unrelated",
)
_COURTESY = r"lgtm|looks good(?: to me)?|thanks?(?: you)?(?: for [\w ]{1,40})?|(?:good|nice) (?:catch|point|work)|\+1"
_REFERENCE = r"(?:fixes|closes|resolves) #\d+"
_OPENING = re.compile(
    rf"(?:[\U0001f300-\U0001faff]\s*|(?:cc:? )?@[\w/-]+[,:]?\s+"
    rf"|lgtm but |(?:{_COURTESY}|{_REFERENCE}|sorry|hi|hey|yes|yeah|ok|okay|agreed|fyi)(?: overall| @[\w-]+)?"
    r"\s?[,:;—\u2013-]\s+(?:but |though,? )?)+",
    re.IGNORECASE,
)
_CHATTER = re.compile(rf"(?:{_COURTESY}|cc|ptal|(?:friendly )?ping(?! \w)|sorry|{_REFERENCE}\W*$)(?!\w)", re.IGNORECASE)
_NITPICK = re.compile(r"\W*(?:(?:minor |small |tiny |style )?nit(?:pick)?s?\b|(?:minor|style|optional)\W*[:)])", re.I)
_LONGEST_SENTENCE = 700
_FEWEST_WORDS = 3
_FEWEST_EXPLAINING_WORDS = 8


def without_greeting(sentence: str) -> str:
    opening = _OPENING.match(sentence)
    return sentence[opening.end() :] if opening else sentence


def is_nitpick(sentence: str) -> bool:
    return bool(_NITPICK.match(sentence))


def is_statement(sentence: str) -> bool:
    """Whether it may be part of a proposal at all."""
    if len(sentence) > _LONGEST_SENTENCE:
        return False
    words = _wording(sentence)
    is_aside = words.rstrip(")\"'! ").endswith("?") or _CHATTER.match(words) or is_nitpick(words)
    return not (is_aside or _TEMPLATE.search(words) or _UNSETTLED.search(words))


def cue_of(sentence: str, heading: str) -> Cue | None:
    """`heading` is given for the sentence that follows one."""
    words = _wording(sentence)
    length = len(words.split())
    if length < _FEWEST_WORDS or _HOUSEKEEPING.search(words):
        return None
    found = [(match.start(), kind) for kind, pattern in _EXPLICIT.items() if (match := pattern.search(words))]
    if found:
        return Cue(min(found)[1], True)
    for kind, pattern in _SECTIONS.items():
        if pattern.fullmatch(heading):
            return Cue(kind, True)
    if length < _FEWEST_EXPLAINING_WORDS or _TENTATIVE.search(words) or words.endswith(":"):
        return None
    return next((Cue(kind, False) for kind, pattern in _EXPLAINING.items() if pattern.search(words)), None)


def refined_type(cue: Cue, passage: str) -> str:
    """A warning or an explanation is filed under its subject, when that is security or performance."""
    if cue.is_explicit and cue.memory_type != "learning":
        return cue.memory_type
    return next((kind for kind, pattern in _SUBJECTS.items() if pattern.search(_wording(passage))), cue.memory_type)


def _wording(sentence: str) -> str:
    return re.sub(r"^[^\w`+]+", "", _without_code(sentence).replace("*", "").replace("\u2019", "'"))
