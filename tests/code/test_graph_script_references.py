"""The uses in JavaScript and TypeScript that are no calls, and the calls that go through wrappers and stores."""

from graph_support import callees, edges, write_all


def test_values_types_and_members_that_are_read(repo, project):
    repo.write(
        "cart.tsx",
        """
export const LIMIT = 3, input = 1;
export interface Line { price(): number }
export enum Kind { Gift }
export function round() {}
export function Row() {}
export class Cart { get total() { return 1; } clear() {} }
export type Lines = Array<Line> | typeof LIMIT;
""",
    )
    repo.write(
        "use.tsx",
        """
import { LIMIT, Line, Kind, round, Row, Cart, input } from './cart';
import * as shop from './cart';
export { LIMIT };
function passes(lines: Line[]) { return lines.map(round); }
function shorthand() { return { round, kind: Kind.Gift }; }
function reads(cart: shop.Cart) { return cart.total > shop.LIMIT; }
function takes({ clear }: Cart) {}
function View() { return <Row cell={round}><input /></Row>; }
function hides(round: number) { const LIMIT = 1; return round + LIMIT; }
@register({ providers: [Cart] }) class Module {}
export default passes;
""",
    )
    repo.write("old.js", "const { round } = require('./cart');\nfunction own() {}\nmodule.exports = { own, round };")

    assert edges(project, "references") == {
        "cart.tsx::Lines -> cart.tsx::Line",
        "cart.tsx::Lines -> cart.tsx::LIMIT",
        "use.tsx::passes -> cart.tsx::Line",
        "use.tsx::passes -> cart.tsx::round",
        "use.tsx::shorthand -> cart.tsx::round",
        "use.tsx::shorthand -> cart.tsx::Kind",
        "use.tsx::reads -> cart.tsx::Cart",
        "use.tsx::reads -> cart.tsx::Cart::total",
        "use.tsx::reads -> cart.tsx::LIMIT",
        "use.tsx::takes -> cart.tsx::Cart",
        "use.tsx::takes -> cart.tsx::Cart::clear",
        "use.tsx::View -> cart.tsx::round",
        "use.tsx::Module -> cart.tsx::Cart",
    }


def test_a_wrapped_export_leads_to_its_importers(repo, project):
    write_all(
        repo,
        {
            "Shelf.jsx": "function Shelf() {}\nexport default memo(connect(mapState)(Shelf));",
            "Library.jsx": "import List from './Shelf';\nexport function Library() { return <List />; }",
            "routes.js": "export const Lazy = lazy(() => import('./Shelf'));",
            "hook.js": "function handle() {}\nexport default withAuth(handle);",
            "pay.js": "exports.pay = wrap(async () => {});",
            "undo.js": "module.exports = { undo: wrap(async () => {}) };",
            "main.js": "import hook from './hook';\nconst { pay } = require('./pay'), all = require('./undo');\n"
            "function main() { hook(); pay(); all.undo(); }",
        },
    )

    assert callees(project, "Library") == {"Shelf.jsx::Shelf"}
    assert callees(project, "main") == {"hook.js::default", "pay.js::pay", "undo.js::undo"}
    assert "routes.js::Lazy -> Shelf.jsx::default" in edges(project, "references")
    assert "main.js -> pay.js::pay" in edges(project, "imports")
    assert "main.js::main" in [node.id for node in project.graph("impact", node_id="handle").nodes]


def test_the_actions_of_stores_are_called(repo, project):
    repo.write(
        "stores.ts",
        """
import { create } from 'zustand';
import { createSlice } from '@reduxjs/toolkit';
export const useCart = create<Cart>()(devtools(persist((set, get) => ({
  add: () => {}, clear() {}, undo: () => { get().clear(); }, find: debounce(() => {}),
}), { name: 'cart' })));
export const useTabs = defineStore('tabs', { actions: { open() {} } });
export const useUser = defineStore('user', () => { function signOut() {} return { signOut }; });
const todos = createSlice({ reducers: { drop(state) {} } });
export const { drop } = todos.actions;
""",
    )
    repo.write(
        "use.ts",
        """
import { useCart, useTabs, useUser, drop } from './stores';
function selects() { const add = useCart((s) => s.add); add(); useCart((s) => s.other).clear(); }
function outside() { useCart.getState().clear(); const { find } = useCart(); find(); }
function others() { useTabs().open(); useUser().signOut(); dispatch(drop()); }
""",
    )

    def actions(caller):
        return {one.partition("::")[2] for one in callees(project, caller) if one.count("::") == 2}

    assert actions("undo") == {"useCart::clear"}
    assert actions("selects") == {"useCart::add"}
    assert actions("outside") == {"useCart::clear", "useCart::find"}
    assert actions("others") == {"useTabs::open", "useUser::signOut", "todos::drop"}
