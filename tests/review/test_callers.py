"""Callers that a change left behind, and those that only look so."""


def left(project):
    return [(one.symbol, f"{one.path}:{one.line}") for one in project.review().left_behind]


def edit(repo, project, path, old, new):
    """What that one edit leaves behind. It is undone afterwards."""
    before = repo.read(path)
    repo.replace(path, old, new)
    found = [place for _, place in left(project)]
    repo.write(path, before)
    return found


def python_project(repo):
    repo.write("app/__init__.py", "")
    repo.write(
        "app/mail.py",
        """
        def send(to, body):
            return [to.strip().lower(), body.encode("utf-8"), len(body)]

        def dumps(value):
            return str(value)

        class Box:
            def __init__(self, name):
                self.name = name

            def put(self, letter):
                return letter

        class Names(dict):
            def get(self, key):
                return key
        """,
    )
    repo.write(
        "app/jobs.py",
        """
        from app import mail
        from app.mail import Box, Names, dumps, send as post

        def nightly(rest):
            post("a", "b")
            post("c", body="d")
            mail.send(*rest)
            box = Box("in")
            box.put(1)
            Box.put(box, 2)
            return dumps(Names().get(1))
        """,
    )
    repo.commit()


def test_python_signatures(repo, project):
    python_project(repo)

    def resigned(old, new):
        return [int(place.partition(":")[2]) for place in edit(repo, project, "app/mail.py", old, new)]

    for compatible in ("to, body, cc=None", "to: str, body: str = ''", "to, body, *more", "address, body, **more"):
        assert resigned("send(to, body)", f"send({compatible})") == []
    assert resigned("send(to, body)", "send(to, body, sender)") == [5, 6]
    assert resigned("send(to, body)", "send(to, text)") == [6]
    assert resigned("send(to, body)", "send(to, *, body)") == [5]
    assert resigned("send(to, body)", "send(to, body, /)") == [6]
    assert resigned("def send(to, body)", "@with_session\ndef send(session, to, body)") == []
    assert resigned("(self, name)", "(self, name, size)") == [8]
    assert resigned("(self, letter)", "(self, letter, urgent=False)") == []
    assert resigned("(self, letter)", "(self, letter, stamp, urgent)") == [9, 10]

    repo.replace("app/mail.py", "send(to, body)", "send(to, body, sender)")
    repo.replace("app/jobs.py", '"a", "b"', '"a", "b", "me"')
    assert left(project) == [("app/mail.py::send", "app/jobs.py:6")]
    assert "app/mail.py::send is now `def send(to, body, sender)`\n  app/jobs.py:6 in nightly" in repo.text("review")
    repo.replace("app/jobs.py", '    post("c"', '    with pytest.raises(TypeError):\n        post("c"')
    assert left(project) == []


def test_python_removals(repo, project):
    python_project(repo)

    def after(old, new):
        return [int(place.partition(":")[2]) for place in edit(repo, project, "app/mail.py", old, new)]

    dumps = "def dumps(value):\n    return str(value)\n"
    assert after("def send", "def deliver") == [2, 5, 6, 7]
    assert after("def put", "def add") == [9, 10]
    assert after(dumps, "") == [2, 11]
    for still_there in ("from json import dumps", "from json import *", "dumps = str", "def __getattr__(name): ..."):
        assert after(dumps, f"{still_there}\n") == []
    assert after("def get(self, key):\n        return key", "pass") == []

    repo.write("app/text.py", dumps)
    assert after(dumps, "from app.text import dumps\n") == []
    repo.replace("app/mail.py", dumps, "")
    assert project.review().left_behind[0].reason == "is now app/text.py::dumps"
    repo.replace("app/jobs.py", "dumps, send as post", "send as post\nfrom json import dumps")
    assert left(project) == []

    repo.commit()
    (repo.root / "app/mail.py").unlink()
    assert {("app/mail.py", "app/jobs.py:1"), ("app/mail.py::send", "app/jobs.py:8")} < set(left(project))


def test_a_use_in_the_same_file_and_a_mixin(repo, project):
    repo.write(
        "jobs.py",
        """
        LIMIT = 3

        class Job:
            def step(self):
                raise NotImplementedError

            def run(self):
                return self.step() + LIMIT

        class Nightly(Job):
            def step(self):
                return 1
        """,
    )
    repo.commit()
    assert edit(repo, project, "jobs.py", "LIMIT = 3", "") == ["jobs.py:8"]
    assert edit(repo, project, "jobs.py", "def step(self):\n        raise NotImplementedError", "") == []


def test_typescript_and_javascript(repo, project):
    repo.write("mail.ts", "export function send(to: string) {\n  return to.trim();\n}\nexport type Id = string;\n")
    repo.write("page.ts", "export default function page(id: number) {\n  return id;\n}\n")
    repo.write("index.ts", "export * from './mail';\n")
    repo.write(
        "jobs.ts",
        """
        import { send, type Id } from './index';
        import show from './page';
        export function nightly(id: Id) {
          send(id);
          show(1);
        }
        """,
    )
    repo.write("old.js", "function pad(text) { return text; }\nmodule.exports = { pad };\n")
    repo.write("user.js", "const { pad } = require('./old');\npad('a');\n")
    repo.commit()
    for compatible in ("cc?: string", "cc = ''", "...cc: string[]"):
        assert edit(repo, project, "mail.ts", "to: string", f"to: string, {compatible}") == []
    assert edit(repo, project, "mail.ts", "to: string", "to: string, cc: string") == ["jobs.ts:4"]
    assert edit(repo, project, "mail.ts", "to: string", "") == ["jobs.ts:4"]
    assert edit(repo, project, "mail.ts", "function send", "function post") == ["jobs.ts:1", "jobs.ts:4"]
    assert edit(repo, project, "mail.ts", "export type Id = string;", "") == ["jobs.ts:1", "jobs.ts:3"]
    assert edit(repo, project, "page.ts", "function page", "function view") == []
    assert edit(repo, project, "page.ts", "id: number", "id: number, tab: string") == ["jobs.ts:5"]
    assert edit(repo, project, "old.js", "pad(text)", "pad(text, width)") == []
    assert edit(repo, project, "old.js", "pad", "fill") == ["user.js:1", "user.js:2"]


def test_go_rust_and_java(repo, project):
    repo.write("go.mod", "module example.com/shop\n")
    repo.write("sum.go", "package shop\n\nfunc Sum(a, b int) int { return a + b }\n")
    repo.write("use.go", "package shop\n\nfunc Use() int {\n\treturn Sum(1, 2)\n}\n")
    repo.write("Cargo.toml", '[package]\nname = "shop"\n')
    repo.write("src/cart.rs", "pub struct Cart;\nimpl Cart {\n    pub fn add(&self, n: u8) {}\n}\n")
    repo.write("src/lib.rs", "mod cart;\nuse cart::Cart;\nfn run(c: Cart) {\n    c.add(1);\n    Cart::add(&c, 2);\n}\n")
    repo.write("Till.java", "class Till {\n  Till(int a) {}\n  void pay(int a) {}\n  void pay() {}\n}\n")
    repo.write(
        "Shop.java", "class Shop {\n  void run() {\n    Till t = new Till(1);\n    t.pay(1);\n    t.pay();\n  }\n}\n"
    )
    repo.commit()
    assert edit(repo, project, "sum.go", "a, b int", "a, b int, more ...int") == []
    assert edit(repo, project, "sum.go", "a, b int", "a, b, c int") == ["use.go:4"]
    assert edit(repo, project, "sum.go", "Sum", "Add") == ["use.go:4"]
    assert edit(repo, project, "src/cart.rs", "n: u8", "count: u16") == []
    assert edit(repo, project, "src/cart.rs", "n: u8", "n: u8, a: u8, b: u8") == ["src/lib.rs:4", "src/lib.rs:5"]
    assert edit(repo, project, "src/cart.rs", "fn add", "fn put") == ["src/lib.rs:4", "src/lib.rs:5"]
    assert edit(repo, project, "Till.java", "pay(int a)", "pay(long a, int... more)") == []
    assert edit(repo, project, "Till.java", "pay(int a)", "pay(int a, int b)") == ["Shop.java:4"]
    assert edit(repo, project, "Till.java", "  void pay() {}\n", "") == ["Shop.java:5"]
    assert edit(repo, project, "Till.java", "Till(int a)", "Till(int a, int b)") == ["Shop.java:3"]


def test_what_a_library_may_supply_is_only_mentioned(repo, project):
    repo.write("local.py", "DEBUG = True\n")
    repo.write(
        "users.py",
        """
        from abc import ABC
        from orm import Model

        try:
            from local import DEBUG
        except ImportError:
            pass

        class Store(ABC):
            def flush(self): ...

        class User(Model):
            def full_name(self):
                return f"{self.first.title()} {self.last.title()}".strip()

        def run():
            Store().flush()
            return User().full_name(), DEBUG
        """,
    )
    repo.write("cart.rb", "def add_line(item)\n  item\nend\n")
    repo.write("shop.rb", "def buy\n  add_line(1)\nend\n")
    repo.commit()
    assert edit(repo, project, "local.py", "DEBUG = True", "") == []
    assert edit(repo, project, "users.py", "def flush(self): ...", "pass") == ["users.py:17"]
    assert edit(repo, project, "users.py", "def full_name", "def whole_name") == ["users.py:18"]
    repo.replace("users.py", "def full_name(self):", "if True:")
    repo.replace("cart.rb", "  item", "  [item]")
    review = project.review()
    assert not review.left_behind
    assert "full_name at users.py:18" in review.warnings[0]
    assert "shop.rb::buy" in [node.id for node in review.affected]


def test_a_csharp_call_is_left_behind_when_no_method_takes_its_arguments(repo, project):
    repo.write(
        "Till.cs",
        """
        namespace Shop;
        class Drawer { }
        class Till : Drawer {
            public void Add(int cents) { Log(); }
            public void Add(string code, int count) { }
            private void Log() { }
            public static void Reset() { }
        }
        static class Extras {
            public static void Print(this Till till) { }
        }
        class Tape : System.IO.StringWriter {
            public void Flush() { }
        }
        partial class Screen {
            public void Draw() { }
        }
        """,
    )
    repo.write(
        "Sale.cs",
        """
        namespace Shop;
        class Sale {
            void Run(Till till, Tape tape, Screen screen) {
                till.Add(1);
                till.Add("a", 2);
                till.Print();
                Till.Reset();
                tape.Flush();
                screen.Draw();
            }
        }
        """,
    )
    repo.commit()

    def after(old, new):
        return edit(repo, project, "Till.cs", old, new)

    assert after("int cents", "int cents, int tax, int tip") == ["Sale.cs:4"]
    assert after("public void Add(int cents) { Log(); }", "") == ["Sale.cs:4"]
    assert after("this Till till", "this Till till, int copies") == ["Sale.cs:6"]
    assert after("Reset()", "Restart()") == ["Sale.cs:7"]
    assert after("void Log()", "void Log(int level)") == ["Till.cs:4"]
    assert after("int cents", "long cents, int tax = 0") == []
    assert after("int cents", "params int[] cents") == []
    assert after("this Till till", "this Drawer drawer, int copies = 1") == []
    assert after("void Print(this Till till)", "void Print<T>(this T till)") == []
    assert after("void Log() { }", "System.Action Log { get; }") == []
    assert after("void Log() { }", "System.Action Log;") == []
    assert after("void Reset() { }", "System.Action Reset = () => { };") == []
    assert after("public void Flush() { }", "") == []
    assert after("public void Draw() { }", "") == []
