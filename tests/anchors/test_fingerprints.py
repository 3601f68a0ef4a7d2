"""Layout and comments change nothing; anything else does."""

import pytest
from support import note_file

from codemoor.anchors.fingerprints import fingerprints_of

SAME = [
    ("js", "const f = {'a': () => g(1)}", "const f = { a: () => g(1) };"),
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
    ("c", 'int f(int a){return g(a,"x");}', '/* Doc. */\nint\nf (int a)\n{\n  return g (a, "x"); // so\n}'),
    ("c", "#define f(a) g(a,1)", "#define f(a) \\\n  g(a, 1) // so"),
    (
        "cpp",
        "template<class T> T f(V<V<T>>& a){return a[0];}",
        "template <class T>\nT f(V<V<T> > &a) {\n  // why\n  return a[0];\n}",
    ),
    (
        "cs",
        "class C{int f(){return 1;}}",
        "class C\n{\n  /// <summary>Doc.</summary>\n  int f()\n  {\n    return 1; // so\n  }\n}",
    ),
    ("css", "#f{color:#FFF;content:'a'}", '#f {\n  /* why */\n  color: #fff;\n  content: "a";\n}'),
    ("ex", "def f(a) do\n g a,1\nend", '@doc "Doc."\ndef f(a) do\n  # why\n  g(a, 1)\nend'),
    ("hs", "f a = do\n g a\n h", "-- | Doc.\nf a =\n  do\n    g a -- so\n    {- why -}\n    h"),
    ("html", "<p id='f'>Hi there</p>", '<p\n  id="f">\n  <!-- why -->\n  Hi\n  there\n</p>'),
    ("kt", "fun f(a:Int){g(a);h()}", "/** Doc. */\nfun f(\n  a: Int,\n) {\n  g(a) // so\n  h()\n}"),
    ("lua", "function f(a) g('x');h() end", '-- Doc.\nfunction f(a)\n  g("x") --[[ so ]]\n  h()\nend'),
    (
        "php",
        "<?php function f($a){return ['x'];}",
        '<?php\n/** Doc. */\nfunction f($a)\n{\n  # why\n  return [\n    "x",\n  ];\n}',
    ),
    ("rb", "def f(a); g('x'); end", '# Doc.\ndef f(a)\n  g("x") # so\nend'),
    ("rb", "def f\n g(<<~E)\n  a\n E\nend", "def f\n  g(<<~E)\n   a\n  E\nend"),
    ("scala", "def f(a:Int)=g(a)", "/** Doc. */\ndef f(a: Int) =\n  // why\n  g(a)"),
    ("sh", "f() { if a; then b -c; fi; }", "# Doc.\nf() {\n  if a\n  then\n    b \\\n      -c # so\n  fi\n}"),
    ("sql", "create table f(a int not null);", "-- Doc.\nCREATE TABLE f (\n  a INT NOT NULL /* so */\n);"),
    (
        "svelte",
        "<script>function f(){g()}</script>",
        "<p>Hi</p>\n<script>\n  function f() {\n    g(); // so\n  }\n</script>",
    ),
    ("swift", "func f(a:Int){g(a);h()}", "/// Doc.\nfunc f(a: Int) {\n  g(a) /* so */\n  h()\n}"),
    ("vue", "<script>function f(){g()}</script>", '<script lang="ts">\nfunction f() {\n  g(); // so\n}\n</script>'),
    ("zig", "fn f(a:u8)void{g(a);}", "/// Doc.\nfn f(\n  a: u8,\n) void {\n  g(a); // so\n}"),
    ("rb", "def f l, tag\n l.include? tag\nend", "def f(l, tag)\n l.include?(tag)\nend"),
    ("rb", "def f()\n g(:a => 1_000) { |x| h() }\nend", "def f\n g a: 1000 do |x|\n h\n end\nend"),
    ("rb", "def f\n if (a) then\n return(%w[b c])\n end\nend", "def f\n return ['b', 'c'] if a\nend"),
    ("rb", "def f = g(\"a #{h('b')} c\", d: d)", 'def f = g("a #{h "b"} " \\\n \'c\', d:)'),
    ("rb", "def f\n g(a,\n b) if c\nend", "def f\n if c\n g a, b\n end\nend"),
    ("rb", "def f = g('a b c')", "def f = g('a ' \\\n \"b \" +\n 'c')"),
    ("c", 'int f() { if (a) g("a b"); return (1); }', 'int f() { if (a) { g("a "\n "b"); } return 1; }'),
    ("java", 'class C { final static int f() { g("a b"); } }', 'class C { static final int f() { g("a " + "b"); } }'),
    ("cs", 'class C { void f() { g("a " + "b c"); } }', 'class C { void f() { g("a b " + "c"); } }'),
    ("js", "function f() { for (a of b) g('a b') }", "function f() { for (a of b) { g('a ' +\n 'b'); } }"),
    ("py", "def f(): return 'a b'.upper()", "def f(): return ('a ' + 'b').upper()"),
    ("php", "<?php function f() { return array('a b', NULL); }", "<?php function f() { return ['a ' . 'b', null]; }"),
    ("lua", "function f() g 'a b' end", "function f() g('a ' .. 'b') end"),
    ("go", 'package p\nfunc f() { g("a b") }', 'package p\nfunc f() { g("a " +\n"b") }'),
    ("rs", 'fn f() { g("a b") }', 'fn f() { g("a \\\n    b") }'),
    ("kt", 'fun f() = g("a b")', 'fun f() = g("a " +\n "b")'),
    ("scala", 'def f = g("a b")', 'def f = g("a " +\n "b")'),
    ("swift", 'func f() { g("a b") }', 'func f() { g("a "\n + "b") }'),
    ("ex", 'def f, do: g("a b")', 'def f, do: g("a " <>\n "b")'),
    ("hs", 'f = g ["a b"]', 'f = g ["a " ++ "b"]'),
    ("zig", 'fn f() void { g("a b"); }', 'fn f() void { g("a " ++ "b"); }'),
    ("py", "class C:\n  def f(): ...", "class C:\n  def f(): ...\n  @f.setter\n  def f(a): ..."),
    ("rb", "class C\n def f; end\nend", "class C\n def f; end\n def self.f; end\nend"),
    ("js", "a(() => { function f() {} })", "a(() => { function f() {} }); b(() => { function f(c) {} })"),
    ("java", "class C { void f() {} }", "class C { void f() {} void f(int a) {} }"),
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
    ("c", "int f() { return *(p + 1); }", "int f() { return *p + 1; }"),
    ("c", "int f() { g('a'); }", 'int f() { g("a"); }'),
    ("c", '#define f(a) g("// a")', '#define f(a) g("// b")'),
    ("c", "int f() {\n#ifdef A\n  g();\n#endif\n}", "int f() {\n#ifdef B\n  g();\n#endif\n}"),
    ("cpp", 'int f() { g(R"(a b)"); }', 'int f() { g(R"(a  b)"); }'),
    ("cs", 'class C { void f() { g($"{a} b"); } }', 'class C { void f() { g($"{a}  b"); } }'),
    ("css", "#f { .a .b { top: 0 } }", "#f { .a.b { top: 0 } }"),
    ("ex", "def f(0), do: 1\ndef f(a), do: 2", "def f(0), do: 1\ndef f(a), do: 3"),
    ("ex", "def f, do: ~r/a b/", "def f, do: ~r/a  b/"),
    ("hs", "f = do\n  when a $ do\n    b\n    c", "f = do\n  when a $ do\n    b\n  c"),
    ("hs", "f :: Int -> Int\nf 0 = 1\nf a = 2", "f :: Int -> Int\nf 0 = 1\nf a = 3"),
    ("html", '<a id="f" href="/a">Hi</a>', '<a id="f" href="/b">Hi</a>'),
    ("kt", 'fun f() = "$a b"', 'fun f() = "$a  b"'),
    ("lua", "function f() g([[a b]]) end", "function f() g([[a  b]]) end"),
    ("php", "<?php function f() { g('$a'); }", '<?php function f() { g("$a"); }'),
    ("php", "<?php function f() { g(<<<E\na b\nE); }", "<?php function f() { g(<<<E\na  b\nE); }"),
    ("rb", "def f = '#{a}'", 'def f = "#{a}"'),
    ("rb", "def f\n  <<~E\n    # a\n  E\nend", "def f\n  <<~E\n    # b\n  E\nend"),
    ("rb", "F = <<~E\n  a\nE", "F = <<~E\n  b\nE"),
    ("scala", "def f =\n  if a then\n    b\n    c", "def f =\n  if a then\n    b\n  c"),
    ("sh", "f() { rm $a/b; }", "f() { rm $a /b; }"),
    ("sh", "f() { a; b; }", "f() { a b; }"),
    ("sh", "f() { g '$a'; }", 'f() { g "$a"; }'),
    ("sh", "f() {\n  cat <<E\na\nE\n}", "f() {\n  cat <<E\n  a\nE\n}"),
    ("sql", "CREATE VIEW f AS SELECT 'a';", "CREATE VIEW f AS SELECT 'A';"),
    ("svelte", "<script>function f() { g(1) }</script>", "<script>function f() { g(2) }</script>"),
    ("swift", 'func f() { g("\\(a) b") }', 'func f() { g("\\(a)  b") }'),
    ("vue", "<script>function f() { g(1) }</script>", "<script>function f() { g(2) }</script>"),
    ("zig", "fn f() void { g(\n\\\\a b\n); }", "fn f() void { g(\n\\\\a  b\n); }"),
    ("rb", "def f = super", "def f = super()"),
    ("rb", "def f = g(h a, b)", "def f = g(h(a), b)"),
    ("py", "def f(): return 'a' + 'b'.upper()", "def f(): return 'ab'.upper()"),
    ("c", "int f() { if (a) { b(); c(); } }", "int f() { if (a) b(); c(); }"),
    ("c", 'int f() { g("a" "b"); }', 'int f() { g("a", "b"); }'),
    ("py", "def f(): return 1", "def f(): return 1\ndef f(): return 2"),
    ("py", "def f(): return 1", "def f(): return 1\nf = cache(f)"),
    ("py", "F = 1", "F = 1\nF = 2"),
    ("py", "F = 1\nF = 2", "F = 1\nF = 3"),
    ("js", "function f() {}", "function f() {}\nfunction f(a) {}"),
    ("rb", "class C\n def f; end\nend", "class C\n def f; end\nend\nclass C\n def f = 1\nend"),
    ("lua", "function f() end", "function f() end\nfunction f() g() end"),
    ("sh", "f() { a; }", "f() { a; }\nf() { b; }"),
]


@pytest.mark.parametrize(
    ("suffix", "before", "after", "status"),
    [*((*case, "active") for case in SAME), *((*case, "changed") for case in DIFFERENT)],
)
def test_what_counts_as_a_change(suffix, before, after, status, repo, project):
    repo.write(f"a.{suffix}", f"{before}\n")
    name = "#f" if suffix in ("css", "html") else "F" if before.startswith("F =") else "f"
    note = project.memorize("A note", anchors=name).memory
    repo.write(f"a.{suffix}", f"{after}\n")
    assert (note.status, project.show(note.id).status) == ("active", status)


@pytest.mark.parametrize(
    "after",
    [
        "def one(a):\n  g(a)\n  return a + 1\n\ndef two(a):\n  g(a)\n  return a + 1\n",
        "def two(a):\n  g(a)\n  return a + 1\n",
        "def two(a):\n  g(a)\n  return a + 2\n\ndef two(a):\n  return 0\n",
    ],
)
def test_a_function_made_like_its_twin_or_defined_again_is_changed_until_confirmed(after, repo, project):
    repo.write("a.py", "def one(a):\n  g(a)\n  return a + 1\n\ndef two(a):\n  g(a)\n  return a + 2\n")
    repo.commit("Start")
    note = project.memorize("A note", anchors="two").memory
    repo.write("a.py", after)
    assert project.show(note.id).status == "changed"
    project.verify([note.id], confirm=True)
    repo.write("a.py", f"import os\n{after}")
    assert project.show(note.id).status == "active"


FUNCTIONS = {
    "py": "def f():\n  %s\n",
    "js": "function f() { %s }",
    "ts": "function f() { %s }",
    "tsx": "function f() { %s }",
    "rs": "fn f() { %s }",
    "go": "package p\nfunc f() { %s }",
    "css": "#f { %s }",
}
RESPELLED = [
    ("py", "from m import a, b", "from m import (\n    a,\n    b,\n  )"),
    ("py", "match a:\n    case 1, 2: b\n    case 1,: b", "match a:\n    case (1, 2): b\n    case (1,): b"),
    ("py", "g(a ** -b for a in c)", "g((a ** (-b) for a in c))"),
    ("rs", "m!(|a| b, vec!(1), match a { A => b, B => c })", "m!(|a| { b }, vec![1], match a { A => { b } B => c, })"),
    ("rs", "mod b; mod a;", "mod a; mod b;"),
    ("py", r"g(br'x', '\xAB', U'\N{dash}')", r'g(rb"x", "\xab", "\N{DASH}")'),
    ("py", "g(1., .5, 1E+5, 1.J)", "g(1.0, 0.5, 1e5, 1.0j)"),
    ("py", "return 1,", "return (1,)"),
    ("py", "g(),", "(g(),)"),
    ("py", "a, b, = g()", "(a, b,) = g()"),
    ("py", "for a, in b: yield a, b", "for (a,) in b: yield (a, b)"),
    ("py", "x = self.y = None", "x = (self.y) = None"),
    ("py", "return -a ** b, d[a, b]", "return -(a**b), d[a, b,]"),
    ("py", "g('{a}' f'{b}' 'c')", 'g(f"{{a}}{b}c")'),
    ("py", "g('''\n  a\n   b\n  ''')", 'g("""\n    a\n     b\n    """)'),
    ("js", "g({'a': 1, '2': 2, '$b'() {}})", "g({a: 1, 2: 2, $b() {}})"),
    ("js", "a ? b ?? c : c", "a ? (b ?? c) : c"),
    ("js", "a & b | c << 1", "(a & b) | (c << 1)"),
    ("js", "a && (b && c), d", "(a && b && c, d)"),
    ("js", "g(.5+1.50, 5., 1E+05, /a/mg)", "g(0.5 + 1.5, 5, 1e5, /a/gm)"),
    ("ts", "let a: (A | B) = b + c as T", "let a: A | B = (b + c) as T;"),
    ("tsx", "<p>a <b/></p>", '<p>a{" "}\n{/* so */}<b/></p>'),
    ("rs", "use z::{y}; use a::{c, b::{e, d}};", "use a::{b::{d, e}, c,}; use z::y;"),
    ("rs", "#[derive(A)] #[derive(B)] struct S;", "#[derive(A, B)] struct S;"),
    ("rs", "extern fn g<T>() where T: A {}", 'extern "C" fn g<T>() where T: A, {}'),
    ("go", "g(func() (int) { return (0XA) })", "g(func() int { return 0xA })"),
    ("css", "top: .50PX", "top: 0.5px"),
]
EDITED = [
    ("py", "(a < b) == c", "a < b == c"),
    ("py", "((a + b)) * c", "a + b * c"),
    ("py", "(a ** b) ** c", "a ** b ** c"),
    ("py", "(a if b else c) if d else e", "a if b else c if d else e"),
    ("py", "d[k,]", "d[k]"),
    ("py", "a, = b", "a = b"),
    ("py", "a\n  [b]", "a[b]"),
    ("py", "g(1.0)", "g(1)"),
    ("py", r"g(r'\n')", r"g('\n')"),
    ("py", "g(f'{a: >3}')", "g(f'{a:>3}')"),
    ("py", 'g("""\n  a\n    b\n""")', 'g("""\n  a\n  b\n""")'),
    ("js", "return\n 5", "return 5"),
    ("js", "g((a, b))", "g(a, b)"),
    ("js", "g(() => ({a}))", "g(() => {a})"),
    ("js", "g({a: 'b'})", "g({a: b})"),
    ("js", "(a | b) & c", "a | b & c"),
    ("js", "g(/a b/)", "g(/a  b/)"),
    ("ts", "let a: (A | B)[]", "let a: A | B[]"),
    ("rs", "m!(|a| { b; })", "m!(|a| b)"),
    ("rs", "(&a).b", "&a.b"),
    ("rs", "(a.b)()", "a.b()"),
    ("rs", "g('a')", 'g("a")'),
    ("rs", "use a::{b::c, d};", "use a::{b::d, c};"),
    ("rs", "#[cfg(x)] use a; use b;", "use a; #[cfg(x)] use b;"),
    ("go", "g(a << (b * c))", "g(a << b * c)"),
]


def first_hash(suffix, text):
    return fingerprints_of(f"a.{suffix}", f"{text}\n").prints[0].hash


@pytest.mark.parametrize(
    ("suffix", "before", "after", "same"),
    [*((*case, True) for case in RESPELLED), *((*case, False) for case in EDITED)],
)
def test_a_spelling_is_not_an_edit(suffix, before, after, same):
    assert (first_hash(suffix, FUNCTIONS[suffix] % before) == first_hash(suffix, FUNCTIONS[suffix] % after)) == same


@pytest.mark.parametrize(
    ("suffix", "container", "one", "other", "same"),
    [
        ("py", "class C:\n%s\n%s", "  @x\n  def a(): ...", "  def b(): ...", True),
        ("py", "class C:\n%s\n%s", "  a: int", "  def b(): ...", True),
        ("ts", "class C { %s %s }", "@x a() {}", "b() {}", True),
        ("java", "class C { %s %s }", "void a(int b) {}", "void a() {}", True),
        ("rs", "trait C { %s %s }", "#[x] fn a();", "fn b() {}", True),
        ("rb", "class C\n%s\n%s\nend", "def a; end", "def b; end", True),
        ("cpp", "class C { %s %s };", "void a();", "void b() {}", True),
        ("py", "class C:\n%s\n%s", "  a: int", "  b: int", False),
        ("rs", "enum C { %s, %s }", "A", "B", False),
        ("c", "struct C { %s %s };", "int a;", "int b;", False),
        ("rb", "class C\n%s\nprivate\n%s\nend", "def a; end", "def b; end", False),
        ("cpp", "class C { %s public: %s };", "void a();", "void b();", False),
    ],
)
def test_order_counts_only_where_it_can_matter(suffix, container, one, other, same):
    assert (first_hash(suffix, container % (one, other)) == first_hash(suffix, container % (other, one))) == same


def test_algorithm_1_never_changes(payments, project):
    """Users' notes hold these values: other ones would turn every note to changed."""
    stored = note_file(project.memorize("Keep legacy_settle").memory.id).read_text()
    assert 'hash: "0e783cd83c4739ea"' in stored
    assert "sketch: BM9cCYj3EO9MEn-XGUceH2HnII7yKj_WLfizOnj3S1nqTPsuV2J_ZjLHiIRbiPJaiWoxi9se" in stored
