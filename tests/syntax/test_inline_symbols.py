"""Tests, the actions of stores, the procedures of routers and wrapped exports are symbols."""

from graph_support import callees
from support import symbols

TESTS = r"""
function total() {}
describe('total', () => {
  function build() {}
  beforeEach(() => build());
  it('adds', () => { total(); });
  it('adds', async function () {});
  it.each([[1, 2]])('adds %i', (a) => {});
  describe.skip(`with ${tax}`, () => {
    test.concurrent.only("rounds (up)", { timeout: 5 }, async () => {});
  });
  it('fixes #12', fakeAsync(() => {}));
  it('reads a::b, isn\'t\tlost', () => {});
  it('', () => {});
  it.todo('later');
});
test.describe.serial(Cart.name, () => {
  test.beforeEach('sign in', async () => {});
  test('GET /cart', async () => { await test.step('open', async () => {}); });
});
test('404', () => {});
test(':hover with token = abc123def456ghi789', () => {});
Deno.test('one', () => {});
Deno.test({ ignore: true, name: 'two', fn() {} });
Deno.test(function three() {});
import { test as setup } from '@playwright/test';
const onLinux = isLinux ? it : it.skip;
setup('signs in', async () => { create((set) => ({ add() {} })); });
onLinux('forks', () => {});
test.each`a | b`('table $a', check);
context(job, () => {});
context[2]('job', () => {});
context(job).run('job', () => {});
pattern.test('text', () => {});
context.run('job', () => {});
"""
STORES = """
export const useCart = create<Cart>()(devtools(persist((set, get) => ({
  lines: load(),
  add: (line) => { save(); },
  async clear() {},
  search: debounce(async () => {}, 9),
  drawer: { toggle: () => set({ onClose: () => {} }) },
}), { name: 'cart', partialize: (state) => state })));
export const createUserSlice: StateCreator<User> = (set) => { return { signOut() {} }; };
export const useTabs = defineStore('tabs', { state: () => ({}), actions: { open() {}, find: debounce(() => {}) } });
const todos = createSlice({ reducers: { add: { reducer() {}, prepare() {} }, drop() {} } });
const posts = createSlice({ reducers: (create) => ({ like: create.reducer((state) => {}) }) });
export const appRouter = router({
  list: publicProcedure.input(z.string()).query(async () => save()),
  admin: router({ ban: adminProcedure.mutation(ban), logs: { tail: authed.subscription(() => {}) } }),
  users: userRouter,
});
const mutations = { [types.RESET]: (state) => {} } satisfies Mutations;
const page = render({ rows: db.query(sql, () => {}), onClick: () => {} });
function save() {}
"""
EXPORTS = """
function refund() {}
exports.pay = wrap(auth(async (req) => { refund(); }));
exports.refund = wrap(refund);
exports.db = require('./db');
module.exports.undo = wrap(refund);
"""


def listed(project, path):
    return [one.partition("::")[2] for one in symbols(project) if one.startswith(path)]


def test_tests_are_named_by_their_titles_and_each_id_can_be_passed_back(repo, project):
    repo.write("cart.test.ts", TESTS)

    assert listed(project, "cart.test.ts") == [
        "total", "total#2", "build", "total::adds#1", "total::adds#2", "total::adds %i", "total::with ${tax}",
        "total::with ${tax}::rounds (up)", "total::fixes #12", r"total::reads a::b, isn't\tlost", 'total::""',
        "total::later", "Cart.name", "Cart.name::GET /cart", '"404"', ":hover with token = [secret]", "one", "two",
        "three", "onLinux", "signs in", "forks", "table $a",
    ]  # fmt: skip
    assert callees(project, "cart.test.ts::total::adds#1") == {"cart.test.ts::total"}
    ids = symbols(project)
    for one in ids:
        assert project.graph("get-relationships", node_id=one).subjects == [one]
    project.memorize("These cover the cart.", anchors=ids)
    repo.write("cart.test.ts", "\n\n" + TESTS)
    (note,) = project.remember("cover the cart").memories
    assert [(one.symbol, one.status) for one in note.anchors] == [(one, "active") for one in ids]


def test_comments_may_stand_around_a_title(repo, project):
    source = """
    it(/* a */ 'one', () => {});
    it(
      // a
      // b
      'two', /* c */ check);
    it('three', /* a */ () => {});
    it(1, /* a */ 'no title', () => {});
    it('no test'); test({ name: 'no test' }); new test('no test', () => {});
    """
    repo.write("cart.test.js", source)

    assert listed(project, "cart.test.js") == ["one", "two", "three"]


def test_a_title_does_not_compete_with_the_name_of_what_it_tests(repo, project):
    repo.write("cart.js", "export class Cart { addLine() {} }")
    repo.write("cart.test.js", "describe('Cart.addLine', () => { it('addLine', () => {}); });")

    for name in ("addLine", "Cart.addLine"):
        assert project.graph("impact", node_id=name).subjects == ["cart.js::Cart::addLine"]


def test_actions_procedures_and_wrapped_exports_own_their_calls(repo, project):
    repo.write("stores.ts", STORES)
    repo.write("pay.js", EXPORTS)

    assert [one for one in listed(project, "stores.ts") if "::" in one] == [
        "useCart::add", "useCart::clear", "useCart::search", "useCart::drawer::toggle", "createUserSlice::signOut",
        "useTabs::open", "useTabs::find", "todos::add", "todos::drop", "posts::like", "appRouter::list",
        "appRouter::admin::ban", "appRouter::admin::logs::tail", "mutations::[types.RESET]",
    ]  # fmt: skip
    assert listed(project, "pay.js") == ["refund", "pay", "undo"]
    assert callees(project, "stores.ts::useCart::add") == {"stores.ts::save"}
    assert callees(project, "stores.ts::appRouter::list") == {"stores.ts::save"}
    assert callees(project, "pay.js::pay") == {"pay.js::refund"}
