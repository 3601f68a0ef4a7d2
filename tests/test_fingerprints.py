"""Layout and comments change nothing; anything else does."""

import pytest
from support import note_file

SAME = [
    (
        "py",
        "def f(a,b):\n  return g('x',a+b)",
        'def f(\n    a,\n    b,\n):\n    """Doc."""\n    # why\n    return g("x", a + b)  # so',
    ),
    ("py", "def f():\n  return a and b or c", "def f():\n  return (\n    (a and b)\n    or c\n  )"),
    (
        "py",
        "def f():\n  x = 'ab'; y = f'{x!r} z'\n  return x, \\\n y",
        'def f():\n  x = ("a"\n "b")\n  y = f"{x!r} z"\n  return (x, y)',
    ),
    (
        "py",
        "def f():\n  with a as b, c: g(0XFF, 'it\\'s')",
        'def f():\n  with (\n    a as b,\n    c,\n  ):\n    g(0xff, "it\'s")',
    ),
    (
        "js",
        "const f = x => { return {a:'b'} }",
        'export const f = (x) => {\n  /* c */\n  return {\n    a: "b",\n  };\n};',
    ),
    ("js", "function f(){return new A}", "function f() {\n  return new A();\n}"),
    ("ts", "type f = {a: 1, b: 'x' | 'y'}", 'type f = {\n  a: 1;\n  b:\n    | "x"\n    | "y";\n};'),
    (
        "tsx",
        "function f(){return <p a='b'>Hi there</p>}",
        'function f() {\n  return (\n    <p a="b">\n      Hi\n      there\n    </p>\n  );\n}',
    ),
    (
        "rs",
        "fn f(){match x{A=>g(1),B=>{return}}}",
        "/// Doc.\nfn f() {\n  match x {\n    A => {\n      g(1)\n    }\n    B => {\n      return;\n    }\n  }\n}",
    ),
    ("go", "package p\nfunc f(){a:=g(1);h(a)}", "package p\n\n// f.\nfunc f() {\n\ta := g(\n\t\t1,\n\t)\n\th(a)\n}"),
    (
        "java",
        "class C{int f(){return a>>1;}}",
        "class C {\n  /** Doc. */\n  int f() {\n    return (a >> 1); // half\n  }\n}",
    ),
]
DIFFERENT = [
    ("py", "def f():\n  if a:\n    b()\n    c()", "def f():\n  if a:\n    b()\n  c()"),
    ("py", "def f():\n  return (a + b) * c", "def f():\n  return a + b * c"),
    ("py", "def f():\n  return a - (b - c)", "def f():\n  return a - b - c"),
    ("py", "def f():\n  return not (a and b)", "def f():\n  return not a and b"),
    ("py", "def f():\n  return (a or b).c", "def f():\n  return a or b.c"),
    ("py", "def f():\n  return (a,)", "def f():\n  return (a)"),
    ("py", "def f():\n  return 'a b'", "def f():\n  return 'a  b'"),
    ("py", "def f():\n  return '{a}'", "def f():\n  return f'{a}'"),
    ("py", "def f():\n  return ['a' 'b']", "def f():\n  return ['a', 'b']"),
    ("py", "def f(): ...", "@cache\ndef f(): ..."),
    ("js", "function f() { return '// a' }", "function f() { return '// b' }"),
    ("js", "function f() { return `${a} b` }", "function f() { return `${a}  b` }"),
    ("js", "function f() { return /a b/ }", "function f() { return /ab/ }"),
    ("js", "function f() { if (a); b() }", "function f() { if (a) b() }"),
    ("rs", "fn f() {}", "#[test]\nfn f() {}"),
    ("rs", "fn f() { g(1) }", "fn f() { g(1); }"),
    ("rs", 'fn f() { g(r#"a b"#) }', 'fn f() { g(r#"ab"#) }'),
    ("go", "package p\nfunc f() { g(`a`) }", "package p\nfunc f() { g(`b`) }"),
    ("java", "class C { int f() { return 1; } }", "class C { synchronized int f() { return 1; } }"),
]


@pytest.mark.parametrize(
    ("suffix", "before", "after", "status"),
    [*((*case, "active") for case in SAME), *((*case, "changed") for case in DIFFERENT)],
)
def test_what_counts_as_a_change(suffix, before, after, status, repo, project):
    repo.write(f"a.{suffix}", f"{before}\n")
    note = project.memorize("A note", anchors="f").memory
    repo.write(f"a.{suffix}", f"{after}\n")
    assert (note.status, project.show(note.id).status) == ("active", status)


def test_algorithm_1_never_changes(payments, project):
    """Users' notes hold these values: other ones would turn every note to changed."""
    stored = note_file(project.memorize("Keep legacy_settle").memory.id).read_text()
    assert 'hash: "0e783cd83c4739ea"' in stored
    assert "sketch: BM9cCYj3En-XGR1hGUceH2HnII7yKj_WOnj3S1nqTPsuV2J_ZjLHfRpGiIRbiPJaiWoxi9semtGfsQQHuwsB" in stored
