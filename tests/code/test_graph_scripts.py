"""The edges of JavaScript and TypeScript."""

import pytest
from graph_support import callees, edges, write_all

STORE = """
    export class Row { save() {} }
    export class Decoy { save() {} }
    export interface Options { row?: Row }
    export type Wrapped = { inner: Row } | null
    export class Store {
      first = new Row()
      constructor(public given: Row) {}
      async load(): Promise<Row> { return this.first }
      get top(): Row { return this.first }
      static open() { return new Store(new Row()) }
    }
    export function flush() {}
"""
IMPORT = "import { Row, Store, Options, Wrapped, flush } from './store.js'\n"


@pytest.mark.parametrize(
    "function",
    [
        "use() { new Row().save() }",
        "use(store: Store) { store.first.save() }",
        "use(store?: Store) { store?.given.save() }",
        "use(store: Store | undefined) { const row = await store!.load(); row.save() }",
        "use() { Store.open().top.save() }",
        "use({ row }: Options) { row.save() }",
        "use(wrapped: Wrapped) { wrapped.inner.save() }",
        "use(rows: Row[]) { for (const row of rows) row.save() }",
        "use(rows: Array<Row>) { rows.filter(Boolean).forEach(row => row.save()) }",
        "use(rows: Map<string, Row>) { rows.get('x').save() }",
        "use<T extends Row>(row: T) { row.save() }",
        "use(each: (visit: (at: number, row: Row) => void) => void) { each((at, row) => row.save()) }",
        "use(thing: unknown) { (thing as Row).save() }",
        "use() { let row; if (Date.now()) { row = new Row() } row.save() }",
    ],
)
def test_evident_types(function, repo, project):
    write_all(repo, {"store.ts": STORE, "use.ts": f"{IMPORT}async function {function}\n"})
    assert {one for one in callees(project, "use") if "save" in one} == {"store.ts::Row::save"}


@pytest.mark.parametrize(
    "function",
    [
        "use(thing: any) { thing.save() }",
        "use(flush) { flush() }",
        "use({ flush }) { flush() }",
        "use() { const [flush] = pick(); flush() }",
        "use() { { var flush = pick() } flush() }",
        "use() { try {} catch (flush) { flush() } }",
        "use<Row>(row: Row) { row.save() }",
    ],
)
def test_a_shared_name_makes_no_edge(function, repo, project):
    write_all(repo, {"store.ts": STORE, "use.ts": f"{IMPORT}function {function}\n"})
    assert callees(project, "use") == set()


def test_classes_and_interfaces(repo, project):
    code = """
        interface Named { name(): string }
        interface Pet extends Named {}
        class Animal { constructor() {} feed() {} }
        class Cat extends Animal implements Pet {
          constructor() { super() }
          name() { return "" }
          feed() { super.feed(); [1].map(() => this.name()) }
          purr() { [1].map(function () { this.name() }) }
        }
    """
    repo.write("a.ts", code)
    assert edges(project, "extends") == {
        "a.ts::Pet -> a.ts::Named",
        "a.ts::Cat -> a.ts::Animal",
        "a.ts::Cat::feed -> a.ts::Animal::feed",
    }
    assert edges(project, "implements") == {"a.ts::Cat -> a.ts::Pet", "a.ts::Cat::name -> a.ts::Named::name"}
    assert edges(project, "calls") == {
        "a.ts::Cat::constructor -> a.ts::Animal::constructor",
        "a.ts::Cat::feed -> a.ts::Animal::feed",
        "a.ts::Cat::feed -> a.ts::Cat::name",
    }


def test_a_monorepo(repo, project):
    page = """
        import Card, { Button as Action } from '@acme/ui'
        import * as money from '@acme/core/money'
        import { near } from '@/lib'
        import { based } from 'shared/based'
        import { secret } from '#inner/secret'
        import { format } from 'elsewhere'
        export function Page() {
          near(); based(); secret(); format(); money.round()
          return <div><Card /><Action>x</Action></div>
        }
    """
    files = {
        "configs/package.json": '{"name": "@acme/configs"}',
        "configs/base.json": b'\xef\xbb\xbf{ // all apps\n"compilerOptions": {"baseUrl": "..", /* c */'
        b' "paths": {"@/*": ["apps/web/src/*"],},},}',
        "apps/web/tsconfig.json": '{"extends": ["./tsconfig.json", "@acme/configs/base.json"]}',
        "apps/web/package.json": '{"name": "web", "imports": {"#inner/*": "./src/inner/*.js"}}',
        "apps/web/src/page.tsx": page,
        "apps/web/src/lib/index.ts": "export * from './near'\nexport function format() {}\n",
        "apps/web/src/lib/near.ts": "export * from '.'\nexport const near = () => {}\n",
        "apps/web/src/inner/secret.ts": "function hidden() {}\nexport { hidden as secret }\n",
        "shared/based.ts": "export function based() {}\n",
        "packages/ui/package.json": '{"name": "@acme/ui", "exports": {".": {"import": "./dist/index.mjs"}}}',
        "packages/ui/src/index.ts": "export { default } from './Card'\nexport { Button } from './Button'\n",
        "packages/ui/src/Card.tsx": "function Card() { return <p /> }\nexport default memo(Card)\n",
        "packages/ui/src/Button.tsx": "export const Button = forwardRef((props, ref) => <button />)\n",
        "packages/core/package.json": '{"name": "@acme/core", "exports": {"./*": "./build/esm/*.js"}}',
        "packages/core/src/money.ts": "export function round() {}\n",
        "packages/broken/package.json": '{"name": ',
    }
    write_all(repo, files)
    assert callees(project, "Page") == {
        "apps/web/src/lib/near.ts::near",
        "apps/web/src/inner/secret.ts::hidden",
        "shared/based.ts::based",
        "packages/ui/src/Card.tsx::Card",
        "packages/ui/src/Button.tsx::Button",
        "packages/core/src/money.ts::round",
    }


def test_commonjs(repo, project):
    main = """
        const Queue = require('./queue')
        const { one, two: second } = require('./named')
        const listed = require('./listed')
        async function main() {
          new Queue().push(); one(); second(); listed.three(); listed.four()
          const { five } = await import('./late.mjs')
          five()
        }
    """
    files = {
        "main.js": main,
        "queue.js": "function Queue() {}\nQueue.prototype.push = function () { this.grow() }\n"
        "Queue.prototype.grow = function () {}\nmodule.exports = Queue\n",
        "named.js": "exports.one = function () {}\nmodule.exports.two = () => {}\n",
        "listed.js": "function three() {}\nmodule.exports = { three, four() {} }\n",
        "late.mjs": "export function five() {}\n",
    }
    write_all(repo, files)
    assert callees(project, "main") == {
        "queue.js::Queue",
        "queue.js::Queue::push",
        "named.js::one",
        "named.js::two",
        "listed.js::three",
        "listed.js::four",
        "late.mjs::five",
    }
    assert callees(project, "push") == {"queue.js::Queue::grow"}


def test_routes_call_their_handlers_and_own_their_inline_calls(repo, project):
    app = """
        import express from 'express'
        import * as users from './users'
        const app = express()
        app.get('/users', users.list)
        app.post('/users', (request, response) => {
          users.create()
        })
    """
    write_all(repo, {"app.js": app, "users.js": "export function list() {}\nexport function create() {}\n"})
    assert edges(project, "calls") == {
        "app.js::GET /users -> users.js::list",
        "app.js::POST /users -> users.js::create",
    }


@pytest.mark.parametrize("suffix", ["vue", "svelte"])
def test_script_blocks(suffix, repo, project):
    script = f"import {{ flush }} from './store'\nimport Row from './Row.{suffix}'\nfunction save() {{ flush() }}"
    files = {
        "store.ts": STORE,
        f"Row.{suffix}": "<p></p>\n",
        f"Page.{suffix}": f'<script lang="ts">\n{script}\n</script>\n',
    }
    write_all(repo, files)
    assert callees(project, f"Page.{suffix}::save") == {"store.ts::flush"}
    assert f"Page.{suffix} -> Row.{suffix}" in edges(project, "imports")
