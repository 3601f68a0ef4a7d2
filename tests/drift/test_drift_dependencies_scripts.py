import json

import pytest


def package(*names, **settings):
    return json.dumps({"name": "app", "dependencies": dict.fromkeys(names, "1"), **settings})


def drift(repo, project, files):
    for path, content in {"package.json": package(), **files}.items():
        repo.write(path, content)
    return project.drift("dependencies")


def test_every_form_of_import_gives_both_sides(repo, project):
    source = """
        import a from "lodash/fp";
        export * from "@scope/x/deep";
        const c = require("three");
        const d = await import(`four`);
        import e = require("five");
        import type { F } from "six";
        import "style-loader!seven/a.css?inline";
        // import g from "comment";
        const h = "require('string')", i = require(name);
    """
    found = drift(repo, project, {"web/package.json": package(), "web/a.ts": source})
    assert [(one.name, one.used.path, one.used.line, one.declared.path) for one in found.alerts] == [
        (name, "web/a.ts", line, "web/package.json")
        for line, name in enumerate(["lodash", "@scope/x", "three", "four", "five", "six", "seven"], 1)
    ]


QUIET = {
    "built in": ("fs/promises node:test bun:sqlite", {}),
    "virtual": ("virtual:pwa astro:content $app/stores npm:x https://esm.sh/x ~icons/a @/a #a vscode @theme/X", {}),
    "kinds": ("a b c", {"package.json": package(devDependencies={"a": "1"}, peerDependencies={"b": "1", "c": "1"})}),
    "itself": ("app/sub", {}),
    "workspace": ("@acme/ui", {"packages/ui/package.json": '{"name": "@acme/ui"}'}),
    "types": ("estree @a/b", {"package.json": package("@types/estree", "@types/a__b")}),
    "paths": ("@lib/x shared", {"tsconfig.json": '{"compilerOptions": {"paths": {"@lib/*": [], "shared": [],}}}'}),
    "baseUrl": ("utils", {"jsconfig.json": '{"compilerOptions": {"baseUrl": "src"}}', "src/utils.js": ""}),
    "unread base": ("@hooks/use", {"tsconfig.json": '{"extends": "company"}', "src/hooks/use.ts": ""}),
    "vite": ("ui/x", {"vite.config.js": "export default {resolve: {alias: {ui: dir}}}"}),
    "vite list": ("ui/x", {"vite.config.js": "export default {resolve: {alias: [{find: /^ui\\//, replacement}]}}"}),
    "webpack": ("ui", {"next.config.js": "config.resolve.alias['ui'] = dir"}),
    "jest": ("ui/x", {"jest.config.js": "module.exports = {moduleNameMapper: {'^ui/(.*)$': 'x'}}"}),
    "babel": ("ui", {".babelrc": '{"plugins": [["module-resolver", {"alias": {"ui": "./x"}}]]}'}),
    "import map": ("ui", {"index.html": '<script type="importmap">{"imports": {"ui": "/x.js"}}</script>'}),
    "ambient": ("made-up", {"types.d.ts": "declare module 'made-up';\ndeclare module '*';"}),
    "framework": ("vue server-only", {"package.json": package("nuxt", "next")}),
    "bundler of a framework": ("vite", {"package.json": package("@strapi/strapi")}),
    "own plugin": ("build-info", {"vite.config.js": "const ID = 'build-info'; use({resolveId(id) { id === ID }})"}),
    "esbuild plugin": ("icons/a", {"build.js": "build.onResolve({filter: /^icons\\//}, load)"}),
    "virtual plugin": ("info", {"webpack.js": "new VirtualModulesPlugin({'node_modules/info.js': ''})"}),
    "generated": ("api-client/users @gen/db", {".gitignore": "/src/api-client/\nsrc/@gen/db\n"}),
    "generated deeper": ("gql/hooks src/made", {".gitignore": "src/gql/hooks.ts"}),
    "prisma": ("@db/client", {"a.prisma": 'generator c {\n output = "../node_modules/@db/client"\n}'}),
    "crate": ("my-wasm", {"crate/Cargo.toml": '[package]\nname = "my-wasm"'}),
    "mock": ("native", {"__mocks__/native.js": ""}),
    "federation": ("shop/App cart", {"mf.config.js": "export default {remotes: ['shop', ['cart', 'url']]}"}),
    "asset": ("assets/logo.svg", {"src/assets/logo.svg": "<svg/>"}),
    "lambda": ("@aws-sdk/client-s3", {"serverless.yml": ""}),
    "as saved": ("a", {"package.json": '{\r\n// why\r\n"dependencies": {"a": "1",},\r\n}'.encode("utf-16")}),
}


@pytest.mark.parametrize(("names", "files"), QUIET.values(), ids=QUIET)
def test_only_the_unlisted_package_alerts(repo, project, names, files):
    source = "".join(f"import '{name}';\n" for name in [*names.split(), "unlisted"])
    found = drift(repo, project, {**files, "src/main.ts": source})
    assert ([alert.name for alert in found.alerts], found.warnings) == (["unlisted"], [])


def test_guards_and_samples_are_counted(repo, project):
    files = {
        "a.js": "try { require('a') } catch {}\nimport('b').then(f).catch(g)\ntry { require('c') } finally {}",
        "amd.js": "define(function (require) { require('d') })",
        "test/fixtures/x.js": "import 'e'",
        "dist/x.js": "import 'f'",
        "templates/x.js": "import 'g'",
        "schematics/add/files/x.js": "import 'h'",
        "lib/stripe.ts": "import 'stripe'",
    }
    found = drift(repo, project, files)
    assert [alert.name for alert in found.alerts] == ["c", "stripe"]
    assert found.skip_reasons == {
        "dependencies": {"guarded optional import": 2, "fixture, template, vendored or built file": 4}
    }


@pytest.mark.parametrize(
    ("folder", "manifest", "alerts"),
    [
        ("templates/api", package(), []),
        ("templates/api", package("cors"), ["express"]),
        ("tool", package(name="create-api"), []),
        ("tool", package(name="@acme/create"), []),
        ("tool", package("prompts", name="create-api"), ["express"]),
        ("tool", package(name="creates"), ["express"]),
    ],
)
def test_a_starter_that_lists_nothing_is_filled_in_later(repo, project, folder, manifest, alerts):
    found = drift(repo, project, {f"{folder}/package.json": manifest, f"{folder}/src/app.js": "import 'express'"})
    assert [alert.name for alert in found.alerts] == alerts


def test_a_manifest_counts_for_what_it_encloses(repo, project):
    files = {"package.json": package("top"), "a/package.json": package("mine"), "b/package.json": package()}
    found = drift(repo, project, files | dict.fromkeys(["a/x.js", "b/x.js"], "import 'top'; import 'mine'"))
    assert [(alert.name, alert.declared.path) for alert in found.alerts] == [("mine", "b/package.json")]


def test_a_missing_or_broken_manifest_is_named(repo, project):
    for path, content in {"a/package.json": "[", "a/x.js": "import 'a'", "b/x.js": "import 'b'"}.items():
        repo.write(path, content)
    found = project.drift("dependencies")
    assert found.alerts == []
    assert found.warnings == [
        "a/package.json does not parse (Expecting value), so the imports under it were not checked. "
        "Fix it and run again.",
        "The dependencies check did not run on b/x.js: no package.json is on the path.",
    ]
