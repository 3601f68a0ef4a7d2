"""Both error rates of masking: made-up secrets that it misses, and ordinary lines of real packages that it alters.

python benchmarks/secret_masking.py [--part NAME] [--errors] [--seed N]
"""

import argparse
import base64
import html
import random
import re
import string
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

from harness.packages import fetch

from codemoor.core.masking import mask

DATA = Path(__file__).parent / "data"
FORMS = {"tuning": DATA / "secret_forms.txt", "held out": DATA / "secret_forms_held_out.txt"}
LOOKALIKES = {"tuning": DATA / "secret_lookalikes.txt", "held out": DATA / "secret_lookalikes_held_out.txt"}
EXAMPLES = DATA / "secret_examples.txt"
SAMPLES_OF_A_FORM = 50
PACKAGES = {
    "tuning": (
        ("pypi", "django", "5.2.7"),
        ("pypi", "authlib", "1.3.2"),
        ("pypi", "hvac", "2.3.0"),
        ("pypi", "ansible-core", "2.17.5"),
        ("pypi", "huggingface-hub", "0.26.2"),
        ("pypi", "sqlalchemy", "2.0.36"),
        ("npm", "next-auth", "4.24.10"),
        ("npm", "npm", "10.9.0"),
        ("npm", "mongodb", "6.10.0"),
        ("debian", "git-doc", ""),
        ("debian", "python-django-doc", ""),
        ("debian", "golang-golang-x-oauth2-dev", ""),
        ("debian", "ruby-devise", ""),
        ("pypi", "paramiko", "3.5.0"),
        ("pypi", "oauthlib", "3.2.2"),
        ("pypi", "celery", "5.4.0"),
        ("npm", "firebase-admin", "12.7.0"),
        ("npm", "@supabase/auth-js", "2.65.1"),
        ("npm", "mysql2", "3.11.4"),
        ("debian", "python3.11-doc", ""),
        ("debian", "ruby-doorkeeper", ""),
        ("debian", "libcurl4-doc", ""),
    ),
    "held out": (
        ("pypi", "twisted", "24.10.0"),
        ("pypi", "msal", "1.31.0"),
        ("pypi", "flask-security", "5.5.2"),
        ("pypi", "python-keycloak", "4.7.0"),
        ("npm", "auth0", "4.10.0"),
        ("npm", "openid-client", "5.7.0"),
        ("npm", "nodemailer", "6.9.16"),
        ("debian", "postgresql-doc-15", ""),
        ("debian", "golang-github-go-ldap-ldap-dev", ""),
    ),
}
SUFFIXES = {".py", ".js", ".ts", ".tsx", ".go", ".rb", ".c", ".yml", ".yaml", ".json", ".md", ".rst", ".txt", ".html"}
MENTION = re.compile("token|password", re.IGNORECASE)
LONGEST_LINE = 500

ALNUM = string.ascii_letters + string.digits
ALPHABETS = {
    "alnum": ALNUM,
    "alpha": string.ascii_letters,
    "base64": ALNUM + "+/",
    "base64url": ALNUM + "-_",
    "digits": string.digits,
    "hex": "0123456789abcdef",
    "lower": string.ascii_lowercase + string.digits,
    "upper": string.ascii_uppercase + string.digits,
}
WORDS = ("amber", "falcon", "winter", "otter", "maple", "rocket", "dragon", "violet", "harbor", "tiger", "cobalt")
PLACES = ("prod", "db", "stage", "corp", "ops")


def drawn(alphabet: str, length: int, chance: random.Random) -> str:
    return "".join(chance.choices(ALPHABETS.get(alphabet, alphabet), k=length))


def password(chance: random.Random, signs: str) -> str:
    """Half are as a generator makes them, and half as a person does."""
    first, second = chance.sample(WORDS, 2)
    number, sign, length = chance.randint(1, 2030), chance.choice(signs), chance.randint(10, 24)
    return chance.choice(
        (
            drawn("alnum", length, chance),
            drawn("lower", length, chance),
            drawn("alnum", 4, chance) + sign + drawn(ALNUM + signs, length - 6, chance) + drawn("alnum", 1, chance),
            f"{first}{number}{second}",
            f"{first.title()}{number}{sign}{second}",
            f"{first.title()}{second.title()}{number}".replace("o", "0"),
        )
    )


def chosen_password(chance: random.Random) -> str:
    word, other = chance.sample(WORDS, 2)
    place, year, number = chance.choice(PLACES), chance.randint(2015, 2026), chance.randint(1, 99)
    sign = chance.choice("!@#$*")
    in_digits = str.maketrans("aeios", chance.choice(("4310s", "@e10$", "a3i05")))
    return chance.choice(
        (
            f"{word.title()}{year}{sign}",
            f"{word.title()}@{chance.choice((123, 1234, year))}",
            f"{word}{chance.choice((number, 123, year))}",
            f"{word}_{place}_{year}",
            f"{word.title()}-{other.title()}-{number}",
            f"{word.title()}{place.title()}{sign}{number}",
            f"{word.title()}{other.title()}".translate(in_digits) + sign,
            f"{word}{other}".translate(in_digits),
            f"{word.title()}{chance.choice(('Pass', 'Admin', 'Secret'))}{number}{chance.choice(('', sign))}",
        )
    )


def generated_password(chance: random.Random) -> str:
    """As password managers and cloud consoles make them."""
    if chance.random() < 0.2:
        return "-".join(drawn(string.ascii_lowercase * 3 + ALNUM, 6, chance) for _ in range(3))
    signs = chance.choice(("", "!@#$%^&*", "!#$%&*()-_=+[]{}<>:?"))
    return drawn(ALNUM + signs, chance.choice((12, 14, 16, 20, 24, 32)), chance)


def uuid(chance: random.Random) -> str:
    return "-".join(drawn("hex", length, chance) for length in (8, 4, 4, 4, 12))


def key(chance: random.Random) -> str:
    as_uuid = uuid(chance)
    alphabet = chance.choice(("alnum", "hex", "base64", "base64url", "uuid"))
    return as_uuid if alphabet == "uuid" else drawn(alphabet, chance.choice((20, 32, 40, 64)), chance)


KINDS: dict[str, Callable[[random.Random], str]] = {
    "password": lambda chance: password(chance, "!@#$%^&*.-_+?"),
    "urlsafe": lambda chance: password(chance, "!$*.-_"),
    "chosen": chosen_password,
    "generated": generated_password,
    "passphrase": lambda chance: chance.choice("-_.").join(chance.sample(WORDS, chance.randint(4, 6))),
    "app password": lambda chance: " ".join(drawn(string.ascii_lowercase, 4, chance) for _ in range(4)),
    "basic": lambda chance: base64.b64encode(f"deploy:{chosen_password(chance)}".encode()).decode(),
    "jwt": lambda chance: "eyJ{}.eyJ{}.{}".format(*(drawn("base64url", length, chance) for length in (33, 90, 43))),
    "key": key,
    "uuid": uuid,
    "pem": lambda chance: "\n".join(drawn("base64", 64, chance) for _ in range(chance.randint(3, 25))),
}


def value(kind: str, chance: random.Random) -> str:
    if kind in KINDS:
        return KINDS[kind](chance)
    alphabet, length = kind.split(":")
    return drawn(alphabet, int(length), chance)


def sample(form: str, chance: random.Random) -> tuple[str, list[str]]:
    """The text, and the secrets in it."""
    parts = re.split("[«»]", form.replace("⏎", "\n"))
    parts[1::2] = [value(kind, chance) for kind in parts[1::2]]
    return "".join(parts), parts[1::2]


def is_caught(text: str, secrets: list[str], masked: str) -> bool:
    """No six characters in a row may be left."""
    around = text
    for secret in secrets:
        around = around.replace(secret, "\0")
    runs = (secret[start : start + 6] for secret in secrets for start in range(len(secret) - 5))
    return not any(run in masked and run not in around for run in runs)


def report_secrets(part: str, seed: int, show_errors: bool) -> None:
    forms = FORMS[part].read_text(encoding="utf-8").splitlines()[2:]
    caught = stopped = 0
    for form in forms:
        chance = random.Random(f"{seed} {form}")
        samples = [sample(form, chance) for _ in range(SAMPLES_OF_A_FORM)]
        missed = [text for text, secrets in samples if not is_caught(text, secrets, mask(text))]
        caught += len(samples) - len(missed)
        stopped += sum(is_caught(text, secrets, mask(text, strict=True)) for text, secrets in samples)
        if missed and show_errors:
            print(f"  missed {len(missed)}: {missed[0][:120]!r} -> {mask(missed[0])[-50:]!r}")
    total = len(forms) * SAMPLES_OF_A_FORM
    print(
        f"{part}: {total:,} secrets in {len(forms)} forms, {caught / total:.2%} masked, {stopped / total:.2%} strictly"
    )


def report_lookalikes(part: str, seed: int, show_errors: bool) -> None:
    """A line counts as altered if any of its samples is."""
    forms = LOOKALIKES[part].read_text(encoding="utf-8").splitlines()[2:]
    altered = 0
    for form in forms:
        chance = random.Random(f"{seed} {form}")
        lines = {sample(form, chance)[0] for _ in range(SAMPLES_OF_A_FORM)}
        wrong = sorted(line for line in lines if mask(line) != line)
        altered += bool(wrong)
        if wrong and show_errors:
            print(f"  altered: {wrong[0]!r} -> {mask(wrong[0])!r}")
    print(f"{part}: {altered} of {len(forms)} lookalikes altered")


def texts(package: Path) -> Iterator[str]:
    for file in sorted(package.rglob("*")):
        if file.suffix in SUFFIXES and file.is_file() and not file.is_symlink():
            text = file.read_text(encoding="utf-8", errors="replace")
            if MENTION.search(text):
                yield html.unescape(re.sub("<[^>]*>", "", text)) if file.suffix == ".html" else text


def report_lines(part: str, show_errors: bool) -> None:
    """Each file is masked whole, and a line that recurs counts once."""
    lines, altered, doubted = set(), {}, set()
    for package in PACKAGES[part]:
        for text in texts(fetch(*package)):
            versions = (one.split("\n") for one in (text, mask(text), mask(text, strict=True)))
            for line, masked, strictly in zip(*versions, strict=True):
                if MENTION.search(line) and len(line) <= LONGEST_LINE:
                    lines.add(line.strip())
                    if masked != line:
                        altered[line.strip()] = masked.strip()
                    if strictly != line:
                        doubted.add(line.strip())
    examples = set(EXAMPLES.read_text(encoding="utf-8").split("\n", 1)[1].split())
    wrong = [line for line in altered if checksum(line) not in examples]
    for line in wrong if show_errors else ():
        print(f"  altered {checksum(line)}: {line[:130]!r} -> {altered[line][:130]!r}")
    print(f"{part}: of {len(lines):,} lines that mention a token or a password")
    for label, found in (("altered", altered), ("altered, with no example secret", wrong), ("strictly", doubted)):
        print(f"  {label}: {len(found)}, or {1000 * len(found) / len(lines):.2f} in 1,000")


def checksum(line: str) -> str:
    return f"{zlib.crc32(line.encode()):08x}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=list(PACKAGES), help="give `tuning` while you change the rules")
    parser.add_argument("--errors", action="store_true", help="print each miss and each altered line that has no label")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    for part in [options.part] if options.part else PACKAGES:
        report_secrets(part, options.seed, options.errors)
        report_lookalikes(part, options.seed, options.errors)
        report_lines(part, options.errors)


if __name__ == "__main__":
    main()
