import builtins
import json

import pytest
from support import stored_bytes

from codemoor.drift.records import Declaration, Use

EXAMPLE = {".env.example": "KNOWN=1\n"}


@pytest.fixture
def drift(repo, project):
    def run(files):
        for path, content in files.items():
            repo.write(path, content)
        return project.drift("env")

    return run


def names(result):
    return " ".join(sorted(alert.name for alert in result.alerts))


READS = {
    "plain.ts": (
        "process.env.A; process.env['B']; process?.env?.C; import.meta.env.D ?? 1; (process.env as any).E!;"
        "Bun.env.F; Deno.env.get('G'); 'H' in process.env; const key = 'I'; process.env[key]; process.env.KNOWN"
    ),
    "aliased.js": (
        "import {env as e} from 'node:process'; import p from 'process'; const env = process.env;"
        "const {A, B: b, C = 1, D: d = 2} = process.env; e.E; p.env.F; env.G; const {env: {H}} = process;"
        "function f() { const {env} = require('process'); return env.I }"
    ),
    "page.svelte": (
        "<script>\nimport {A, B as b} from '$env/static/private'; import {env} from '$env/dynamic/public';\n"
        "const {C, D, E, F, G, H} = env; env.I\n</script>\n<p>process.env.TEXT</p>"
    ),
    "plain.py": (
        "import os, os as o, environ\nfrom os import environ as e, getenv\nfrom decouple import config\nKEY = 'F'\n"
        "os.environ['A']; o.environ.get('B', 1); e['C']; getenv(key='D'); 'E' not in os.environ; os.getenv(KEY)\n"
        "env = environ.Env()\nenv('G'); env.bool('H'); config('I')\n"
    ),
    "main.go": (
        'package m\nimport ("os"; o "os")\nconst k, j = "C", "D"\nfunc f() { os.Getenv("A"); o.LookupEnv(`B`);'
        'os.Getenv(k); os.Getenv(j); g(os.Getenv("E"), os.Getenv("F"), os.Getenv("G"), os.Getenv("H"), os.Getenv("I"))}'
    ),
    "main.rs": (
        'use std::env::{self, var as v};\nconst K: &str = "C";\nfn f() { env::var("A"); std::env::var_os("B"); v(K);'
        'env!("D"); option_env!("E"); dotenvy::var("F"); println!("{}", env::var("G").unwrap());'
        'concat!(env!("H"), "x"); assert!(std::env::var("I").is_ok()); }'
    ),
}


@pytest.mark.parametrize("path", READS)
def test_each_way_to_read_is_found(drift, path):
    assert names(drift(EXAMPLE | {path: READS[path]})) == "A B C D E F G H I"


def test_what_is_set_hidden_or_not_code_raises_nothing(drift):
    result = drift(
        EXAMPLE
        | {
            "a.ts": "// process.env.A\n'process.env.B'; process.env.C = 'x'; process.env.C; delete process.env.D;"
            "function f(process) { process.env.E }; vi.stubEnv('F', '1'); process.env.F; process.env[name];"
            "const {...rest} = process.env; process.env.hasOwnProperty(x); import.meta.env.MODE; process.env.CI;"
            "process.env.npm_package_name; process.env.GITHUB_SHA; process.env.G; process.env.H; process.env.I;"
            "[process.env.U, {a: process.env.V}, process.env.W = ''] = saved;"
            "process.env.GITHUB_CLIENT_ID; process.env.MODE;"
            "process.env.PORT; process.env.SKIP_ENV_VALIDATION; process.env.BASE_URL",
            "vite.config.js": "export default {define: {'process.env.G': '1'}, env: {H: '1'}}",
            "package.json": '{"scripts": {"start": "cross-env I=1 vue-cli-service"}}',
            "a.py": "import os\nos.environ['J'] = '1'\nos.environ.setdefault('K', '')\ndel os.environ['L']\n"
            "def f(os, m):\n    os.getenv('M')\n    m.setenv('N', '')\n"
            "os.environ.update(O='1')\nos.getenv('J'), os.getenv('K'), os.getenv('N'), os.getenv('O')\n"
            "os.getenv(f'{x}_P')\n",
            "a.go": 'package a\nimport "os"\nfunc f() { os.Setenv("Q", ""); os.Getenv("Q") }\n'
            'func g(os T) { os.Getenv("R") }',
            "build.rs": 'fn main() { println!("cargo:rustc-env=S=1"); env!("S"); std::env::var("TARGET"); }',
            "b.py": "import os\nos.getenv('T')\n",
            ".github/workflows/ci.yml": "env:\n  T: x\nsteps:\n  - run: python b.py\n",
        }
    )
    assert (names(result), result.skip_reasons) == ("GITHUB_CLIENT_ID MODE", {"env": {"computed name": 3}})


def test_a_workflow_sets_variables_for_a_test_runner(drift):
    workflow = "steps:\n  - run: npm run e2e\n    env:\n      SITE: x\n"
    code = {"playwright.config.ts": "process.env.SITE; process.env.OTHER", "src/app.ts": "process.env.SITE"}
    result = drift({**EXAMPLE, **code, ".github/workflows/ci.yml": workflow})
    assert (names(result), result.skip_reasons) == ("OTHER", {"env": {"set in CI or a build": 1}})


def test_a_secret_of_a_workflow_reaches_tooling_alone(drift):
    code = {"scripts/release.js": "process.env.KEY", "src/app.ts": "process.env.KEY"}
    result = drift({**EXAMPLE, **code, ".github/workflows/ci.yml": "env:\n  KEY: ${{ secrets.KEY }}\n"})
    assert [(one.used.path, one.other_uses) for one in result.alerts] == [("src/app.ts", ())]


# Each sets A and B, and only mentions C.
SETTERS = {
    "compose.yaml": "environment:\n  A: 1\n  C: ${C}\n  C:\nenvironment:\n  - B=${B:-2}\n  - C\n  - C=$C",
    "k8s/web.yaml": "env:\n  - name: A\n    value: {{ .Values.a }}\n  - name: 'B'\n  # - name: C",
    "Makefile": "export A := 1\nC = 3\nrun:\n\tB=2 node app.js\n",
    "run.sh": 'A="one two"\nexport A\nexport B=2\nC=$(ls -l)\necho "set C=1 first"\n# C=1 node',
    "Procfile": "web: A=1 B=2 node app.js ${C}",
    "run.ps1": "$env:A = 1\n$Env:B='2'\nWrite-Host $env:C",
    "wrangler.toml": "[vars]\nA = '1'\nB = 2\n# C = 3",
    "nodemon.json": '{"env": {"A": "1", "B": "2"}, "watch": ["C"]}',
    "pytest.ini": "[pytest]\nenv =\n  A=1\n  D:B=2",
    ".gitlab-ci.yml": "variables:\n  A: 1\nscript:\n  - B=2 npm test $C",
    "Dockerfile": "FROM x\nARG A\nCMD B=2 node $C",
    "start.js": "const env = {...process.env, A: '1'}; env.B = '2'; spawn('x', {env}); log({C: 1})",
    "playwright.config.ts": "export default {webServer: {command: `A=${url} B=true pnpm dev`, name: 'C=1'}}",
    "shell.js": "require('child_process').execSync('A=1 B=2 node app.js')",
    "webpack.config.js": "new EnvironmentPlugin({A: 1}); define['process.env.B'] = 2; new EnvironmentPlugin(['C'])",
    "stack.py": "import os\nFunction(environment={'A': '1'})\nos.system('B=2 node app.js')",
    "start.go": 'package a\nfunc f() { cmd.Env = append(os.Environ(), "A=1", "B="+b); log("C=1") }',
}


@pytest.mark.parametrize("path", SETTERS)
def test_what_the_project_sets_needs_no_entry(drift, path):
    assert names(drift(EXAMPLE | {path: SETTERS[path], "app.js": "const {A, B, C} = process.env"})) == "C"


def test_an_application_and_its_libraries_share_what_they_list(drift):
    def package(name, *used):
        return json.dumps({"name": name, "dependencies": dict.fromkeys(used, "workspace:*")})

    files = {
        "web/package.json": package("web", "login"),
        "web/env.ts": SCHEMAS["t3"] + "; process.env.C",
        "login/package.json": package("login", "core"),
        "login/.env.example": "C=",
        "core/package.json": package("core"),
        "core/a.ts": "process.env.A; process.env.X",
        "other/package.json": package("other"),
        "other/a.ts": "process.env.B",
        "api/pyproject.toml": "[project]\nname = 'api'\ndependencies = ['mail_lib>=1']",
        "api/.env.example": "D=",
        "mail/pyproject.toml": "[project]\nname = 'mail-lib'",
        "mail/a.py": "import os\nos.getenv('D')",
    }
    assert names(drift(EXAMPLE | files)) == "B X"


KELSEY = 'import "github.com/kelseyhightower/envconfig"\n'
GO_TAGS = {
    "env": (
        'type C struct { A string `env:"KNOWN,required"`; B int `json:"b" env:"B, default=X"`; D int `env:"-"` }',
        "B",
    ),
    "several names": ('type C struct { A string `env:"OLD,KNOWN"`; B int `arg:"--b,env:B"` }', "B"),
    "nested": (
        'type C struct { A Db `envPrefix:"APP_"`; B *Db `env:",prefix=COPY_"` }\ntype S struct { d Db }\n'
        'type Db struct { H string `env:"HOST"` }',
        "COPY_HOST",
    ),
    "inline": ('type C struct { A struct { H int `env:"HOST"`; U int `env:"U"` } `env-prefix:"APP_"` }', "APP_U"),
    "given prefix": (
        'type C struct { H int `env:"HOST"`; U int `env:"U"` }\nvar o = env.Options{Prefix: "APP_"}',
        "APP_U",
    ),
    "computed prefix": ('type C struct { H int `env:"HOST"`; U int `env:"U"` }\nvar o = env.Options{Prefix: p()}', "U"),
    "envconfig": (
        KELSEY + 'type C struct { H int `envconfig:"host"`; MaxURLSize int `split_words:"true"` }\n'
        'func f() { envconfig.Process("app", &c) }',
        "APP_MAX_URL_SIZE",
    ),
    "viper": (
        'type C struct { A int `mapstructure:"A"`; B int `mapstructure:"b"` }\nfunc f() { v.AutomaticEnv() }',
        "A",
    ),
    "no viper": ('type C struct { A int `mapstructure:"A"` }', ""),
}


@pytest.mark.parametrize(("code", "expected"), GO_TAGS.values(), ids=GO_TAGS)
def test_the_tags_of_a_go_struct_are_reads(drift, code, expected):
    assert names(drift({".env.example": "KNOWN=\nAPP_HOST=", "a.go": f"package a\n{code}\n"})) == expected


def test_a_go_struct_takes_its_prefix_from_another_package(drift):
    files = {
        "main.go": 'package main\nimport pg "x/db"\ntype Config struct { Db pg.Config `envPrefix:"DB_"` }',
        "db/db.go": 'package db\ntype Config struct {\n Url string `env:"URL"`\n Pool int `env:"POOL"`\n}',
    }
    [alert] = drift({".env.example": "DB_URL=", **files}).alerts
    assert (alert.name, alert.used) == ("DB_POOL", Use("db/db.go", 4))


LISTED = "# Notes\nexport A=1\n# B=2\nC = 'it' # z\nD=\"one\nMISSING=two\"\nE\nF: it's\n"


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        (".env.sample", "utf-8-sig"),
        ("example.env", "utf-16"),
        (".ENV.Template", "utf-8"),
        (".env.local_example", "utf-8"),
        (".dev.vars.example", "utf-8"),
    ],
)
def test_examples_are_read_as_people_save_them(drift, name, encoding):
    code = "const {A, B, C, D, E, F} = process.env\nprocess.env.MISSING"
    result = drift({name: LISTED.replace("\n", "\r\n").encode(encoding), "src/a.js": code})
    assert [(one.name, one.used, one.declared) for one in result.alerts] == [
        ("MISSING", Use("src/a.js", 2), Declaration(name))
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("A=1\n<<<<<<< HEAD\n", "line 2 is a merge marker"),
        ('A="open\nB="x"\n', "the quote on line 1 is not closed"),
        (b"\0\1\2\xff\0\0\0", "binary"),
    ],
)
def test_a_broken_example_is_named(drift, content, cause):
    result = drift({".env.example": content, "a.js": "process.env.X"})
    warning = f".env.example cannot be read ({cause}), so the env check skips what it would list."
    assert (result.alerts, result.skipped, result.warnings) == ([], {"env": 1}, [warning])


SCHEMAS = {
    "zod": "const base = z.object({A: z.string()}); base.extend({B: z.string()}).refine(f).parse(process.env)",
    "picked": "z.object({a: z.string(), B: z.string()}).safeParse({a: process.env.A, B: process.env.B})",
    "t3": "import {createEnv} from '@t3-oss/env-nextjs'; createEnv({server: {A: s}, client: {B: s}})",
    "envalid": "import {cleanEnv} from 'envalid'; cleanEnv(process.env, {A: str(), B: str()})",
}


@pytest.mark.parametrize("kind", SCHEMAS)
def test_a_schema_serves_its_package_and_no_sibling(drift, kind):
    code = "const {A, B, C} = process.env"
    result = drift({"web/package.json": "{}", "web/src/env.ts": SCHEMAS[kind], "web/lib/a.ts": code, "api/a.ts": code})
    assert [(one.name, one.used.path, one.declared) for one in result.alerts] == [
        ("C", "web/lib/a.ts", Declaration("web/src/env.ts", 1))
    ]
    assert result.warnings == [
        "The env check did not run on api/a.ts: there is no example or schema file on the path."
        " List the variables in a .env.example in that folder or one above it, and see that git does not ignore it."
    ]


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.ts", "import {more} from 'lib'; z.object({...more}).parse(process.env); process.env.X"),
        ("a.py", "import os, lib, pydantic\nclass S(lib.More, pydantic.BaseSettings):\n  a: int\nos.getenv('X')"),
        ("a.py", "import os, pydantic\nclass S(pydantic.BaseSettings):\n  if V2:\n    x: int\nos.getenv('X')"),
    ],
)
def test_an_unresolved_schema_proves_nothing(drift, path, code):
    result = drift(EXAMPLE | {path: code})
    assert (result.alerts, result.skip_reasons) == ([], {"env": {"schema with unresolved parts": 1}})


def test_pydantic_settings(drift):
    result = drift(
        {
            "base.py": "from pydantic_settings import BaseSettings\nclass Common(BaseSettings):\n"
            "  model_config = SettingsConfigDict(env_prefix='app_', env_nested_delimiter='__')\n  db: Db\n",
            "live.py": "from base import Common\nclass Live(Common):\n  port: int\n"
            "  key: str = Field(validation_alias=AliasChoices('K1', 'K2'))\n",
            "old.py": "from pydantic import BaseSettings\nclass Old(BaseSettings):\n  a: int\n"
            "  class Config:\n    env_prefix = 'OLD_'\n    case_sensitive = True\n",
            "use.py": "from os import getenv as g\n"
            "g('APP_DB__HOST'), g('APP_PORT'), g('K2'), g('OLD_a'), g('OLD_A'), g('DB')\n",
        }
    )
    assert names(result) == "DB OLD_A"


def test_a_base_is_the_one_that_was_imported(drift):
    result = drift(
        {
            "app/config.py": "from pydantic_settings import BaseSettings\nclass Llm(BaseSettings):\n  model: str\n",
            "app/shapes.py": "from pydantic import BaseModel\nclass Llm(BaseModel):\n  name: str\n",
            "app/api.py": "import os\nfrom app.shapes import Llm\nclass Reply(Llm):\n  x = os.getenv('UNLISTED')\n",
        }
    )
    assert names(result) == "UNLISTED"


def test_any_baseline_up_to_the_root_declares(drift):
    result = drift(EXAMPLE | {"web/.env.example": "A=", "web/a.js": "const {KNOWN, A, B} = process.env"})
    assert [(one.name, one.declared.path) for one in result.alerts] == [("B", "web/.env.example")]


def test_real_env_files_stay_shut_and_no_value_is_kept(drift, repo, monkeypatch):
    for name in (".env", ".env.local", "prod.env"):
        repo.write(name, "A=real-value-77")
    repo.write(".env.example", "B=example-value-77")
    repo.write("a.js", "process.env.A ?? 'fallback-value-77'")
    opened, real_open = [], builtins.open
    monkeypatch.setattr(builtins, "open", lambda file, *a, **k: opened.append(str(file)) or real_open(file, *a, **k))
    result = drift({})
    assert names(result) == "A"
    assert {path.rpartition("/")[2] for path in opened if path.startswith(str(repo.root)) and ".env" in path} == {
        ".env.example"
    }
    assert b"value-77" not in stored_bytes() + repr(result).encode()


def test_what_a_parent_hands_to_its_child_is_set(drift):
    parent = (
        "import os\na = os.environ | {'A': '1'}\nb = {**os.environ, 'B': '1'}\nc = dict(os.environ, C='1')\n"
        "c['D'] = '1'\nd = os.environ.copy()\nd.update({'E': '1'})\nother = {'F': '1'}\n"
    )
    child = "from os import getenv as g\ng('A'), g('B'), g('C'), g('D'), g('E'), g('F')\n"
    assert names(drift(EXAMPLE | {"parent.py": parent, "child.py": child})) == "F"


def test_what_an_image_or_a_launcher_sets_needs_no_entry(drift):
    files = {
        "docker/Dockerfile.slim": "FROM scratch\nENV ONE=1 \\\n    TWO=2\nENV THREE 3\nRUN make $FOUR\n",
        "Containerfile": "FROM scratch\n  env \\\n  SIX=6 \\ \n  # Why.\n\n  SEVEN=7\n",
        "start.py": "def start(launch_env):\n    launch_env['FIVE'] = '5'\n",
        "child.js": "const { ONE, TWO, THREE, FOUR, FIVE, SIX, SEVEN } = process.env;",
    }
    assert names(drift(EXAMPLE | files)) == "FOUR"


def test_deep_code_is_read(drift):
    deep = {"a.js": "(\n" * 2000 + "f(process.env.A)" + ")" * 2000 + ".b" * 2000, "a.py": "a = b\nb = a\na.getenv('B')"}
    assert names(drift(EXAMPLE | deep)) == "A"


def test_the_alert_names_the_schema_nearest_to_the_use(drift):
    result = drift({"a/env.ts": SCHEMAS["zod"], "b/env.ts": SCHEMAS["zod"], "b/c/use.ts": "process.env.X"})
    assert [one.declared.path for one in result.alerts] == ["b/env.ts"]


REBOUND = {
    "by_global": "def configure():\n    global N\n    N = 'KNOWN'\nos.environ[N]",
    "by_global_later": "def read():\n    return os.environ[N]\ndef configure():\n    global N\n    N = 'KNOWN'",
    "by_nonlocal": (
        "def outer():\n    n = 'A'\n    def inner():\n        nonlocal n\n        n = 'KNOWN'\n"
        "    inner()\n    os.environ[n]"
    ),
    "by_update": "N += '_SUFFIX'\nos.environ[N]",
    "in_chain": "M = N = load()\nos.environ[N]",
    "very_often": "N = 'B'\n" * 300 + "os.environ[N]",
    "by_loop": "for N in names:\n    pass\nos.environ[N]",
    "later_in_loop": "while more():\n    os.environ[N]\n    N = 'KNOWN'",
    "later_in_inner_loop": "for a in b:\n    N = 'A'\n    for c in d:\n        os.environ[N]\n        N = 'KNOWN'",
    "after_function": "def read():\n    return os.environ[N]\nN = 'KNOWN'",
    "by_del": "del N\nos.environ[N]",
    "by_branch": "if flag:\n    N = 'KNOWN'\nos.environ[N]",
    "by_except": "try:\n    N = load()\nexcept KeyError:\n    os.environ[N]",
    "by_walrus": "[(N := one) for one in names]\nos.environ[N]",
    "by_case": "match given:\n    case {'name': N}:\n        os.environ[N]",
    "by_import": "from local import N\nos.environ[N]",
    "by_with": "with chosen() as (N, _):\n    os.environ[N]",
    "in_class": "class C:\n    if flag:\n        N = 'B'\n    os.environ[N]",
    "attribute": "class C:\n    def read(self):\n        self.name = 'A'\n        os.environ[self.name]",
}


def test_a_python_name_that_may_hold_another_value_is_a_computed_name(drift):
    result = drift(EXAMPLE | {f"{name}.py": f"import os\nN = 'A'\n{code}\n" for name, code in REBOUND.items()})
    assert names(result) == ""
    assert result.skip_reasons["env"] == {"computed name": len(REBOUND)}


def test_a_python_name_is_read_with_the_value_that_it_holds_there(drift):
    code = (
        "from os import *\nN = 'A'\nenviron[N]\nN = 'B'\ngetenv(N)\nM = 'C'\n"
        "class Settings:\n    M = 'D'\n    value = environ[M]\n    def read(self):\n        return environ[M]\n"
        "G = 'E'\ndef outer():\n    G = 'HIDDEN'\n    def inner():\n        global G\n        return environ[G]\n"
    )
    assert names(drift(EXAMPLE | {"a.py": code})) == "A B C D E"


def test_a_name_that_a_later_star_import_may_replace(repo, project):
    repo.write(".env.example", "TAX=\n")
    repo.write(
        "app.py",
        """
        import os
        EARLY = "FEE"
        from local_settings import *
        LATE = "RATE"
        os.environ[EARLY], os.environ[LATE]
    """,
    )
    assert [alert.name for alert in project.drift("env").alerts] == ["RATE"]
