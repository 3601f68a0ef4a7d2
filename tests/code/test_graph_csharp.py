"""The edges of C#."""

from graph_support import callees, edges, write_all


def short(project, *types):
    return {" -> ".join(end.split("::", 1)[-1] for end in edge.split(" -> ")) for edge in edges(project, *types)}


def called(project, node):
    return {callee.split("::", 1)[1] for callee in callees(project, node)}


def test_namespaces_usings_and_projects(repo, project):
    program = """
        using static Acme.Core.Keys;
        using Drive = Acme.Store.Disk;
        new Drive().Put(Fresh());
        Start();
        void Start() { Settings.Load(); Log.Write(); Hidden.Run(); }
    """
    shop = """
        namespace Acme.Shop {
            using Store;
            namespace Front { class Till { void Open() { Root.Ring(); new Disk(); global::Acme.Core.Keys.Fresh(); } } }
        }
        namespace Acme { class Root { public static void Ring() {} } }
        namespace Other { class Root { public static void Ring(int times = 1) {} } class Hidden { void Run() {} } }
    """
    files = {
        "app/App.csproj": "<Project/>",
        "app/Program.cs": program,
        "app/Usings.cs": "\ufeffglobal using Acme.Logs;\r\n",
        "app/Settings.cs": "class Settings { public static void Load() {} }",
        "tool/Tool.csproj": "<Project/>",
        "tool/Settings.cs": "class Settings { public static void Load() { Log.Write(); } }",
        "lib/Shop.cs": shop,
        "lib/Disk.cs": "namespace Acme.Store;\nclass Disk { public void Put(string key) {} }",
        "lib/Keys.cs": "namespace Acme.Core;\nstatic class Keys { public static string Fresh() => null; }",
        "lib/Log.cs": "namespace Acme.Logs;\nstatic class Log { public static void Write() {} }",
    }
    write_all(repo, files)
    assert edges(project, "calls") == {
        "app/Program.cs -> lib/Disk.cs::Disk",
        "app/Program.cs -> lib/Disk.cs::Disk::Put",
        "app/Program.cs -> lib/Keys.cs::Keys::Fresh",
        "app/Program.cs -> app/Program.cs::Start",
        "app/Program.cs::Start -> app/Settings.cs::Settings::Load",
        "app/Program.cs::Start -> lib/Log.cs::Log::Write",
        "lib/Shop.cs::Till::Open -> lib/Shop.cs::Root::Ring()",
        "lib/Shop.cs::Till::Open -> lib/Disk.cs::Disk",
        "lib/Shop.cs::Till::Open -> lib/Keys.cs::Keys::Fresh",
    }
    repo.write("tool/Usings.cs", "global using Log = Acme.Logs.Log;")
    assert called(project, "tool/Settings.cs::Settings::Load") == {"Log::Write"}
    repo.write("lib/Log.cs", "namespace Acme.Moved;\nstatic class Log { public static void Write() {} }")
    assert called(project, "app/Program.cs::Start") == {"Settings::Load"}


def test_the_types_of_variables(repo, project):
    uses = {
        "Awaited": "var found = await orders.Find(1).ConfigureAwait(false); found?.Next?.Awaited();",
        "Looped": "foreach (var one in all.Where(o => o != null)) one.Looped();",
        "Matched": "if (thing is Order { Next: not null } order) order.Matched();",
        "Put": "orders.TryFind(out var order); order.Put();",
        "Keyed": "if (byName.TryGetValue(name, out var order)) order.Keyed();",
        "Passed": "orders.Each(one => one.Passed());",
        "Listed": "all.Select(one => one.Listed());",
        "Indexed": "all[0].Indexed();",
        "Cast": "(thing as Order)!.Cast();",
        "Inferred": "Same(all.First()).Inferred();",
        "Paired": "foreach (var pair in byName) pair.Value.Paired();",
        "Queued": "Queue<int> own = new(); own.First().Queued();",
        "Joined": "var both = from a in name join thing2 in all on 1 equals 1 select thing2.Joined();",
        "Switched": "switch (name) { case null: Order all; break; default: all = null; all.Switched(); break; }",
        "Waited": "orders.Find(1).Result.Waited();",
        "Wrapped": "options.Value.Wrapped();",
    }
    methods = "\n".join(f"async void Use{name}(object thing, string name) {{ {code} }}" for name, code in uses.items())
    source = f"""
        class Order {{ public Order Next {{ get; }} {" ".join(f"public void {name}() {{}}" for name in uses)} }}
        interface IStore<T> {{ Task<T?> Find(int id); bool TryFind(out T found); void Each(Action<T> visit); }}
        class Queue<T> {{ public Order First() => null; }}
        interface IOrders : IStore<Order> {{}}
        class Shop(IOrders orders, IOptions<Order> options) {{
            private List<Order> all;
            private Dictionary<string, Order> byName;
            static T Same<T>(T one) => one;
            {methods}
            void Shadowed(dynamic all, Action Same) {{ all.Put(); Same(); }}
        }}
    """
    repo.write("Shop.cs", source)
    reached = {edge for edge in short(project, "calls") if "-> Order::" in edge}
    assert reached == {f"Shop::Use{name} -> Order::{name}" for name in uses}
    assert called(project, "Shop::Shadowed") == set()


def test_overloads_and_extension_methods(repo, project):
    uses = {
        'disk.Put("a")': {"Disk::Put(string)"},
        "disk.Put(1)": {"Base::Put"},
        "disk.Put(disk)": {"Disk::Put(Base)"},
        'disk.Put("a", 1, 2)': {"Disk::Put(string,int[])"},
        "disk.Put(Library.Make())": {
            "Disk::Put(string)?",
            "Disk::Put(Base)?",
            "Base::Put?",
        },
        'disk.Close("a")': {"Disk::Close"},
        "disk.Open(mode: 1)": {"Disk::Open(bool,int)"},
        'disk.Open("a")': {"Tools::Open"},
        "disk.Seal().Seal()": {"Tools::Seal(T)"},
        '"a".Seal()': {"Tools::Seal(string)"},
        "Library.Make().Wipe()": {"Tools::Wipe?"},
        "disk.Unimported()": set(),
    }
    source = """
        using Helpers;
        class Base { public void Put(int key) {} public void Close(string why) {} }
        class Disk : Base {
            public void Put(string key) {}
            public void Put(Base other) {}
            public void Put(string key, params int[] more) {}
            public void Close(object why) {}
            public void Open(bool force) {}
            public void Open(bool force = false, int mode = 0) {}
        }
        namespace Helpers { static class Tools {
            public static void Open(this Base disk, string name) {}
            public static T Seal<T>(this T disk) where T : Base => disk;
            public static void Seal(this string name) {}
            public static void Wipe(this Disk disk) {}
        } }
        namespace Far { static class More { public static void Unimported(this Disk disk) {} } }
    """
    methods = " ".join(f"void Use{number}(Disk disk) {{ {code}; }}" for number, code in enumerate(uses))
    repo.write("Disk.cs", f"{source} class Shop {{ {methods} }}")
    assert {code: called(project, f"Shop::Use{number}") for number, code in enumerate(uses)} == uses


def test_constructors_and_references(repo, project):
    source = """
        record Line(Price Price);
        class Price { public int Cents { get; set; } public const int Most = 9; public void Round() {} }
        class AuditedAttribute : Attribute { public int Level { get; set; } }
        enum Color { Red }
        class Base { protected Base(int size) {} protected Base(string name) {} }
        class Cart : Base {
            Color Color { get; }
            Cart() : this(1) {}
            Cart(int size) : base(size) {}
            Price Fresh() => new() { Cents = Price.Most };
            void Fill() { List<Line> lines = [new(null)]; lines[0].Price.Round(); }
            [Audited(Level = 1)] void Pass() { Run(Fill); var other = new { Fresh = 1 }; Run(Fresh: 2); }
            object Paint() => Color.Red;
        }
    """
    repo.write("Cart.cs", source)
    assert short(project, "calls") == {
        "Cart::Cart() -> Cart::Cart(int)",
        "Cart::Cart(int) -> Base::Base(int)",
        "Cart::Fresh -> Price",
        "Cart::Fill -> Line",
        "Cart::Fill -> Price::Round",
        "Cart::Pass -> AuditedAttribute",
    }
    assert short(project, "references") == {
        "Line -> Price",
        "Cart::Color -> Color",
        "Cart::Fresh -> Price",
        "Cart::Fresh -> Price::Cents",
        "Cart::Fresh -> Price::Most",
        "Cart::Fill -> Line",
        "Cart::Pass -> Cart::Fill",
        "Cart::Pass -> AuditedAttribute::Level",
        "Cart::Paint -> Color?",
        "Cart::Paint -> Cart::Color?",
    }


def test_an_injected_interface_reaches_its_implementation(repo, project):
    disk = """
        partial class Disk : Device, IStore<Order> {
            public void Save(Order order) { Flush(); base.Open(); }
            public void Save(Disk other) {}
            public override void Open() {}
            public new void Close() {}
            int IStore<Order>.Size => 0;
        }
    """
    files = {
        "Store.cs": "class Order {}\ninterface IStore<T> {\nvoid Clear()\n#if NET\n{}\n#else\n;\n#endif\n"
        "void Save(T item); int Size { get; } }",
        "Device.cs": "class Device { public virtual void Open() {} public void Close() {} }",
        "Disk.cs": disk,
        "Disk.Cache.cs": "partial class Disk { void Flush() { this.Close(); } }",
        "Shop.cs": "class Shop { IStore<Order> _store; Shop(IStore<Order> store) { _store = store; }\n"
        "void Sell(Order order) => _store.Save(order); }",
    }
    write_all(repo, files)
    assert short(project, "extends", "implements") == {
        "Disk -> Device",
        "Disk -> IStore",
        "Disk::Save(Order) -> IStore::Save",
        "Disk::Size -> IStore::Size",
        "Disk::Open -> Device::Open",
    }
    assert called(project, "Disk::Save(Order)") == {"Disk::Flush", "Device::Open"}
    assert called(project, "Disk::Flush") == {"Disk::Close"}
    assert "Shop.cs::Shop::Sell" in [node.id for node in project.graph("impact", node_id="Disk::Flush").nodes]


def test_cycles_long_chains_and_broken_code(repo, project):
    chain = "\n".join(f"var a{step + 1} = Twice(a{step});" for step in range(300))
    calls = ".Twice(1)\n" * 300
    source = f"""
        using A = A.B; using static C;
        class C : D<C> {{}} class D<T> : D<D<T>>, C where T : T {{ void Loop(T one) {{ one.Loop(one); Loop(one); }} }}
        class Pair<X, Y> {{
            Pair<T, T> Twice<T>(T one) => null;
            void Last() {{ a300.Last(); }}
            void Long(int a0) {{ Run(() => a300.Last()); {chain} this{calls}; }}
        }}
    """
    repo.write("Nameless.cs", "class N : C { int ; }")
    write_all(
        repo, {"Odd.cs": source, "Broken.cs": "using ; namespace { class : { void F( { new (; x?.; [ } foreach ("}
    )
    assert "Pair::Twice" in called(project, "Pair::Long")
