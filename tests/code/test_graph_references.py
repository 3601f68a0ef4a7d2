"""Uses that are no calls."""

from graph_support import edges, write_all


def users(project, node, depth=1):
    return {one.id for one in project.graph("impact", node_id=node, max_depth=depth).nodes}


def test_python(repo, project):
    library = """
        LIMIT = 3
        class Entry:
            KIND = 1
            @property
            def total(self): ...
            def post(self): ...
        class Fault(Exception): ...
        def settle(): ...
        @app.task
        def send(): ...
    """
    uses = """
        import lib
        from lib import LIMIT, Entry, Fault, send, settle as close
        Maybe = Optional["Entry"]
        def value(): run(close)
        def default(step=lib.settle): ...
        def annotated(one: list[Entry]): ...
        def quoted() -> "dict[str, lib.Entry | None]": ...
        def converted(one): return cast("Entry", one)
        def checked(one): return isinstance(one, (int, Entry))
        def caught():
            try: ...
            except Fault: ...
        def matched(one):
            match one:
                case Fault(close=1): ...
        def delayed(): send.delay()
        def formatted(): return f"{LIMIT}"
        def members(one: Entry): return one.total, one.post, one.KIND
        class Child(Entry):
            def __init__(self): self.limit = LIMIT
            def field(self): return self.limit
        class Holder:
            def __init__(self, lib=lib.LIMIT): self.lib = lib
        def none(close, a: Literal["Entry"], b: Annotated[int, "Entry"], c: "Literal['Fault']"):
            send = other(LIMIT=close, key="Entry").Fault
            return send, [Entry for Entry in a]
    """
    write_all(repo, {"lib.py": library, "use.py": uses})
    assert {edge.replace("use.py::", "").replace("lib.py::", "") for edge in edges(project, "references")} == {
        *(f"{one} -> Entry" for one in ("Maybe", "annotated", "quoted", "converted", "checked", "members")),
        "value -> settle",
        "default -> settle",
        "caught -> Fault",
        "matched -> Fault",
        "delayed -> send",
        "formatted -> LIMIT",
        "members -> Entry::total",
        "members -> Entry::post",
        "members -> Entry::KIND",
        "Child::__init__ -> LIMIT",
        "Holder::__init__ -> LIMIT",
    }


def test_a_field_that_is_set_from_a_property_overrides_nothing(repo, project):
    code = """
        class Reply:
            @property
            def content(self): ...
        class Page(Reply):
            @property
            def rendered(self): ...
            def render(self): self.content = self.rendered
    """
    repo.write("reply.py", code)
    assert edges(project, "extends") == {"reply.py::Page -> reply.py::Reply"}


def test_a_dependency_reaches_the_handlers_and_routes_that_it_guards(repo, project):
    main = """
        from fastapi import Depends, FastAPI
        import deps, holds, loans
        def create():
            guards = [Depends(deps.everywhere)]
            app = FastAPI(dependencies=guards)
            for router in (holds.router,):
                app.include_router(router, dependencies=[Depends(deps.mounted)])
            app.include_router(router=loans.router)
            return app
    """
    files = {
        "deps.py": """
            def reader(): ...
            def own(): ...
            def mounted(): ...
            def everywhere(): ...
            def single(): ...
            class Role:
                def __call__(self): ...
            admin = Role()
            class Pager:
                def __init__(self): ...
            Reader = Annotated[dict, Depends(reader)]
        """,
        "holds.py": """
            from fastapi import APIRouter, Depends
            from deps import admin, own, reader
            router: APIRouter = APIRouter(dependencies=[Depends(own), Depends(admin)])
            inner = APIRouter()
            router.include_router(inner)
            @inner.get("/holds")
            def holds(who=Depends(reader)): ...
        """,
        "loans.py": """
            from fastapi import APIRouter, Security
            from deps import Pager, Reader, single
            class Router(APIRouter): ...
            router = Router()
            @router.get("/loans")
            def loans(who: Reader, page: Annotated[Pager, Depends()]): ...
            def renew(): ...
            router.add_api_route("/renew", renew, dependencies=[Security(single, scopes=["a"])])
        """,
        "main.py": main,
    }
    write_all(repo, files)
    holds = {"holds.py::holds", "holds.py::GET /holds"}
    loans = {"loans.py::loans", "loans.py::GET /loans"}
    renew = {"loans.py::renew", "loans.py::GET /renew"}

    def guarded(name, depth=1):
        return users(project, f"deps.py::{name}", depth) & (holds | loans | renew)

    assert guarded("reader", 2) == holds | loans
    assert guarded("Pager::__init__", 2) == loans
    assert guarded("own") == guarded("Role::__call__") == guarded("mounted") == holds
    assert guarded("single") == renew
    assert guarded("everywhere") == holds | loans | renew

    repo.write("main.py", main.replace("(holds.router,)", "(loans.router,)"))
    assert guarded("mounted") == guarded("everywhere") == loans | renew


def test_a_route_uses_the_middleware_that_it_is_registered_with(repo, project):
    urls = """
        from django.urls import path
        def staff_only(view): ...
        def report(request): ...
        def home(request): ...
        urlpatterns = [
            path("report/", staff_only(report)),
            path("home/", home),
        ]
    """
    repo.write("urls.py", urls)
    assert users(project, "staff_only") == {"urls.py::urlpatterns", "urls.py::ANY /report/"}
    assert "urls.py::ANY /home/ -> urls.py::home" not in edges(project, "references")


def test_go(repo, project):
    parcel = """
        package depot
        type Parcel struct{ Grams int }
        type Code int
        const Grams, Limit = 1, 2
        func (p Parcel) Weigh() int { return p.Grams }
    """
    uses = """
        package main
        import "example.com/depot"
        func literal() any { return []any{&depot.Parcel{}} }
        func assertion(v any) { _ = v.(*depot.Parcel) }
        func conversion() { _ = depot.Code(1) }
        func method(p depot.Parcel) { run(p.Weigh) }
        func value() { run(literal) }
        func none(value int) { literal := value; run(literal) }
        type crate struct{ items map[string][]depot.Parcel }
    """
    keys = """
        package depot
        func field() { _ = Parcel{Grams: 1} }
        func key() { _ = map[int]int{Limit: 1} }
    """
    files = {"go.mod": "module example.com/depot\n", "parcel.go": parcel, "keys.go": keys, "cmd/main.go": uses}
    write_all(repo, files)
    assert short(project) == {
        *(f"{one} -> Parcel" for one in ("literal", "assertion", "method", "crate", "field", "Weigh")),
        "conversion -> Code",
        "method -> Weigh",
        "value -> literal",
        "key -> Limit",
    }


def test_rust(repo, project):
    uses = """
        mod parcel;
        use parcel::{weigh, Parcel, Size, LIMIT};
        fn literal() { let _ = Parcel { grams: 1 }; }
        fn generic() -> Vec<parcel::Parcel> { todo!() }
        fn value(all: Vec<u8>) { all.iter().map(weigh); }
        fn pattern(n: u8) { match size(n) { Size::Small => {} } }
        fn in_macro(n: u8) { assert_eq!(n, LIMIT); }
        fn none(weigh: u8, o: Other) { println!("{}", weigh, o.literal, value = 1); }
    """
    parcel = """
        pub struct Parcel { pub grams: u8 }
        pub enum Size { Small }
        pub const LIMIT: u8 = 1;
        pub fn weigh() {}
    """
    write_all(repo, {"Cargo.toml": '[package]\nname = "depot"\n', "src/lib.rs": uses, "src/parcel.rs": parcel})
    assert short(project) == {
        "literal -> Parcel",
        "generic -> Parcel",
        "value -> weigh",
        "pattern -> Size",
        "in_macro -> LIMIT",
    }


def test_java(repo, project):
    uses = """
        package depot;
        import static depot.Parcel.LIMIT;
        class Use {
            List<Parcel> field;
            void cast(Object o) { var p = (Parcel) o; }
            void checked(Object o) { if (o instanceof Parcel p) {} }
            void literal() { run(Parcel.class); }
            void constant() { run(LIMIT); }
            void caught() { try {} catch (Fault e) {} }
            @Audited void marked() {}
            void none(int LIMIT) { run(LIMIT, field); }
        }
    """
    files = {
        "depot/Use.java": uses,
        "depot/Parcel.java": "package depot; class Parcel { static final int LIMIT = 1; }",
        "depot/Fault.java": "package depot; class Fault extends Exception {}",
        "depot/Audited.java": "package depot; @interface Audited {}",
    }
    write_all(repo, files)
    assert short(project) == {
        *(f"{one} -> Parcel" for one in ("Use", "cast", "checked", "literal")),
        "constant -> LIMIT",
        "caught -> Fault",
        "marked -> Audited",
    }


def short(project):
    """The references, with the last name of each end."""
    ends = (edge.split(" -> ") for edge in edges(project, "references"))
    return {" -> ".join(end.rpartition("::")[2].partition("(")[0] for end in pair) for pair in ends}
