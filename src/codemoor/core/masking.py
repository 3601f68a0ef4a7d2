"""Finds secrets in text, and masks them.

A secret is known by its shape, or by its place together with its value: a name such as `password` is not enough, since
a mask destroys part of a note. Every repetition that can fail is bounded, so the time is linear in the text. A pattern
is compiled only when its cue occurs, which keeps hooks fast.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

MASK = "[secret]"

_Span = tuple[int, int]
_compiled = cache(re.compile)

_SHORTEST, _JUDGED = 6, 64
_LINES_ABOVE, _LINES_BELOW, _LINES_OF_A_KEY = 20, 2, 400
# A package with its versions: `h2>=3.0,<4.0`, `urllib3<2`, `@scope/name@^1.2`.
_REQUIREMENT = (
    r"(?:[A-Za-z][\w.-]*(?:\[[\w,-]+\])?(?=.*[=.,])|[a-z][a-z\d_-]*)"
    r"(?:,?(?:[<>]=?|[~=!]=)\d{1,4}(?:\.[\d*]{1,8})*(?:(?:a|b|rc|\.dev|\.post)\d+)?)+;?"
    r"|@?[a-z][a-z\d/._-]*@[\^~v]?\d+(?:\.\d+){1,2}"
)


def mask(text: str, strict: bool = False) -> str:
    """Keeps every line break. `strict` is for what leaves the machine: it also masks what merely may be a secret."""
    pieces, position = [], 0
    for start, end in find_secrets(text, strict):
        pieces += [text[position:start], re.sub(r"\S[^\r\n]*", MASK, text[start:end])]
        position = end
    return "".join((*pieces, text[position:]))


def masked_lines(lines: list[str], start: int, end: int, strict: bool = False) -> list[str]:
    """`lines[start:end]`, masked in view of the lines around, which may hold a value's name or a key's top."""
    if start >= end:
        return []
    first = _context_start(lines, start)
    return mask("\n".join(lines[first : end + _LINES_BELOW]), strict).split("\n")[start - first : end - first]


def mask_copy(text: str, lines: list[str], start: int, end: int) -> str:
    """For text that was made from `lines[start:end]`, and may hold their secrets without the names that told them."""
    source = "\n".join(lines[_context_start(lines, start) : end + _LINES_BELOW])
    secrets = {
        word for first, last in find_secrets(source) for word in re.findall(r"[^\s\"'`]{6,}", source[first:last])
    }
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, MASK)
    return text


def mask_literals(code: str) -> str:
    """For a constant, whose name may not tell what it holds: masks each string that is like a password."""
    literal = r"""(["'`])([^\s"'`]{8,200})\1"""
    return re.sub(literal, lambda one: f"{one[1]}{MASK}{one[1]}" if _may_be_a_value(one[2]) else one[0], code)


def _may_be_a_value(literal: str) -> bool:
    if re.fullmatch(_REQUIREMENT, literal):
        return False
    is_passphrase = re.fullmatch(r"(?:[a-z]{4,}[-_]){2,}\d{2,}", literal)
    return bool(is_passphrase) or (bool(re.search(r"\d", literal)) and _is_secret(literal, _SECRET, is_literal=False))


def _context_start(lines: list[str], start: int) -> int:
    first = max(start - _LINES_ABOVE, 0)
    is_inside_key = any(
        re.search(r"[A-Za-z0-9+/]{60}", line) for line in lines[start : start + 1] + lines[first : first + 1]
    )
    return max(start - _LINES_OF_A_KEY, 0) if is_inside_key else first


def find_secrets(text: str, strict: bool = False) -> list[_Span]:
    """In order, and without overlaps."""
    if len(text) < 10:
        return []
    lowered = text.replace("İ", "I").lower()  # That letter alone would become two.
    found = [*_by_rule(text, lowered), *_by_name(text, lowered), *(_doubtful(text) if strict else ())]
    spans: list[_Span] = []
    for start, end in sorted(found):
        if spans and start <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(end, spans[-1][1])
        else:
            spans.append((start, end))
    return spans


# Values

# Each letter, then those that often follow it in English words.
_FOLLOWERS = (
    "abcdfgiklmnprstuvwxyz baeijlorsuy cacehiklorstuy dabdegilmorsuvy eabcdefghiklmnopqrstuvwxy faefilorstuy "
    "gaeghilnorsu haeiortu iabcdefgklmnoprstvxz jaeosu kaeins lacdefilopstuvy mabeilmopsuy nacdefgiklmnoprstuvy "
    "oabcdefgijklmnoprstuvwx padehiloprstuy qlu rabcdefgiklmnoprstuvy sacefhiklmnopqstuwy tacdefhilmoprstuwy "
    "uabcdefgilmnprst vaeio wadehinors xceipt yeimnopst zaei"
)
_USUAL_PAIRS = frozenset(row[0] + letter for row in _FOLLOWERS.split() for letter in row[1:])
# Algorithms, encodings, products, sizes, dates and versions: digits that say nothing of a secret.
_TECHNICAL = (
    r"(?i)argon2(?:id\d+)?|pbkdf2|blake[23]|bls12-381|scrypt-n\d+|nist[\w-]+|^0x[\da-f]{1,8}$|min\d+ch"
    r"|(?:sha|md|rc|crc|ripemd)-?[1-9]\d{0,2}|(?:x?chacha|x?salsa)20|poly1305|secp\d{3}[kr]1"
    r"|base-?(?:16|32|36|58|62|64|85)|b64|utf-?\d{1,2}|latin-?1|(?:jwt|paseto|oauth|saml|fido|uuid|ipv|http|tls|ssl|ntlm|krb)v?\d"
    r"|(?:int|float|char|bytes)\d{1,3}|(?:rfc|iso|pkcs|pep|cve|fips)[-#]?[\d-]+|x\.?509|1password|auth0|[23](?:fa|des)"
    r"|(?<![a-z0-9])(?:k8s|s3|ec2|i18n|u2f|[uif](?:8|16|32|64)|v?\d+(?:\.[\dx]+)+|v\d\d?|\d{4}-\d\d-\d\d[\dT:.Z]*)(?![a-z0-9])"
    r"|(?<!\d)(?:128|160|192|224|256|384|448|512|521|768|1024|2048|3072|4096|25519)(?!\d|(?!gcm|cbc|ctr|ph)[a-z]{4})"
    r"|^\d+-?(?:[a-z]{1,2}|(?:sec|second|min|minute|hour|day|week|month|year|bit|byte|char|character|digit)s?)(?![a-z0-9])"
    r"|^(?-i:[A-Z]{2,8})-\d{1,5}$"
)
_WORDS_WITH_SIGNS = r"(?!_|.[*+^&%?])@?[\w.-]++(?:[!@#$%^&*+?]++[\w.-]++)++[!?@#$*]?|[A-Za-z]{8,}[!@#]"
_PASSPHRASE = r"[a-z]{3,}([-_. ])[a-z]{3,}(?:\1[a-z]{3,}){2,}"
# Words that name a secret or describe one, and so are none.
_STANDS_FOR_ONE = (
    r"(?i)pass|pwd|(?<!super)(?<!top)secret|token|key|cred|auth|hash|your|example|sample|dummy|fake|mock|test|change|replace|redacted"
    r"|hidden|masked|holder|xxx|foo|value|string|user|name|admin|default|required|optional|none|null|undefined|false"
    r"|empty|invalid|missing|unknown|wrong|correct$|^(?:my|some|new|old)|postgres|mysql|redis|crypt|argon|plain|env|extern"
    r"|^[^-_.]*(?:ed|ing|ion|ent|ble|ive|al|ly)$"
)
# A variable, a template, a path, an address, an option, a list of choices, a subtest, or a part that was left out.
_NO_VALUE = (
    r"\$\(|\$?\{|\$[A-Za-z_]+\d?(?:$|[-./\[:])|\$[A-Z][A-Z_\d]+$|%[(\w]+[%)]|%\w$|[<\[(\\]|#\{|--?[a-z-]+(?:=|$)"
    r"|(?:~|\.\.?)?/[a-z._-]+\d?(?:/|$)|[A-Za-z]:\\|[a-z][\w+]*://|arn:|urn:|[\w.+-]+@[a-z][\w.-]*\.[a-z]{2,4}$|:[a-z_]+[:`]"
    r"|[A-Z]+(?:_(?:[A-Z]+|\d+))+$|[a-z_]{3,}(?::\w+)?\|[a-z_]{3}|Test[A-Z_][a-z]\w*/"
    r"|[\w./-]+\.(?:py|[jt]sx?|go|rs|rb|java|md|txt|html|json|ya?ml|toml|pem|key|p12|crt|sh|env|conf)(?:$|[:#])"
    r"|.*(?:\.\.\.|…|\*\*\*|[xX]{5}|\[secret|%[sd]$)"
)
# What code, templates and patterns hold far more often than generated passwords do.
_SYNTAX = (
    r"""[^!-~]|[/\\"'`,;]|[?!.]\.|->|\(\)$|\w\[[\w+-]+\]?$|^(?:\$[({]|\{\{|%\w+%)|\[secret"""
    r"|a-z|A-Z|0-9|[A-Z]{3}_[A-Z]{3}"
)


def _is_random(value: str) -> bool:
    """Whether its neighbouring characters often do not belong together, as they do in words and names."""
    plain = _compiled(_TECHNICAL).sub("_", value)
    pairs = [pair for pair in pairwise(plain) if pair[0].isalnum() and pair[1].isalnum()]
    if len(pairs) < 7 or not value.isascii():
        return False
    if re.fullmatch(r"(?=.*[a-fA-F])(?=.*\d)[\da-fA-F-]{16,}", value):
        return True
    return sum(map(_is_odd, pairs)) >= max(4, len(pairs) * (0.3 if any(map(str.isdigit, plain)) else 0.4))


def _is_odd(pair: tuple[str, str]) -> bool:
    one, other = pair
    if one.isdigit() or other.isdigit():
        return one.isdigit() != other.isdigit()
    return (one.islower() and other.isupper()) or (one + other).lower() not in _USUAL_PAIRS


@lru_cache(256)
def _is_scrambled(value: str) -> bool:
    """Random letters of both cases among signs, as a password manager makes them, even if they read as a call."""
    if not 10 <= len(value) <= _JUDGED or value.islower() or value.isupper() or re.fullmatch(r"[\w.:-]+", value):
        return False
    if not re.search(r".[!#$%&*+=?@^]|\d\D*\d", value) or re.search(_SYNTAX, value):
        return False
    pairs = list(pairwise(filter(str.isalnum, _compiled(_TECHNICAL).sub("", value))))
    return sum(map(_is_odd, pairs)) >= max(4, len(pairs) / 2)


def _is_chosen(value: str, is_literal: bool) -> bool:
    """Whether it is like a password that a person made up: words with digits or signs, which are no name in code."""
    plain = _compiled(_TECHNICAL).sub("_", value)
    if len(value) < _SHORTEST or not re.search("[A-Za-z]", value) or " " in value:
        return False
    if not re.search(r"\d", plain):
        has_signs = re.fullmatch(_WORDS_WITH_SIGNS, value)
        return bool(has_signs) and "?." not in value and (is_literal or not re.search(_STANDS_FOR_ONE, value))
    if re.fullmatch(r"[*&@$]?(?:[A-Za-z_]++\d?(?:[._-]|::|->|$))+", plain):
        if is_literal and re.match("[A-Z][a-z]+[A-Z\\d]", value):
            return True
        return not re.search(r"[._:>-]", plain) and not re.search(_STANDS_FOR_ONE, value)
    return True


def _is_made_of_words(value: str) -> bool:
    """One word or a passphrase, which counts only where nothing but a password can stand."""
    is_shaped = re.fullmatch(rf"[a-z]{{8,}}|{_PASSPHRASE}|(?:[A-Z][a-z]{{2,}}){{3,}}|\d{{6,}}", value)
    return (
        bool(is_shaped) and not re.search(_STANDS_FOR_ONE, value) and not re.search(r"\b(?:the|not|for|and)\b", value)
    )


def _is_password(value: str) -> bool:
    if _is_scrambled(value):
        return True
    return not re.match(_NO_VALUE, value) and (_is_random(value) or _is_chosen(value, is_literal=True))


def _is_password_or_phrase(value: str) -> bool:
    return _is_password(value) or (bool(re.fullmatch(_PASSPHRASE, value)) and _is_made_of_words(value))


def _is_no_placeholder(value: str) -> bool:
    """For a place where nothing but a password can stand."""
    placeholder = r"(?i:(?:my|your|user|db)?[_-]?(?:pass(?:word|wd)?|pwd?|secret|token|x+))|[A-Z_]+|\*+|[$%]\w+%?"
    return _is_password(value) or not (re.match(_NO_VALUE, value) or re.fullmatch(placeholder, value))


def _is_key(value: str) -> bool:
    return len(value) >= 16 and not re.match(_NO_VALUE, value) and _is_random(value)


def _is_filled_in(token: str) -> bool:
    return not re.search(r"(?i)x{8}|0{12}|example|[-_]your[-_]|[-_]here$", token) and bool(re.search(r"[\dA-Z]", token))


# Shapes and places


class _Rule(NamedTuple):
    cues: Sequence[str]
    """In lower case. The text must hold one."""
    pattern: str
    """Its last group is the secret."""
    test: Callable[[str], bool] = bool


def _token(cues: str, shape: str) -> _Rule:
    return _Rule(cues.split(), rf"(?<![A-Za-z0-9_])({shape})", _is_filled_in)


def _command(cues: str, pattern: str) -> _Rule:
    return _Rule(cues.split(), pattern, _is_password_or_phrase)


_KEY_START, _KEY_END = "-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----", "-----END [A-Z ]{1,40}-----"
_ARGUMENT = r"""(?:"([^"\s]{1,200})"|'([^'\s]{1,200})'|([^\s"'`]{1,200}))"""
_LITERAL = r"""["']([^\s"']{1,200})["']"""
_RULES = (
    # A whole key, however its lines are quoted or joined; then one that is short, or lacks its end or its start.
    _Rule(["private key"], rf"({_KEY_START}(?=(?s:.{{0,200}}?)[A-Za-z0-9+/]{{40}})(?:(?!-----)(?s:.))*+{_KEY_END})"),
    _Rule(
        ["private key"],
        rf"({_KEY_START}(?:[\w-]{{1,20}}: .{{0,80}}|\\[rn]|[\s\"'>#]){{1,60}}+[A-Za-z0-9+/]{{16}}[A-Za-z0-9+/=]*+"
        rf"(?:(?:\\[rn]|[\s\"',>#]|\+\s){{1,60}}+(?:[A-Za-z0-9+/=]{{16,}}+|{_KEY_END}))*+)",
    ),
    _Rule(
        ["private key"], r"(?m)^((?:[ \t]{0,40}[A-Za-z0-9+/=]{4,80}+\r?\n){1,60}+)[ \t]*+-----END [A-Z ]{0,20}PRIVATE"
    ),
    _Rule(["private-lines"], r"Private-Lines: \d+\s+((?:[A-Za-z0-9+/=]++\r?\n)++)"),
    _token("akia asia", r"(?:AKIA|ASIA)[A-Z0-9]{16}"),
    _token("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}"),
    _token("glpat- glptt- gldt- glrt- glsa_ glc_", r"gl(?:pat-|ptt-|dt-|rt-|sa_|c_)[\w.-]{19,400}\w"),
    _token("xox xapp-", r"(?:xox[abcdeprs]|xapp)-[A-Za-z0-9-]{10,}"),
    _token("k_live_ k_test_ whsec_", r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{10,}"),
    _token("sk-", r"(?<!-)sk-(?:(?:ant|proj|svcacct|admin|or)-[\w-]{16,}|[A-Za-z0-9]{20,})"),
    _Rule(["pa-", "al-"], r"(?<![\w-])((?:pa|al)-[\w-]{40,})", _is_random),
    _token("aiza ya29. gocspx-", r"AIza[\w-]{30,}|ya29\.[\w-]{20,}|GOCSPX-[\w-]{20,}"),
    _token("npm_ hf_ gsk_ _v1_ lin_api_ sbp_", r"(?:npm|hf|gsk|do[opr]_v1|lin_api|sbp)_[A-Za-z0-9]{30,}"),
    _token("shpat_ shpss_ dapi xai- pplx-", r"(?:shpat_|shpss_|dapi|xai-|pplx-)[A-Za-z0-9]{32,}"),
    _token("pypi-ag dckr_pat_ sq0 atatt", r"(?:pypi-AgE|dckr_pat_|sq0(?:atp|csp)-|ATATT)[\w=-]{22,}"),
    _token("hvs. hvb. dp.st. dp.pt.", r"(?:hv[sb]|dp\.[sp]t(?:\.\w{1,20})?)\.[\w-]{24,}"),
    _token("age-secret-key-", r"AGE-SECRET-KEY-1[A-Z0-9]{40,}"),
    _token("sg.", r"SG\.[\w-]{16,80}\.[\w-]{16,}"),
    _Rule([":aa"], r"(?<!\d)\d{8,10}:(AA[\w-]{30,})"),
    _Rule(["eyj"], r"(?<![\w-])(eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8,})"),
    _Rule(["ls0tls1crudjti"], r"(LS0tLS1CRUdJTi(?=[A-Za-z0-9+/]{0,14}(?:UFJJVkFU|BSSVZBVE|QUklWQVR))[A-Za-z0-9+/=]+)"),
    _Rule(["hook"], r"(?:hooks\.slack\.com/\w{1,20}|/api/webhooks|/IncomingWebhook)/([\w/-]{20,})", _is_random),
    _Rule(["://"], r"://[^\s/:@]{0,100}:([^\s/\"'`]{1,200})@(?=[\w\[$<{])(?!sha\d+:)", _is_no_placeholder),
    _Rule(["://"], r"://[\w.-]{1,100}:(?!\d+/)([^\s@\"'`]{8,64})@[a-z]", _is_password),
    _Rule([" -u "], r""" -u ["']?([\w-]{16,200}):""", _is_key),
    _Rule(["://"], r"://([\w-]{16,200})(?::[\w-]{0,20})?@", _is_key),
    _Rule(["@tcp("], r"\w:([^\s:]{1,200})@tcp\(", _is_no_placeholder),
    _Rule(["bearer ", "basic "], r"\b(?i:Bearer|Basic) ([\w.~+/-]{12,}=*)", _is_random),
    _command("-u --auth", r"""\s(?:-u|--user|--auth)[ =]?["']?[\w.@$-]{0,60}:([^\s"'`]{1,200})"""),
    _command("mysql mariadb", rf"(?:mysql|mariadb).{{0,200}}? -p{_ARGUMENT}"),
    _command("login sshpass mongo sqlcmd", rf"(?:login|sshpass|mongo|sqlcmd).{{0,200}}? -[pP] ?{_ARGUMENT}"),
    _Rule([" -u "], rf"(?i) -u \S{{1,100}} -p ?{_ARGUMENT}", _is_password),
    _command("ldap", rf"\bldap\w{{1,10}} .{{0,200}}?(?<= )-w ?{_ARGUMENT}"),
    _Rule(["zip ", "7z "], rf"(?:zip|7z) .{{0,200}}?(?<= )-[pP] ?{_ARGUMENT}", _is_password),
    _command("htpasswd add_user", rf"(?:htpasswd -\w+ \S+|add_user) \S+ {_ARGUMENT}"),
    _Rule(["net user"], rf"net user \S+ {_ARGUMENT}", _is_password_or_phrase),
    _command("chpasswd", r"""echo ["']?\w+:([^\s"']{1,200})["']? ?\| ?(?:sudo )?chpasswd"""),
    _command(":5432:", r"(?m)^[\w.*-]+:5432:[\w*-]+:[\w*-]+:(\S+)"),
    _command("redis-cli", rf"redis-cli.{{0,200}}? -a {_ARGUMENT}"),
    _command("-stdin with-token", rf"echo (?:-n )?{_ARGUMENT} ?\|.{{0,200}}?(?:password-stdin|with-token)"),
    _Rule(["identified "], rf"(?i)identified (?:with \w{{1,40}} )?by {_LITERAL}", _is_no_placeholder),
    # A user and a password as a call's last arguments.
    _Rule(
        ["auth", "login", "credential", "connect", "keystore"],
        r"(?i)(?:auth|login|credential|connect|keystore\.)\w{0,20} ?[=:]? ?[(\[](?:[^,()\n]{1,120}, ?){1,3}"
        rf"{_LITERAL}(?:\.\w{{1,20}}\(\))?[)\]]",
        _is_password,
    ),
    # A key among the first arguments of a call that signs.
    _Rule(["jwt", "hmac"], rf"(?i)(?:jwt|hmac)[\w.]{{0,20}}\((?:[^,()\n]{{1,120}}, ?)?b?{_LITERAL}", _is_key),
    # A user and a password as one value.
    _Rule(
        ["auth", "cred"],
        r"""(?:_AUTH=|(?i:cred(?:ential)?s):\**) ?["'`]?[\w@.-]{1,60}(?::|/| / )([^\s"'`/]{1,200}+)(?!/)""",
        _is_password,
    ),
    _Rule(
        ["password", "api key"],
        rf"(?<!\S)[`*]{{0,3}}{_ARGUMENT}`? [ia]s (?:the |its |your )?(?:\w+ ){{0,2}}(?i:password|api key)",
        _is_password,
    ),
)
_CUED = [(cue, rule.pattern, rule.test) for rule in _RULES for cue in rule.cues]


def _by_rule(text: str, lowered: str) -> Iterator[_Span]:
    for pattern, test in {(pattern, test) for cue, pattern, test in _CUED if cue in lowered}:
        for match in _compiled(pattern).finditer(text):
            if test(match[match.lastindex or 0]):
                yield match.span(match.lastindex or 0)
    if "kind: secret" in lowered:
        yield from _in_kubernetes_secrets(text)
    if "|--" in lowered or "| --" in lowered or "|:-" in lowered or "| :-" in lowered:
        yield from _in_table_columns(text)


def _in_kubernetes_secrets(text: str) -> Iterator[_Span]:
    for document in re.finditer(r"(?:^(?!---).*\n?)+", text, re.MULTILINE):
        if re.search(r"kind: Secret\b", document[0]):
            for block in _compiled(r"(?m)^(?:data|stringData):\r?\n(?: .*\n?)+").finditer(text, *document.span()):
                values = _compiled(r"""(?m)^ ++[\w.-]++: ["']?([^\s"']++)""").finditer(text, *block.span())
                yield from (value.span(1) for value in values if _is_password(value[1]))


def _in_table_columns(text: str) -> Iterator[_Span]:
    for table in _compiled(r"(?m)^(\|.*)\n\|[ :|-]++\r?\n((?:\|.*\n?)+)").finditer(text):
        headings = enumerate(table[1].split("|"))
        columns = {place for place, heading in headings if _kind_of(heading.strip(" *`")) in (_PASSWORD, _SECRET)}
        position = table.start(2)
        for row in table[2].split("\n") if columns else ():
            for place, cell in enumerate(row.split("|")):
                if place in columns and _is_password(value := cell.strip(" *`\r")):
                    yield position + cell.index(value), position + cell.index(value) + len(value)
                position += len(cell) + 1


# Names

_PASSWORD, _SECRET, _KEY = "password", "secret", "key"
_CUE = r"(?:p(?:ass|w|sk)|s(?:ecret|ig|alt|ession)|token|key|auth|c(?:red|ookie)|login)[\w-]{0,60}"
_KINDS = (
    (
        _PASSWORD,
        r"pass_?(?:wor[dt]|wd|phrase|code)|pwd|(?:\b|_|store|key|require|db|root|admin)(?:pass|pw|psk)|masterauth",
    ),
    (
        _SECRET,
        r"secret|token|credentials?|creds"
        r"|(?:api|access|secret|private|signing|account|master|encryption|app|license|auth|client|admin)_?key",
    ),
    (_KEY, r"key|(?:\b|_)(?:auth|authorization|sig|salt|session_?id|cookie|login)"),
)
_SAME_THING = r"(?:_(?:\d+|base|value|data|b64|base_64|prod|production|staging|dev|live|old|new|confirmation))*$"
_ABOUT_IT = (
    r"(?:public|pub|publishable|cache|primary|foreign|sort|partition|idempotency|object|host|gpg|pgp|page|next)_?(?:key|token)"
    r"|_(?:ids?|file|path|dir|url|uri|name|type|hash|digest|fingerprint|commit|sha|ref|arn|version|address|prefix)$"
)
_CLOSERS = r"""(?:\\?["'`]|[*_\]]){0,4}"""
_TYPE = r"(?:\[\d{0,4}\]| ?: ?[&\w\[\]|' .]{1,30}?(?= ?=)| string(?= =)| \([\w ]{1,30}\)\**(?=:))?"
_BREAK = r"[ \t]{0,40}+(?:\r?\n[ \t]{0,40}+)?"
# What may stand between a name and its value. After the first, the value needs no quotes.
_ASSIGNED = rf"{_CLOSERS}{_TYPE}[ \t]{{0,40}}+(?::=|=>|:-|[!=]==?|[?+]?=|:(?!:)|>)(?:\*\*|__)?[ \t]{{0,40}}+"
_PASSED = rf"""{_CLOSERS}(?:,{_BREAK}|\({_BREAK}| |\)? ?(?:\|\||\?\?|\?:|or|\{{){_BREAK}| --body )(?=b?["'])"""
_PAIRED = (
    rf"""{_CLOSERS}(?:,?{_BREAK}["']?[\w:]{{0,12}}(?i:value)["']? ?[:=] ?|</(?:key|name)>{_BREAK}<(?:string|value)>"""
    r"| \{[^{}]{0,300}?\bdefault {0,20}= )"
)
_BELOW = r"(?:[|>][+-]?|\(|\"\"\"|'''|`|<<[-~]?['\"]?\w{1,20}['\"]?)?[ \t]{0,8}\\?(?:\r?\n){1,2}(?:```\w{0,10}\r?\n)?"
_LINE_OF_VALUE = r"""[ \t]{0,40}+b?(["'`]?)([^\s"'`]{1,4000}+)["'`]?[ +,;)\\]{0,4}(?:\r?\n|$)"""
_UNQUOTED = r"""(?:(?!</|\\[nr"]|[;,&][A-Za-z_ ]{2,30}=)[^\s"'`])"""
_VALUE = (
    r"(?:\*\*)?(?:(?:[\w:.\[\]]{1,30}\(|[bru@L])?(?P<quote>\\?[\"'`]){1,3}"
    rf"(?P<quoted>(?:(?!(?P=quote)).)++)(?P=quote)|(?P<bare>{_UNQUOTED}{{1,{_JUDGED}}}+))"
)
_SAID = (
    r"(?:^[`*'\")]{0,3}|\b(?:is|was|to|be|now|are|becomes|remains|Token)|[:=|/—\u2013→]|->| -) {1,8}"
    r"(?=[\"`]|\S{0,40}(?:\d|[a-z][A-Z]|[A-Z][!@#$%^&*]))"
)
# "The password for …" still speaks of the password, and "the password policy …" does not.
_STILL_THE_SUBJECT = (
    r"[`*'\")]*(?:[:,]|[\t ]+(?:[^a-z]|(?:for|of|on|in|to|at|is|was|are|has|had|will|should|must|we|you|that|which|now"
    r"|here|there|remains|becomes|used|set|changed|reset|rotated|from|between|with|by)\b))"
)
_PUNCTUATION = ".,;:)]}*>"
_CODE = r"[*&!]?[A-Za-z_$][\w.:>?$-]*[(\[<{]"


@lru_cache(1024)
def _kind_of(name: str) -> str | None:
    """A name that only holds a telling word, as `TOKEN_FOR_CI` does, is as weak a sign as `key`."""
    words = "_".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", name)).lower()
    if re.search(_ABOUT_IT, words):
        return None
    held = [(kind, telling) for kind, telling in _KINDS if _compiled(f"(?:{telling})s?(?:_|$)").search(words)]
    for kind, telling in held:
        if _compiled(f"(?:{telling})s?{_SAME_THING}").search(words):
            return kind
    return _KEY if held else None


def _by_name(text: str, lowered: str) -> Iterator[_Span]:
    covered = range(0)
    for cue in _compiled(_CUE).finditer(lowered):
        end = cue.end()
        if end in covered or not re.match(r"""[^\n]{0,150}?[\d:=>"'`A-Z]|\r?\n *value""", text[end : end + 151]):
            continue
        before = re.match(r"[\w-]*(?: [A-Za-z]+)?", text[max(cue.start() - 40, 0) : cue.start()][::-1])
        name = text[cue.start() - (before.end() if before else 0) : end]
        if kind := _kind_of(name):
            for span in _values_after(text, end, name.rpartition(" ")[2], kind):
                covered = range(*span)
                yield span


def _values_after(text: str, position: int, name: str, kind: str) -> Iterator[_Span]:
    is_setting = name.isupper() or name.startswith("--")
    may_be_words = "token" not in name.lower()  # Parsers have tokens too.
    if assigned := _compiled(_ASSIGNED).match(text, position):
        if below := _compiled(_BELOW).match(text, assigned.end()):
            yield from _lines_of_value(text, below.end(), kind)
        else:
            yield from _value_at(text, assigned.end(), kind, is_setting, may_be_words)
    if paired := _compiled(_PAIRED).match(text, position):
        yield from _value_at(text, paired.end(), kind, is_plain=True, may_be_words=may_be_words)
    if passed := _compiled(_PASSED).match(text, position):
        yield from _value_at(text, passed.end(), kind)
    if kind != _KEY or name.lower() in ("login", "key"):
        yield from _values_in_sentence(text, position, name.lower(), kind)


def _values_in_sentence(text: str, position: int, name: str, kind: str) -> Iterator[_Span]:
    """As in "the password for staging is …". What is plainly generated needs no such wording."""
    sentence = re.split(r"\n|[.;!?] ", text[position : position + 120], maxsplit=1)[0]
    if kind != _KEY:
        yield from _generated_between(text, position, position + len(sentence), kind)
    if name == "pass" or name.endswith("tokens"):
        return
    is_its_subject = _compiled(_STILL_THE_SUBJECT).match(sentence)
    value_kind = _PASSWORD if name == "login" else kind
    for said in _compiled(_SAID).finditer(re.split(r"[({\[]", sentence, maxsplit=1)[0]):
        may_be_words = said[0] == "is " and kind == _PASSWORD
        values = _value_at(text, position + said.end(), value_kind, may_be_words=may_be_words)
        if len(sentence[: said.end()].split()) <= 1 and kind != _KEY:
            yield from values
        elif is_its_subject:
            for start, end in values:
                if end - start >= 8 and (kind == _PASSWORD or not _is_an_id(text[start:end], sentence)):
                    yield start, end


def _generated_between(text: str, start: int, end: int, kind: str) -> Iterator[_Span]:
    for run in _compiled(r"(?<![\w+/.=-])[\w+/-]{10,}").finditer(text, start, end):
        if _is_generated(run[0]):
            yield _unquoted_span(text, run.start())
    if kind == _PASSWORD:
        for word in _compiled(r"(?<= )[^\s,]{9,}[^\s,.]").finditer(text, start, end):
            if _is_scrambled(word[0]):
                yield word.span()


def _value_at(
    text: str, position: int, kind: str, is_plain: bool = False, may_be_words: bool = False
) -> Iterator[_Span]:
    """`is_plain` says that a value without quotes is text here too, and no variable."""
    if not (match := _compiled(_VALUE).match(text, position)):
        return
    if match["quote"]:
        if _is_secret(match["quoted"][:_JUDGED], kind, True, may_be_words):
            yield match.span("quoted")
        return
    value = match["bare"].rstrip(_PUNCTUATION)
    if not _is_code(value, is_plain) and _is_secret(value, kind, is_plain, may_be_words):
        yield _unquoted_span(text, match.start("bare"))


def _unquoted_span(text: str, start: int) -> _Span:
    whole = _compiled(f"{_UNQUOTED}*").match(text, start)
    return start, start + len(whole[0].rstrip(_PUNCTUATION) if whole else "")


@lru_cache(256)
def _is_code(value: str, is_plain: bool) -> bool:
    """A call or an index, unless it is a generated password that happens to hold a bracket."""
    head = re.match(_CODE, value)
    if not head or _is_scrambled(value):
        return False
    is_generated = _is_random(value) and (is_plain or re.search(r"[a-z]\d+[A-Za-z]+\d|\d[A-Za-z]{1,2}[A-Z\d]", head[0]))
    return not is_generated


def _lines_of_value(text: str, position: int, kind: str) -> Iterator[_Span]:
    """Once the first line is a secret, so are those that continue it."""
    line = _compiled(_LINE_OF_VALUE).match(text, position)
    if not line or not _is_secret(line[2], kind, bool(line[1])):
        return
    if re.search(r"\w[(\[]|\w[:=]$|^\w+=\w|,$", line[2].rstrip("=")) and not _is_scrambled(line[2]):
        return  # The next statement or setting.
    while line and (line.start() == position or re.fullmatch(r"[\w+/=\\-]{16,}|[\w+/]+=+", line[2])):
        yield line.span(2)
        line = _compiled(_LINE_OF_VALUE).match(text, line.end())


@lru_cache(256)
def _is_secret(value: str, kind: str, is_literal: bool, may_be_words: bool = False) -> bool:
    if kind != _KEY and _is_scrambled(value):
        return True
    if re.fullmatch(r"[(\[{<][^)\]}>]+", value) and _is_generated(value[1:]):
        return True
    if len(value) < _SHORTEST or re.match(_NO_VALUE, value):
        return False
    if " " in value and not (kind == _PASSWORD and re.match(r"\w*(?:[a-z]\d|\d[a-z])", value) and _is_random(value)):
        return kind == _PASSWORD and may_be_words and _is_made_of_words(value)
    if kind != _PASSWORD and not is_literal and _is_slug(value):
        return False
    if _is_random(value):
        return kind != _KEY or len(value) >= 16
    if kind == _KEY or (kind == _SECRET and len(value) < (8 if is_literal else 10)):
        return False
    is_text = is_literal or (kind == _PASSWORD and "-" in value)
    return _is_chosen(value, is_literal) or (may_be_words and is_text and _is_made_of_words(value))


def _is_slug(value: str) -> bool:
    """A name in short parts, such as `gpt-4o-mini`."""
    return bool(re.fullmatch(r"(?:[a-z]+|[a-z\d]{1,7})(?:[_.-](?:[a-z]+|[a-z\d]{1,4}))+", value))


def _is_an_id(value: str, sentence: str) -> bool:
    """Of a commit or of a note. Many tokens look like a commit's whole id, so that takes a word to say so."""
    if re.fullmatch(r"[\da-f]{40}", value):
        return bool(re.search(r"(?i)commit|\bsha|revision|fix|merge|since|\bin [\da-f]{8}", sentence))
    return bool(re.fullmatch(r"[\da-f]{7,12}|[a-hjkmnp-tv-z][\da-hjkmnp-tv-z]{11}", value))


# Doubts


def _doubtful(text: str) -> Iterator[_Span]:
    """Random text anywhere, but for hashes and links; and anything like a password on a line that speaks of one."""
    for line in re.finditer(".+", text):
        speaks_of_one = re.search(
            r"(?i)passw|passphrase|secret(?!\])|token|credential|api.?key|log.?in\b|hook", line[0]
        )
        for word in _compiled(r"[^\s\"'`,;()\[\]{}<>|]{8,}").finditer(text, *line.span()):
            if re.match(r"https?://", word[0]) and not re.search(r"(?i)hook|token|secret|key|\?", word[0]):
                continue
            for run in _compiled(r"(?<![\w+/-])(?!sha\d+-)[\w+/-]{12,}").finditer(text, *word.span()):
                if _is_generated(run[0]) and not text.endswith(("ssh-rsa ", "ssh-ed25519 "), 0, run.start()):
                    yield run.span()
            value = word[0].strip(".:*")
            if speaks_of_one and _may_be_password(value) and not _is_an_id(value, line[0][:500]):
                yield word.start() + word[0].index(value), word.start() + word[0].index(value) + len(value)


def _may_be_password(word: str) -> bool:
    if len(word) > 200 or not re.search(r"\d", word) or re.search(r"[=:/]|\d\.\w", word):
        return False
    is_product = re.fullmatch(r"[A-Za-z]+\d\d?", word) and not _is_random(word)
    return not is_product and _is_secret(word, _SECRET, is_literal=False)


def _is_generated(run: str) -> bool:
    """Hashes and ids have one case, and names have few digits."""
    parts = (part for part in re.split("[/_-]", run[:400]) if len(part) >= 10)
    return any(
        all(re.search(kind, part) for kind in ("[a-z]", "[A-Z]", r"\d[A-Za-z]")) and _is_random(part) for part in parts
    )
