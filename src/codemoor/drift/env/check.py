"""Environment variables that the code reads and no example or schema lists."""

from codemoor.code.index import some_of
from codemoor.drift.env.declarations import Baselines, Placed
from codemoor.drift.env.go import Structs, go_facts
from codemoor.drift.env.javascript import script_facts
from codemoor.drift.env.launchers import Launchers
from codemoor.drift.env.python import python_facts
from codemoor.drift.env.records import EnvFacts, EnvRead
from codemoor.drift.env.rust import rust_facts
from codemoor.drift.records import Declaration, Use
from codemoor.drift.survey import SCRIPTS, Report, Survey, suggestion

_SYSTEMS = """
HOME PATH PWD OLDPWD USER LOGNAME SHELL SHLVL HOSTNAME LANG LANGUAGE TZ TMP TEMP TMPDIR TERM TERM_PROGRAM
TERM_PROGRAM_VERSION COLORTERM COLUMNS LINES EDITOR VISUAL PAGER BROWSER DISPLAY WAYLAND_DISPLAY OSTYPE UID _ TMUX
SSH_AUTH_SOCK SSH_CLIENT SSH_CONNECTION SSH_TTY SUDO_USER SUDO_UID SUDO_GID LD_LIBRARY_PATH LD_PRELOAD
DYLD_LIBRARY_PATH NO_COLOR FORCE_COLOR CLICOLOR CLICOLOR_FORCE HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY
SSL_CERT_FILE SSL_CERT_DIR SOURCE_DATE_EPOCH APPDATA LOCALAPPDATA USERPROFILE USERNAME USERDOMAIN HOMEDRIVE HOMEPATH
COMPUTERNAME COMSPEC PATHEXT OS SYSTEMROOT SYSTEMDRIVE WINDIR PROGRAMDATA PROGRAMFILES PROGRAMFILES(X86) PROGRAMW6432
PROCESSOR_ARCHITECTURE NUMBER_OF_PROCESSORS MSYSTEM WT_SESSION WSL_DISTRO_NAME WSL_INTEROP ANSICON CONEMUANSI COMP_WORDS
COMP_CWORD COMP_LINE COMP_POINT PSMODULEPATH XAUTHORITY DBUS_SESSION_BUS_ADDRESS DESKTOP_SESSION
"""
_RUNTIMES = """
NODE NODE_ENV NODE_OPTIONS NODE_PATH NODE_DEBUG NODE_EXTRA_CA_CERTS NODE_NO_WARNINGS NODE_TLS_REJECT_UNAUTHORIZED
NODE_APP_INSTANCE NODE_UNIQUE_ID NODE_TEST_CONTEXT UV_THREADPOOL_SIZE INIT_CWD PNPM_HOME NVM_DIR BUN_INSTALL PM_ID
BABEL_ENV JEST_WORKER_ID VITEST VITEST_POOL_ID VITEST_WORKER_ID TEST_WORKER_INDEX TEST_PARALLEL_INDEX NEXT_RUNTIME
NEXT_PHASE NEXT_DEPLOYMENT_ID TURBOPACK TURBO_HASH WEBPACK_SERVE ROLLUP_WATCH PUBLIC_URL EXPO_OS EXPO_BASE_URL
EAS_BUILD EAS_BUILD_PROFILE VITE_DEV_SERVER_URL ELECTRON_RENDERER_URL ELECTRON_RUN_AS_NODE TAURI_DEV_HOST
PYTHONPATH PYTHONHOME PYTHONUNBUFFERED PYTHONHASHSEED PYTHONIOENCODING PYTHONUTF8 PYTHONSTARTUP PYTHONWARNINGS
PYTHONDONTWRITEBYTECODE VIRTUAL_ENV CONDA_PREFIX CONDA_DEFAULT_ENV PYTEST_CURRENT_TEST PYTEST_VERSION
PYTEST_XDIST_WORKER TOX_ENV_NAME DJANGO_SETTINGS_MODULE RUN_MAIN WERKZEUG_RUN_MAIN REQUESTS_CA_BUNDLE CURL_CA_BUNDLE
GOPATH GOROOT GOOS GOARCH GOBIN GOFLAGS GOPROXY GOCACHE GOMODCACHE GOMAXPROCS GODEBUG GOFILE GOPACKAGE GOLINE
CARGO OUT_DIR RUSTC RUSTDOC RUSTFLAGS RUST_BACKTRACE RUST_LOG RUSTUP_HOME RUSTUP_TOOLCHAIN DOCS_RS CC CXX CFLAGS
CXXFLAGS LDFLAGS JAVA_HOME ANDROID_HOME CUDA_VISIBLE_DEVICES SKIP_ENV_VALIDATION PYCHARM_HOSTED
CUDA_HOME CUDA_PATH ROCM_HOME ROCM_PATH
"""
_SERVICES = """
CI CONTINUOUS_INTEGRATION GITLAB_CI CIRCLECI TRAVIS BUILDKITE APPVEYOR TF_BUILD JENKINS_URL TEAMCITY_VERSION
BUILD_NUMBER READTHEDOCS CODESPACES CODESPACE_NAME GITPOD_WORKSPACE_URL RUNNER_OS RUNNER_ARCH RUNNER_NAME RUNNER_TEMP
RUNNER_DEBUG RUNNER_TOOL_CACHE VERCEL VERCEL_ENV VERCEL_TARGET_ENV VERCEL_URL VERCEL_BRANCH_URL VERCEL_REGION
VERCEL_DEPLOYMENT_ID VERCEL_PROJECT_PRODUCTION_URL VERCEL_OIDC_TOKEN NETLIFY NETLIFY_DEV NETLIFY_LOCAL DEPLOY_URL
DEPLOY_PRIME_URL COMMIT_REF RENDER RENDER_EXTERNAL_URL RENDER_EXTERNAL_HOSTNAME RENDER_INTERNAL_HOSTNAME
RENDER_GIT_COMMIT DYNO FLY_APP_NAME FLY_REGION FLY_ALLOC_ID FLY_MACHINE_ID RAILWAY_ENVIRONMENT
RAILWAY_ENVIRONMENT_NAME RAILWAY_PUBLIC_DOMAIN RAILWAY_PRIVATE_DOMAIN RAILWAY_STATIC_URL K_SERVICE K_REVISION
K_CONFIGURATION FUNCTION_TARGET FUNCTIONS_EMULATOR AWS_EXECUTION_ENV LAMBDA_TASK_ROOT _HANDLER _X_AMZN_TRACE_ID
WEBSITE_HOSTNAME WEBSITE_SITE_NAME WEBSITE_INSTANCE_ID DENO_DEPLOYMENT_ID DENO_REGION REPL_ID PORT
"""
_GITHUB_ACTIONS = """
ACTION ACTIONS ACTION_PATH ACTOR ACTOR_ID API_URL BASE_REF ENV EVENT_NAME EVENT_PATH GRAPHQL_URL HEAD_REF JOB OUTPUT
PATH REF REF_NAME REF_TYPE REPOSITORY REPOSITORY_ID REPOSITORY_OWNER RUN_ATTEMPT RUN_ID RUN_NUMBER SERVER_URL SHA
STATE STEP_SUMMARY TRIGGERING_ACTOR WORKFLOW WORKFLOW_REF WORKSPACE
"""
_PREFIXES = """
LC_ XDG_ NPM_CONFIG_ NPM_PACKAGE_ NPM_LIFECYCLE_ NPM_EXECPATH NPM_NODE_EXECPATH NPM_COMMAND CARGO_ __NEXT_ TAURI_ENV_
CI_COMMIT_ CI_JOB_ CI_PIPELINE_ CI_PROJECT_ CI_MERGE_REQUEST_ CIRCLE_BRANCH CIRCLE_BUILD_ CIRCLE_NODE_ CIRCLE_SHA1
TRAVIS_ BUILDKITE_BUILD_ CODEBUILD_ READTHEDOCS_ VERCEL_GIT_ CF_PAGES RAILWAY_GIT_ AWS_LAMBDA_ ECS_CONTAINER_METADATA_
KUBERNETES_SERVICE_ GAE_ VSCODE_ GITHUB_CODESPACES_
"""
_NAMES = frozenset(f"{_SYSTEMS}{_RUNTIMES}{_SERVICES}".split()) | {f"GITHUB_{name}" for name in _GITHUB_ACTIONS.split()}
_STARTS = tuple(_PREFIXES.split())
_BUILD_SCRIPT_NAMES = frozenset({"TARGET", "HOST", "PROFILE", "DEBUG", "OPT_LEVEL", "NUM_JOBS"})

_READERS = {SCRIPTS: script_facts, ("python",): python_facts, ("go",): go_facts, ("rust",): rust_facts}
_NO_BASELINE = "no example or schema file"


def check(survey: Survey, report: Report) -> None:
    facts = _facts(survey)
    baselines, launchers = Baselines(survey, report, facts), Launchers(survey)
    written = {name for found in facts.values() for name in found.writes}
    structs = Structs(facts)
    uncovered = []
    for path in sorted(facts.keys() & survey.selected):
        if facts[path].computed_reads:
            report.skip("computed name", facts[path].computed_reads)
        reads = [*facts[path].reads, *structs.reads(path)]
        if not reads:
            continue
        above = baselines.above(path)
        meant = [placed for placed in above if placed.is_meant_for(path)]
        serving = [placed for placed in meant if placed.listing.is_baseline]
        if not serving:
            uncovered.append(path)
            report.skip(_NO_BASELINE, len(reads))
            continue
        doubt = next((placed.listing.doubt for placed in meant if placed.listing.doubt), None)
        declaration = Declaration(serving[0].path, serving[0].listing.line)
        for read in reads:
            name, line, names = read.name, read.line, (read.name, *read.alternatives)
            is_provided = any(
                one in written or _is_set_by_platform(one, path) or launchers.provide(one, path) for one in names
            )
            if is_provided or any(placed.listing.lists(one) for placed in above for one in names):
                report.declared()
            elif doubt:
                report.skip(doubt)
            elif launchers.may_provide(name):
                report.skip("set in CI or a build")
            elif read.has_unknown_start and _may_be_listed(read, above):
                report.skip("name with an unknown prefix")
            else:
                hint = suggestion(name, (known for placed in serving for known in placed.listing.names))
                report.undeclared(name, Use(path, line), declaration, f"No env example or schema lists {name}.{hint}")
    if uncovered:
        report.warn(
            f"The env check did not run on {some_of(uncovered)}: there is {_NO_BASELINE} on the path."
            " List the variables in a .env.example in that folder or one above it, and see that git does not ignore it."
        )


def _is_set_by_platform(name: str, path: str) -> bool:
    name = name.upper()
    if path.rpartition("/")[2] == "build.rs" and (name in _BUILD_SCRIPT_NAMES or name.startswith("DEP_")):
        return True
    # Vercel repeats its own variables under each framework's public prefix.
    if name.startswith(("NEXT_PUBLIC_VERCEL_", "VITE_VERCEL_", "PUBLIC_VERCEL_")):
        name = name[name.index("VERCEL_") :]
    return name in _NAMES or name.startswith(_STARTS)


def _may_be_listed(read: EnvRead, above: list[Placed]) -> bool:
    ends = tuple(f"_{name}" for name in read.alternatives)
    return any(name.endswith(ends) for placed in above for name in placed.listing.names)


def _facts(survey: Survey) -> dict[str, EnvFacts]:
    return {
        path: found
        for languages, read in _READERS.items()
        for path, found in survey.facts(read, survey.written_in(*languages)).items()
        if found
    }
