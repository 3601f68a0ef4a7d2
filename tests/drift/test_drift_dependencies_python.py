import pytest


def drift(repo, project, files):
    for path, content in files.items():
        repo.write(path, content)
    return project.drift("dependencies")


def names(found):
    return [alert.name for alert in found.alerts]


MANIFESTS = {
    "project": {"pyproject.toml": "[project]\ndependencies = ['Requests[socks] >=2; os_name == \"nt\"']"},
    "extras": {"pyproject.toml": "[project.optional-dependencies]\nhttpx = ['requests']"},
    "groups": {"pyproject.toml": "[dependency-groups]\nhttpx = ['requests', {include-group = 'b'}]"},
    "poetry": {"pyproject.toml": "[tool.poetry.dependencies]\npython = '3'\nrequests = {version = '2'}"},
    "poetry group": {"pyproject.toml": "[tool.poetry.group.httpx.dependencies]\nrequests = '2'"},
    "pdm": {"pyproject.toml": "[project]\nname = 'a'\n[tool.pdm.dev-dependencies]\nhttpx = ['requests']"},
    "hatch": {"pyproject.toml": "[project]\nname = 'a'\n[tool.hatch.envs.t]\nextra-dependencies = ['requests']"},
    "dynamic": {
        "pyproject.toml": "[project]\ndynamic = ['dependencies']\n"
        "[tool.setuptools.dynamic]\ndependencies = {file = ['base.txt']}",
        "base.txt": "requests",
    },
    "hashes": {"requirements.txt": "# httpx\n-i https://x/simple\nrequests==2 \\\n  --hash=sha256:0\n-e .\n"},
    "include": {"requirements.txt": "-r base.txt\n-c pins.txt", "base.txt": "requests", "pins.txt": "httpx"},
    "folder": {"requirements/extras/web.txt": "requests"},
    "egg": {"dev-requirements.in": "-e git+https://x/y/z.git#egg=requests"},
    "url": {"requirements.txt": "git+https://x/psf/requests.git@main"},
    "as saved": {"requirements.txt": "requests  # why\r\n".encode("utf-16")},
    "setup.py": {"setup.py": "import setuptools\nA = []\nA.append('requests')\nsetuptools.setup(install_requires=A)"},
    "setup.cfg": {"setup.cfg": "[options]\ninstall_requires =\n  requests>=2\n"},
    "Pipfile": {"Pipfile": "[packages]\nrequests = '*'"},
    "tox": {"requirements.txt": "", "tox.ini": "[testenv]\ndeps =\n  py3: requests"},
    "conda": {"environment.yml": "dependencies:\n- python=3\n- pip:\n  - requests"},
}


@pytest.mark.parametrize("files", MANIFESTS.values(), ids=MANIFESTS)
def test_each_kind_of_manifest(repo, project, files):
    found = drift(repo, project, {**files, "app/main.py": "import requests, httpx"})
    assert [(one.name, one.declared.path) for one in found.alerts] == [("httpx", next(iter(files)))]
    assert found.warnings == []


@pytest.mark.parametrize(
    ("listed", "imported", "alerts"),
    [
        ("PyYAML Pillow opencv-python-headless psycopg2-binary", "yaml PIL.Image cv2 psycopg2", ""),
        ("", "os tomllib urllib2 pkg_resources", ""),
        ("requests ruff", "leftpad yaml", "leftpad yaml"),
        ("odd-thing", "leftpad httpx", "httpx"),
        ("odd-thing", "odd_thing leftpad", "leftpad"),
        ("flask-cors pytest-cov pytest-django", "flask pytest django", "django flask"),
        ("celery[redis] fastapi[standard]", "redis uvicorn kombu starlette anyio", "anyio"),
        ("fabric langgraph", "invoke langchain_core httpx", "httpx"),
        ("google-cloud-storage", "google.cloud.storage google.auth azure.identity", "azure-identity"),
        (
            "google-cloud-storage odd-thing",
            "google.cloud.pubsub_v1.types google.cloud.exceptions",
            "google-cloud-pubsub",
        ),
        ("google-cloud-secret-manager google-cloud-build", "google.cloud.secretmanager google.cloud.cloudbuild_v1", ""),
        ("azure-storage-blob", "azure.storage.blob azure.core azure.storage.queue", "azure-storage-queue"),
        (
            "opentelemetry-sdk flask",
            "opentelemetry.trace opentelemetry.instrumentation.flask",
            "opentelemetry-instrumentation-flask",
        ),
        (
            "apache-airflow[amazon]",
            "airflow.providers.amazon airflow.providers.slack",
            "apache-airflow-providers-slack",
        ),
        ("apache-beam[gcp] zope.event", "google.cloud.bigquery zope.event zope.interface", "zope-interface"),
    ],
)
def test_import_names_and_distributions(repo, project, listed, imported, alerts):
    source = "".join(f"import {name}\n" for name in imported.split())
    found = drift(repo, project, {"requirements.txt": "\n".join(listed.split()), "main.py": source})
    assert sorted(names(found)) == alerts.split()


def test_each_part_taken_from_a_namespace_is_checked(repo, project):
    files = {"requirements.txt": "google-cloud-storage", "etl.py": "from google.cloud import storage, bigquery as bq"}
    assert names(drift(repo, project, files)) == ["google-cloud-bigquery"]


@pytest.mark.parametrize(
    ("imported", "files"),
    [
        ("fast", {"pyproject.toml": "[tool.maturin]\nmodule-name = 'fast'"}),
        ("fast, mine", {"setup.py": "setup(ext_modules=[Extension('fast', ['a.c'])], package_dir={'mine': 'lib'})"}),
        ("client", {"Makefile": "api:\n\tgenerate -o build/client"}),
        ("board_io", {"conftest.py": "sys.modules['board_io'] = Fake()"}),
        ("schedule", {"pytest.ini": "[pytest]\npythonpath = libs", "libs/schedule.py": ""}),
        ("google.cloud.mine", {"lib/google/cloud/mine/__init__.py": ""}),
    ],
)
def test_a_module_that_the_project_makes_is_no_package(repo, project, imported, files):
    found = drift(repo, project, {"requirements.txt": "", "main.py": f"import {imported}, unlisted", **files})
    assert names(found) == ["unlisted"]


def test_guards(repo, project):
    source = """
        try:
            import ujson
        except ImportError:
            import simplejson
        with suppress(ModuleNotFoundError):
            import rich
        if TYPE_CHECKING:
            import pandas
        if sys.version_info < (3, 11):
            import tomli
        pytest.importorskip("numpy")
        import numpy
        def pick(name):
            if name == "trio":
                import trio
            from yaml import load
        try:
            import httpx
        except KeyError:
            "import requests"
    """
    found = drift(repo, project, {"requirements.txt": "", "main.py": source})
    assert [(alert.used.line, alert.message) for alert in found.alerts] == [
        (16, "Package yaml is imported, and no manifest lists pyyaml"),
        (18, "Package httpx is imported, and no manifest lists it"),
    ]
    assert found.skip_reasons == {"dependencies": {"guarded optional import": 7}}


@pytest.mark.parametrize(
    "comment",
    [
        "ty: ignore[unresolved-import]",
        "type: ignore[import-not-found]",
        "pyright: ignore[reportMissingImports]",
        "pylint: disable=import-error",
    ],
)
def test_a_lazy_import_that_is_expected_to_be_missing_is_optional(repo, project, comment):
    source = f"""
        import httpx  # {comment}
        def load():
            import yaml  # type: ignore[import-untyped]
            import marshmallow  # {comment}
    """
    found = drift(repo, project, {"requirements.txt": "", "main.py": source})
    assert (names(found), found.skip_reasons) == (["httpx", "yaml"], {"dependencies": {"guarded optional import": 1}})


def test_own_modules(repo, project):
    files = {
        "requirements.txt": "",
        "src/shop/__init__.py": "",
        "src/shop/celery.py": "import celery, shop, helper, fast, rich",
        "src/rich/__init__.py": "import rich",
        "tools/helper.py": "",
        "src/fast.pyx": "",
        "alembic/env.py": "import alembic",
    }
    assert names(drift(repo, project, files)) == ["alembic", "celery"]


def test_modules_that_appear_at_run_time(repo, project):
    files = {
        "requirements.txt": "",
        ".gitignore": "local_settings.py",
        "a.py": "import local_settings, shop_pb2, leftpad",
        "b.py": "sys.path.append(elsewhere)\nimport plugin, httpx",
        "test_c.py": "def test(written):\n    import made",
    }
    found = drift(repo, project, files)
    assert names(found) == ["leftpad", "httpx"]
    assert found.skip_reasons == {"dependencies": {"module made or found at run time": 4}}


def test_a_script_lists_its_own(repo, project):
    source = "# /// script\n# dependencies = ['rich']\n# ///\nimport rich, httpx"
    found = drift(repo, project, {"run.py": source})
    assert [(alert.name, alert.declared.path) for alert in found.alerts] == [("httpx", "run.py")]


def test_what_cannot_be_known_is_counted(repo, project):
    files = {
        "a/setup.py": "from setuptools import setup\nsetup(install_requires=compute())",
        "b/requirements.txt": "not a requirement",
        "c/pyproject.toml": "[tool.ruff]",
    }
    found = drift(repo, project, files | {f"{folder}/x.py": "import httpx" for folder in "abc"})
    assert found.alerts == []
    assert found.skip_reasons["dependencies"] == {
        "computed dependencies": 1,
        "manifest does not parse": 1,
        "no manifest": 1,
        "virtual module, or supplied by the host": 1,
    }
    assert found.warnings == [
        "b/requirements.txt does not parse ('not a requirement' is not a requirement), "
        "so the imports under it were not checked. Fix it and run again.",
        "The dependencies check did not run on c/x.py: no pyproject.toml or requirements file is on the path.",
    ]
