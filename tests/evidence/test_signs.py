"""Which changes bear on a note, in several languages."""

from textwrap import dedent
from typing import NamedTuple

import pytest


class Case(NamedTuple):
    path: str
    code: str
    note: str
    quote: str
    edits: dict[str, str]
    shown: str = ""
    """What the first lines of the alarm must have. Empty where none is due."""


PYTHON = """\
    LIMIT = 3

    def is_due(order):
        return order.age > 30

    def charge(order, gateway):
        total = order.price * order.count
        receipt = open_receipt(order)
        if is_due(order) and gateway.failures < LIMIT:
            gateway.send(total, timeout=15)
        audit(order)
        notify(order.customer)
        return receipt
    """
SEND, DUE = "gateway.send(total, timeout=15)", "if is_due(order) and gateway.failures < LIMIT:"
TIMEOUT, FAILURES = "charge sends with a timeout of 15 seconds", "A gateway with too many failures is skipped"
BUSY = "books.record(order.id, order.shop, clock.now(), kind=SALE)"
QUERY = """\
    def bill(db, price, fee, tax):
        rows = db.run("SELECT id FROM orders WHERE open ORDER BY placed DESC")
        if not rows:
            raise LookupError("No open orders")
        return (price + fee) * tax
    """
RETRY = """\
    def upload(file):
        attempts = 4
        file.open()
        for _ in range(attempts):
            file.send_if_failed()
    """
SCRIPT = """\
    export function fetchPage(url, options) {
      var delay = options.delay || 250
      const headers = { accept: 'text/html' }
      return request(url, { headers, delay })
    }
    """
DELAY = "The delay is 250 ms unless an option sets it"
GO = """\
    package pool

    func Open(size int) *Pool {
    \tif size > 64 {
    \t\tsize = 64
    \t}
    \treturn newPool(size)
    }
    """
RUST = "fn digest(data: &[u8]) -> Vec<u8> {\n    let checksum = sha256(data);\n    checksum.to_vec()\n}\n"
RUBY = """\
    class Cart
      SCHEMES = ["http", "https"]

      def allowed?(url)
        SCHEMES.include? url.scheme
      end
    end
    """
JAVA = """\
    class Store {
      int save(Item item) {
        validate(item);
        persist(item);
        return item.id;
      }
    }
    """
YAML = "web:\n  replicas: 2\n  memory: 512\nworker:\n  replicas: 8\n  memory: 512\n"
MANIFEST = '{\n  "dependencies": {\n    "ajv": "^6.12.2",\n    "pino": "^8.0.0"\n  }\n}\n'

HARMLESS = [
    Case("elsewhere.py", PYTHON, TIMEOUT, SEND, {"notify(order.customer)": "notify(order.customer, urgent=True)"}),
    Case("logged.py", PYTHON, TIMEOUT, SEND, {"    audit(": '    log.info("sent it with a timeout")\n    audit('}),
    Case("comment.py", PYTHON, TIMEOUT, SEND, {"timeout=15)": "timeout=15)  # 30 was too long"}),
    Case(
        "layout.py",
        PYTHON,
        TIMEOUT,
        SEND,
        {"(total, timeout=15)": "(\n            total,\n            timeout=15,\n        )"},
    ),
    Case("local.py", PYTHON, TIMEOUT, SEND, {"total": "amount"}),
    Case(
        "annotated.py",
        PYTHON,
        "The price is multiplied by the count",
        "total = order.price * order.count",
        {"total =": "total: Decimal =", "(order, gateway):": "(order: Order, gateway: Gateway) -> Receipt:"},
    ),
    Case(
        "reordered.py",
        PYTHON,
        "Each charge goes to the audit, and the customer is notified",
        "audit(order)\n    notify(order.customer)",
        {"audit(order)\n    notify(order.customer)": "notify(order.customer)\n    audit(order)"},
    ),
    Case(
        "extracted.py",
        PYTHON,
        TIMEOUT,
        SEND,
        {SEND: "_submit(gateway, total)", "def charge": "def _submit(gateway, total):\n    " + SEND + "\n\ndef charge"},
    ),
    Case("constant.py", PYTHON, TIMEOUT, SEND, {"timeout=15": "timeout=WAIT", "LIMIT = 3": "LIMIT = 3\nWAIT = 15"}),
    Case("renamed.py", PYTHON, FAILURES, DUE, {"LIMIT": "MOST", "is_due": "is_late"}),
    Case("unused.py", PYTHON, TIMEOUT, SEND, {"LIMIT = 3": "LIMIT = 5"}),
    Case("typed.ts", SCRIPT, DELAY, "options.delay || 250", {"var delay =": "const delay: number =", "'": '"'}),
    Case(
        "arrow.js",
        "const ids = users.map(user => user.id * 7)\n",
        "Each user id is scaled by 7",
        "* 7",
        {"(user =>": "((user) =>"},
    ),
    Case("parameter.go", GO, "A pool is capped at 64", "if size > 64 {", {"size": "wanted"}),
    Case("binding.rs", RUST, "The digest is sha256", "sha256(data)", {"checksum": "sum"}),
    Case(
        "brackets.rb",
        RUBY,
        "SCHEMES decides which scheme passes",
        "SCHEMES.include?",
        {"? url.scheme": "?(url.scheme)"},
    ),
    Case("other.yaml", YAML, "The worker has 8 replicas", "replicas: 8", {"replicas: 2": "replicas: 3"}),
    Case("patch/package.json", MANIFEST, "Validation uses ajv 6", '"ajv": "^6.12.2"', {"6.12.2": "6.14.0"}),
]

HARMFUL = [
    Case("value.py", PYTHON, TIMEOUT, SEND, {"=15": "=45"}, "timeout=45"),
    Case("unstated.py", PYTHON, "The gateway is sent a short timeout", SEND, {"=15": "=900"}, "timeout=900"),
    Case("operator.py", PYTHON, FAILURES, DUE, {"< LIMIT": "> LIMIT"}, "> LIMIT"),
    Case("busy.py", PYTHON, FAILURES, DUE, {"< LIMIT": ">= LIMIT", "audit(order)": BUSY}, ">= LIMIT"),
    Case("amid.py", PYTHON, "The gateway is sent a short timeout", SEND, {"=15": "=9", "audit(order)": BUSY}, "=9"),
    Case("limit.py", PYTHON, FAILURES, DUE, {"LIMIT = 3": "LIMIT = 300"}, "LIMIT = 300"),
    Case("helper.py", PYTHON, FAILURES, DUE, {"> 30": "> 90"}, "> 90"),
    Case(
        "call.py",
        PYTHON,
        "charge calls `notify`",
        "notify(order.customer)",
        {"    notify(order.customer)\n": ""},
        "notify(",
    ),
    Case(
        "lazy.py",
        PYTHON,
        "The receipt is opened with no lazy loading",
        "receipt = open_receipt(order)",
        {"return receipt": "return Lazy(receipt)"},
        "Lazy(",
    ),
    Case(
        "branch.py",
        PYTHON,
        "The customer of an order is always notified",
        "notify(order.customer)",
        {"    audit(": "    if order.customer.muted:\n        return receipt\n    audit("},
        "muted",
    ),
    Case(
        "wrapped.py",
        PYTHON,
        "An order goes to `audit`",
        "audit(order)",
        {"    audit(": "    if DEBUG:\n        audit("},
        "DEBUG",
    ),
    Case("fed.py", RETRY, "A failed upload gets a few attempts", "range(attempts)", {"= 4": "= 400"}, "400"),
    Case("query.py", QUERY, "Open orders are listed, the newest on top", "ORDER BY", {"DESC": "ASC"}, "ASC"),
    Case(
        "grouped.py",
        QUERY,
        "Tax is due on the price and the fee",
        "(price + fee)",
        {"(price + fee)": "price + fee"},
        "* tax",
    ),
    Case(
        "message.py",
        QUERY,
        'An empty list raises "No open orders"',
        "No open orders",
        {"No open orders": "It is all done"},
        "all done",
    ),
    Case(
        "retyped.py",
        "def pay(amount: Decimal): ...\n",
        "The amount is a decimal",
        "amount",
        {"Decimal": "float"},
        "float",
    ),
    Case("delay.js", SCRIPT, DELAY, "options.delay || 250", {"250": "2500"}, "2500"),
    Case("cap.go", GO, "A pool's size is capped at 64", "if size > 64 {", {"64": "128"}, "128"),
    Case("hash.rs", RUST, "The checksum is a sha256", "sha256(data)", {"sha256": "md5"}, "md5"),
    Case(
        "only.rb",
        RUBY,
        "A url may only have the SCHEMES http and https",
        "SCHEMES.include?",
        {'"]': '", "ftp"]'},
        "ftp",
    ),
    Case(
        "Order.java",
        JAVA,
        "Saving will validate an item before it may persist it",
        "validate(item);\n    persist(item);",
        {"validate(item);\n    persist(item);": "persist(item);\n    validate(item);"},
        "validate",
    ),
    Case("twin.yaml", YAML, "The worker has 8 replicas", "replicas: 8", {"replicas: 8": "replicas: 2"}, "replicas: 2"),
    Case("major/package.json", MANIFEST, "Validation uses ajv 6", '"ajv": "^6.12.2"', {"6.12.2": "8.1.0"}, "8.1.0"),
    Case(
        "Dockerfile",
        "FROM python:3.11-slim\nRUN make\n",
        "The image has Python 3.11",
        "python:3.11",
        {"11": "13"},
        "3.13",
    ),
    Case(
        "more/package.json",
        MANIFEST,
        "ajv and pino are the only dependencies",
        '"ajv"',
        {'"pino"': '"zod": "^3.1.0",\n    "pino"'},
        "zod",
    ),
    Case("lint.toml", "[lint]\nstrict = true\n", "The linter is strict", "strict = true", {"true": "false"}, "false"),
]


def after_the_edits(case, repo, project):
    """The note as it was saved with a citation, and as it was saved without."""
    repo.write(case.path, case.code)
    repo.commit()
    edited = dedent(case.code)
    for old, new in case.edits.items():
        assert old in edited
        edited = edited.replace(old, new)
    for evidence, checked_by in (([{"path": case.path, "quote": case.quote}], "cited"), ([], "inferred")):
        repo.write(case.path, case.code)
        saved = project.memorize(case.note, related_files=[case.path], evidence=evidence).memory
        assert (saved.status, saved.checked_by) == ("active", checked_by)
        repo.write(case.path, edited)
        yield project.verify([saved.id]).memories[0]
        project.forget(saved.id, confirm=True)


@pytest.mark.parametrize("case", HARMLESS, ids=lambda case: case.path)
def test_a_change_that_does_not_bear_on_the_note_leaves_it_active(case, repo, project):
    for memory in after_the_edits(case, repo, project):
        assert memory.status == "active", (memory.checked_by, memory.evidence)


@pytest.mark.parametrize("case", HARMFUL, ids=lambda case: case.path)
def test_a_change_that_bears_on_the_note_is_shown_until_it_is_confirmed(case, repo, project):
    for memory in after_the_edits(case, repo, project):
        assert memory.status == "changed", (memory.checked_by, memory.evidence)
        assert case.shown in memory.evidence[0].diff
        project.verify([memory.id], confirm=True)
        assert project.verify([memory.id]).memories[0].status == "active"
        repo.write(case.path, case.code)
        assert project.verify([memory.id]).memories[0].status == "active"
