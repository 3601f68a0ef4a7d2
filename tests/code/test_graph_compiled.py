"""The edges of Rust, Go and Java."""

from graph_support import callees, edges, write_all


def test_a_cargo_workspace(repo, project):
    store = """
        pub trait Sink { fn put(&self); fn put_twice(&self) { self.put() } }
        pub struct Disk { pub log: Option<Box<Log>> }
        pub struct Log;
        pub enum Event { Wrote(Log) }
        impl Disk { pub fn open() -> Result<Self, Error> { todo!() } pub fn log(&self) {} }
        impl Log { pub fn trim(&self) {} pub fn size(&self) -> u8 { 0 } pub fn seal(&self) {} }
    """
    main = """
        use acme_core::{parse, store::{self, Disk, Event, Sink}};
        fn run<S: Sink>(sink: &S, event: Event) -> Result<(), Error> {
            let store = store::Disk::open()?;
            store.put_twice();
            if let Some(log) = &store.log { log.trim(); assert_eq!(log.size(), 0); }
            match event { Event::Wrote(log) => log.seal() }
            sink.put();
            let parse = parse();
            Ok(())
        }
        fn shadowed(parse: fn(), disk: Disk) { parse(); let disk = other(); disk.log(); }
        mod tests { use super::*; fn check(disk: Disk) { shadowed(); disk.put(); } }
    """
    files = {
        "Cargo.toml": '[workspace]\nmembers = ["core", "cli"]\n',
        "core/Cargo.toml": '[package]\nname = "acme-core"\n',
        "core/src/lib.rs": "pub mod store;\nmod parse;\npub use parse::parse;\n",
        "core/src/parse.rs": "pub fn parse() { crate::store::Disk::open(); }\n",
        "core/src/store.rs": f"mod sinks;\n{store}",
        "core/src/store/sinks.rs": "use super::{Disk, Sink};\nimpl Sink for Disk { fn put(&self) { self.log() } }\n",
        "cli/Cargo.toml": '[package]\nname = "cli"\n',
        "cli/src/main.rs": main,
    }
    write_all(repo, files)
    in_store = ("Disk::open", "Sink::put_twice", "Sink::put", "Log::trim", "Log::size", "Log::seal")
    assert callees(project, "run") == {"core/src/parse.rs::parse", *(f"core/src/store.rs::{one}" for one in in_store)}
    assert callees(project, "shadowed") == set()
    assert callees(project, "check") == {"cli/src/main.rs::shadowed", "core/src/store/sinks.rs::Disk::put"}
    assert callees(project, "core/src/parse.rs::parse") == {"core/src/store.rs::Disk::open"}
    assert callees(project, "Disk::put") == {"core/src/store.rs::Disk::log"}
    assert edges(project, "implements") == {
        "core/src/store.rs::Disk -> core/src/store.rs::Sink",
        "core/src/store/sinks.rs::Disk::put -> core/src/store.rs::Sink::put",
    }


def test_a_rust_where_clause_and_a_loop_variable(repo, project):
    code = """
        trait Sink { fn put(&self); }
        impl<T> Sink for &T where T: Sink { fn put(&self) { (**self).put() } }
        struct Log;
        impl Log { fn all(&self) -> Vec<Line> { todo!() } }
        struct Line;
        impl Line { fn all(&self) {} fn trim(&self) {} }
        fn run(one: Log) { for one in one.all() { one.trim() } }
    """
    repo.write("src/lib.rs", code)
    assert callees(project, "T::put") == {"src/lib.rs::Sink::put"}
    assert callees(project, "run") == {"src/lib.rs::Log::all", "src/lib.rs::Line::trim"}


def test_go_modules(repo, project):
    types = """
        package store
        type Sink interface { Put(key string) error }
        type base struct{}
        type Disk struct { base; Logs []*Log }
        type Log struct{}
        type Decoy struct{}
        func Open() (error, *Disk) { return nil, fresh() }
    """
    methods = """
        package store
        func fresh() *Disk { return &Disk{} }
        func (b base) Close() {}
        func (d *Disk) Put(key string) error { d.Close(); return nil }
        func (l *Log) Trim() {}
        func (d Decoy) Put(key int) error { return nil }
    """
    main = """
        package main
        import (
            "fmt"
            "example.com/lib/storage"
        )
        func run(sink store.Sink) {
            _, store := store.Open()
            store.Close()
            for _, log := range store.Logs { log.Trim() }
            sink.Put(fmt.Sprint())
        }
        func shadowed(run func()) { run() }
    """
    files = {
        "lib/go.mod": "module example.com/lib\n",
        "lib/storage/types.go": types,
        "lib/storage/methods.go": methods,
        "app/go.mod": "module example.com/app\n",
        "app/main.go": main,
    }
    write_all(repo, files)
    assert {edge.replace("lib/storage/", "") for edge in edges(project, "calls")} == {
        "app/main.go::run -> types.go::Open",
        "app/main.go::run -> methods.go::base::Close",
        "app/main.go::run -> methods.go::Log::Trim",
        "app/main.go::run -> types.go::Sink::Put",
        "types.go::Open -> methods.go::fresh",
        "methods.go::Disk::Put -> methods.go::base::Close",
    }
    assert {edge.replace("lib/storage/", "") for edge in edges(project, "extends", "implements", "imports")} == {
        "app/main.go -> types.go",
        "app/main.go -> methods.go",
        "types.go::Disk -> types.go::base",
        "types.go::Disk -> types.go::Sink?",
        "methods.go::Disk::Put -> types.go::Sink::Put?",
    }


def test_java_packages(repo, project):
    shop = """
        package com.acme.shop;
        import com.acme.store.*;
        import static com.acme.store.Keys.fresh;
        class Shop extends Base {
            private final Sink sink;
            private List<Disk> disks;
            Shop() { super(1); }
            void sell() {
                sink.put(fresh());
                var disk = new Disk();
                disk.put("a", "b");
                disks.forEach(one -> one.log().trim());
                audit();
            }
            void unknown(Object sink) { sink.put("a"); }
        }
    """
    disk = """
        package com.acme.store;
        public class Disk implements Sink {
            public void put(String key) {}
            public void put(String key, String value) { put(key); }
            public void put(int key) { put(key + ""); }
            public Log log() { return null; }
            static class Log { void trim() {} }
        }
    """
    files = {
        "shop/src/com/acme/shop/Shop.java": shop,
        "shop/src/com/acme/shop/Base.java": "package com.acme.shop;\nclass Base { Base(int n) {} void audit() {} }\n",
        "store/src/com/acme/store/Disk.java": disk,
        "store/src/com/acme/store/Sink.java": "package com.acme.store;\ninterface Sink { void put(String key); }\n",
        "store/src/com/acme/store/Keys.java": "package com.acme.store;\nclass Keys { static String fresh() {} }\n",
    }
    write_all(repo, files)

    def short(*types):
        return {" -> ".join(end.partition("::")[2] for end in edge.split(" -> ")) for edge in edges(project, *types)}

    assert short("calls") == {
        "Shop::Shop -> Base::Base",
        "Shop::sell -> Sink::put",
        "Shop::sell -> Keys::fresh",
        "Shop::sell -> Disk",
        "Shop::sell -> Disk::put(String,String)",
        "Shop::sell -> Disk::log",
        "Shop::sell -> Disk::Log::trim",
        "Shop::sell -> Base::audit",
        "Disk::put(String,String) -> Disk::put(String)",
        "Disk::put(int) -> Disk::put(String)",
    }
    assert short("extends", "implements") == {"Shop -> Base", "Disk -> Sink", "Disk::put(String) -> Sink::put"}
