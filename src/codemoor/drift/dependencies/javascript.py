"""Imports in JavaScript and TypeScript that no enclosing package.json lists."""

import posixpath
import re
from collections.abc import Iterable
from functools import cache, cached_property

from codemoor.drift.dependencies import common
from codemoor.drift.dependencies.common import Manifest, PackageImport, word_table, words
from codemoor.drift.dependencies.javascript_facts import (
    Aliases,
    ScriptFacts,
    read_package,
    read_script_imports,
    settings_aliases,
)
from codemoor.drift.records import Declaration, Use
from codemoor.drift.survey import SCRIPTS, Report, Survey
from codemoor.syntax.languages.javascript.modules import split_package
from codemoor.syntax.modules import folders_above, join

_BUILT_IN = words("""
    assert async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel dns domain events
    fs http http2 https inspector module net os path perf_hooks process punycode querystring readline repl stream
    string_decoder sys timers tls trace_events tty url util v8 vm wasi worker_threads zlib bun _http_agent _http_client
    _http_common _http_incoming _http_outgoing _http_server _stream_duplex _stream_passthrough _stream_readable
    _stream_transform _stream_wrap _stream_writable _tls_common _tls_wrap
""")

_FROM_THE_HOST = words("""
    vscode electron original-fs k6 meteor atom pnpapi phantom webpage system sketch uxp photoshop @theme @theme-original
    @theme-init @site @generated @internal @qwik-city-plan @qwik-client-manifest @qwik-router-config @vite
    @react-refresh @sapper @salesforce lwc lightning phoenix phoenix_html phoenix_live_view @odoo wasp
""")

# A declared package, and the modules that it is documented to bring. A `*` stands for any text.
_SUPPLIED_BY = word_table("""
    next=server-only,client-only,styled-jsx,@next/env
    nuxt=vue,vue-router,h3,ofetch,nitropack,nitro,ufo,defu,consola,unstorage,vite,@nuxt/kit,@nuxt/schema,@unhead/vue,@vue/*
    nuxt-edge=vue,vuex,vue-router nuxt3=vue,vue-router,h3 @nuxt/kit=@nuxt/schema,vue,h3,nuxt,vue-router,nitropack
    nitropack=h3,ofetch,unstorage nitro=h3 vitepress=vue,vite vuepress=vue,@vuepress/* @slidev/cli=vue,@slidev/*
    vue=@vue/runtime-core,@vue/runtime-dom,@vue/reactivity,@vue/shared,@vue/compiler-sfc astro=vite
    gatsby=@reach/router,@gatsbyjs/reach-router,webpack @docusaurus/*=@docusaurus/*
    expo=@expo/vector-icons,expo-modules-core,@expo/metro-config,@expo/config,@expo/config-plugins
    react-native=metro-config react-scripts=jest,@jest/globals,workbox-* jest=@jest/globals,@jest/types
    umi=react,react-dom,@@* @umijs/max=react,react-dom,umi,@@* dumi=react,react-dom,@@*
    ember-source=@ember/*,@glimmer/*,ember,rsvp,require ember-data=@ember-data/*
    ember-cli-htmlbars=htmlbars-inline-precompile
    @quasar/app*=quasar,vue,vue-router,src,app,components,layouts,pages,assets,boot,stores
    @redwoodjs/*=src,types,api,react,react-dom payload=@payload-config unocss=uno.css,@unocss/* @unocss/*=uno.css
    vite-plugin-windicss=windi.css contentlayer*=contentlayer next-contentlayer*=contentlayer
    @content-collections/*=content-collections unplugin-vue-router=vue-router
    @wordpress/scripts=@wordpress/*,react,react-dom @tarojs/*=@tarojs/* @dcloudio/*=@dcloudio/*
    wxt=webextension-polyfill @nomicfoundation/hardhat-toolbox*=chai,ethers,@nomicfoundation/*
    @strapi/strapi=vite,webpack unplugin-fonts=unfonts.css vite-plugin-pages=pages-generated,voie-pages
    vite-plugin-vue-layouts*=layouts-generated @pandacss/dev=styled-system,@styled-system/*
    fumadocs-mdx=collections
""")

_PACKAGE_NAME = re.compile(r"(?:@[a-z0-9][\w.-]*/[\w.-]+|[a-z0-9][\w.-]*)", re.ASCII)
_TEMPLATES = re.compile(r"(?:^|/)(?:_*templates?_*|templates?-[^/]*|boilerplates?|blueprints|generators|stubs)/")
# What `npm create` runs. One that needs no package itself holds imports for the projects that it writes.
_STARTER = re.compile(r"(?:@[^/]+/)?create(?:-|$)")
_ALIAS = "path alias that cannot be followed"

_OWN_FOLDERS = words("src generated")
# Packages whose names most ignore files hold for another reason.
_OUTPUT_OF_TOOLS = words("config cypress debug playwright storybook temp tmp")
_SUBMODULE = re.compile(r"^\s*path\s*=\s*(\S+)", re.MULTILINE)
_SUFFIX = re.compile(r"(?:\.d)?\.[cm]?[jt]sx?$")
_MOCK = re.compile(r"(?:^|/)__mocks__/((?:@[^/]+/)?[^/]+)")
# By the ending of a file's path: where it names a module that scripts can import.
_SCRIPT_NAMES = {
    ".prisma": re.compile(r'output\s*=\s*"[^"\n]*node_modules/([^"\n]+)'),
    "Cargo.toml": re.compile(r'^name\s*=\s*"([^"\n]+)', re.MULTILINE),
    "deno.json": re.compile(r'"name"\s*:\s*"([^"\n]+)'),
}


def check(survey: Survey, report: Report) -> None:
    packages = _NpmPackages(survey, report)
    without_manifest = set()
    for path, facts in survey.facts(read_script_imports, survey.selected & set(survey.written_in(*SCRIPTS))).items():
        optional = {split_package(used.written)[0] for used in facts.imports if used.is_guarded}
        for used in facts.imports:
            written = used.written.rpartition("!")[2].partition("?")[0]
            if not written or written.startswith((".", "/")):
                continue
            name, above = split_package(written)[0], packages.above(path)
            if name in _BUILT_IN or written.startswith(("node:", "bun:")):
                report.declared()
            elif not above:
                report.skip(common.NO_MANIFEST)
                without_manifest.add(path)
            elif any(manifest.problem for manifest in above):
                report.skip(common.UNREADABLE)
            elif packages.lists(path, written, used):
                report.declared()
            elif reason := packages.doubt(path, written):
                report.skip(reason)
            elif used.is_guarded or name in optional:
                report.skip(common.GUARDED)
            else:
                message = f"Package {name} is imported, and no manifest lists it"
                report.undeclared(name, Use(path, used.line), Declaration(above[0].path), message)
    common.warn_of_no_manifest(report, "package.json", without_manifest)


class _NpmPackages:
    """Where a script can get a package from: the manifests above it, the workspace, its host and its tools."""

    def __init__(self, survey: Survey, report: Report) -> None:
        self._survey = survey
        self._report = report
        self._manifest = cache(lambda path: read_package(survey, path) if path in survey.files else None)
        self._left_out = cache(self._read_left_out)
        self._above: dict[str, list[Manifest]] = {}

    def above(self, path: str) -> list[Manifest]:
        """Nearest first."""
        if (folder := posixpath.dirname(path)) not in self._above:
            self._above[folder] = self._manifests(path)
            for manifest in self._above[folder]:
                common.warn_of_problem(self._report, manifest)
        return self._above[folder]

    def lists(self, path: str, written: str, used: PackageImport) -> bool:
        name = split_package(written)[0]
        wanted = {name, _types_of(name)} if used.is_for_types else {name}
        if any(wanted & manifest.packages or name == manifest.name for manifest in self.above(path)):
            return True
        return name in self._workspace or self._survey.module(path, written) not in (None, (), (path,))

    def doubt(self, path: str, written: str) -> str | None:
        """Why a name that no manifest lists may be there all the same."""
        name, above = split_package(written)[0], self.above(path)
        listed = {package for manifest in above for package in manifest.packages}
        if common.is_sample(path, posixpath.dirname(above[0].path)) or self._is_template(path, above[0]):
            return common.SAMPLE
        if name.startswith(("@/", "~", "#")):
            return _ALIAS
        if not _PACKAGE_NAME.fullmatch(name) or written.partition("/")[0] in _FROM_THE_HOST:
            return common.SUPPLIED
        if any(
            _matches(modules, name) and any(_matches([by], one) for one in listed)
            for by, modules in _SUPPLIED_BY.items()
        ):
            return common.SUPPLIED
        if _types_of(name) in listed:
            return "listed as @types alone"
        if _matches(self._ambient, written) or common.is_given_by_lambda(self._survey, path, name):
            return common.SUPPLIED
        aliases = [self._aliases[folder] for folder in folders_above(path) if folder in self._aliases]
        if any(_matches(one.patterns, written) for one in aliases):
            return _ALIAS
        if self._looks_local(path, written, any(one.has_unknown for one in aliases)):
            return _ALIAS
        return common.MADE if name not in self._listed_anywhere and self._is_generated(path, written) else None

    def _manifests(self, path: str) -> list[Manifest]:
        return [found for folder in folders_above(path) if (found := self._manifest(join(folder, "package.json")))]

    def _is_template(self, path: str, nearest: Manifest) -> bool:
        """A template with a whole manifest is a project, and a folder that the project imports from is its code."""
        if not nearest.packages and _STARTER.match(nearest.name):
            return True
        inside = path.removeprefix(posixpath.dirname(nearest.path)) if nearest.name and nearest.packages else path
        return any(found[0].strip("/") not in self._imported_folders for found in _TEMPLATES.finditer(inside))

    def _looks_local(self, path: str, written: str, has_unknown_aliases: bool) -> bool:
        """Whether it spells one of the project's files, from a root that some tool may have been given."""
        if not has_unknown_aliases and ("/" not in written or written.startswith("@")):
            return False
        spelled = written.removeprefix("@")
        roots = {join(folder, inner) for folder in folders_above(path) for inner in ("", "src", "app", "lib")}
        up = "../" * path.count("/")
        found = (self._survey.module(path, f"./{up}{join(root, spelled)}") for root in roots)
        is_asset = any(join(root, spelled) in self._survey.files for root in roots) and "/" in spelled
        return is_asset or any(files and files != (path,) for files in found)

    def _is_generated(self, importer: str, written: str) -> bool:
        parts = _SUFFIX.sub("", written).split("/")
        starts = {"/".join(parts[:length]) for length in range(1, len(parts) + 1)}
        known = [_OWN_FOLDERS, self._script_names, *map(self._left_out, folders_above(importer))]
        return any(not starts.isdisjoint(names) for names in known)

    def _read_left_out(self, folder: str) -> set[str]:
        """What is not in git, under each name that an import could give it."""
        lines = self._survey.text(join(folder, ".gitignore")).splitlines()
        lines += _SUBMODULE.findall(self._survey.text(join(folder, ".gitmodules")))
        paths = [_SUFFIX.sub("", line.strip().strip("/*")).split("/") for line in lines]
        return {"/".join(parts[start:]) for parts in paths for start in range(len(parts))} - _OUTPUT_OF_TOOLS

    @cached_property
    def _script_names(self) -> set[str]:
        names: set[str] = set()
        for path in self._survey.paths:
            names.update(_SUFFIX.sub("", name) for name in _MOCK.findall(path))
            for ending in filter(path.endswith, _SCRIPT_NAMES):
                names.update(_SCRIPT_NAMES[ending].findall(self._survey.text(path)))
        return names

    @cached_property
    def _facts(self) -> dict[str, ScriptFacts]:
        return self._survey.facts(read_script_imports, self._survey.written_in(*SCRIPTS))

    @cached_property
    def _all_manifests(self) -> list[Manifest]:
        return list(filter(None, map(self._manifest, self._survey.layout.named("package.json"))))

    @cached_property
    def _workspace(self) -> set[str]:
        return {manifest.name for manifest in self._all_manifests}

    @cached_property
    def _listed_anywhere(self) -> set[str]:
        return {name for manifest in self._all_manifests for name in manifest.packages}

    @cached_property
    def _ambient(self) -> set[str]:
        return {name for facts in self._facts.values() for name in facts.ambient}

    @cached_property
    def _imported_folders(self) -> set[str]:
        outside = (facts for path, facts in self._facts.items() if not _TEMPLATES.search(path))
        return {part for facts in outside for used in facts.imports for part in used.written.split("/")[1:-1]}

    @cached_property
    def _aliases(self) -> dict[str, Aliases]:
        """By the folder of the package whose files set them."""
        in_scripts = [(path, facts.aliases) for path, facts in self._facts.items() if facts.aliases != Aliases()]
        by_folder: dict[str, Aliases] = {}
        for path, found in (*in_scripts, *settings_aliases(self._survey)):
            folder = next((posixpath.dirname(manifest.path) for manifest in self._manifests(path)), "")
            known = by_folder.get(folder, Aliases())
            by_folder[folder] = Aliases(known.patterns | found.patterns, known.has_unknown or found.has_unknown)
        return by_folder


def _types_of(name: str) -> str:
    return "@types/" + name.removeprefix("@").replace("/", "__")


def _matches(patterns: Iterable[str], written: str) -> bool:
    """A pattern that starts with its `*` fits any package, and so says nothing."""
    for pattern in patterns:
        start, star, _ = pattern.partition("*")
        if start and (written.startswith(start) if star else f"{written}/".startswith(start.rstrip("/") + "/")):
            return True
    return False
