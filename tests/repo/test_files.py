"""The file list: what is in it, what is skipped, and that it is never behind."""

import os
import random
import shutil
import subprocess
import sys

import pytest
from support import Folder, configure, stored_bytes, symbols

import codemoor
from codemoor.core import freshness, limits, sweep
from codemoor.core.workers import start_worker


@pytest.fixture(params=["inotify", "sweep", "sweep by workers"])
def either_watcher(request, monkeypatch):
    monkeypatch.setattr(freshness, "_REFRESHES_BEFORE_WATCHING", 0)
    if request.param != "inotify":
        monkeypatch.setattr(freshness, "_LOCAL_FILESYSTEMS", set())
    if request.param == "sweep by workers":
        monkeypatch.setattr(sweep, "_WORTH_WORKERS", 0)
        monkeypatch.setattr(sweep, "_SWEEPS_WITHOUT_WORKERS", 0)


def listed(project):
    return sorted(file.path for file in project.signatures("**").files)


def test_every_edit_shows_in_the_next_reply(either_watcher, repo, project):
    for number in range(40):
        repo.write("a.py", f"def version_{number:02}(): ...\n")
        assert symbols(project) == [f"a.py::version_{number:02}"]


@pytest.mark.parametrize("either_watcher", ["sweep by workers"], indirect=True)
def test_a_sweep_outlives_its_workers_and_leaves_none(either_watcher, repo, monkeypatch):
    started = []
    monkeypatch.setattr(sweep, "usable_cores", lambda: 2)
    monkeypatch.setattr(sweep, "start_worker", lambda name: started.append(start_worker(name)) or started[-1])
    with codemoor.open(repo.root) as project:
        for number in range(4):
            repo.write("a.py", f"def version_{number}(): ...\n")
            assert symbols(project) == [f"a.py::version_{number}"]
            if number == 1:
                started[1].kill()
                started[1].wait()
    assert [worker.poll() is not None for worker in started] == [True] * 4


def test_an_edit_that_keeps_size_and_time_is_seen(repo):
    file = repo.write("a.py", "def one(): ...\n")
    before = file.stat()
    assert "::one" in repo.text("signatures", "a.py")
    repo.write("a.py", "def two(): ...\n")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "::two" in repo.text("signatures", "a.py")


def test_folders_that_appear_swap_and_go(either_watcher, repo, project):
    repo.write("a/x.py", "def in_a(): ...\n")
    (repo.root / "empty").mkdir()
    assert symbols(project) == symbols(project) == ["a/x.py::in_a"]
    repo.write("empty/deep/new_module.py", "def untracked(): ...\n")
    repo.write("b/x.py", "def in_b(): ...\n")
    (repo.root / "a").rename(repo.root / "c")
    (repo.root / "b").rename(repo.root / "a")
    assert symbols(project) == ["a/x.py::in_b", "c/x.py::in_a", "empty/deep/new_module.py::untracked"]
    repo.write("c/x.py", "def edited(): ...\n")
    shutil.rmtree(repo.root / "empty")
    assert symbols(project) == ["a/x.py::in_b", "c/x.py::edited"]


@pytest.mark.parametrize("seed", range(12))
def test_ignore_rules_agree_with_git(seed, either_watcher, repo, project):
    choose = random.Random(seed)
    lines = [
        "a",
        "a/",
        "/b",
        "*.py",
        "!x.py",
        "a/**",
        "**/b",
        "a/*",
        "!a/b",
        "[ab]/y.py",
        "*",
        "!*/",
        "a/**/x.py",
        "# a",
    ]
    paths = [f"{folder}{name}.py" for folder in ("", "a/", "b/", "a/b/", "b/a/", "a/b/c/") for name in "xy"]
    for path in paths:
        repo.write(path, "")
    repo.write("kept.py", "")
    repo.git("add", "kept.py")
    for _ in range(6):
        where = choose.choice([".gitignore", "a/.gitignore", "a/b/.gitignore", ".git/info/exclude"])
        repo.write(where, "\r\n".join(choose.sample(lines, 3)).encode(choose.choice(["utf-8", "utf-8-sig"])))
        if choose.random() < 0.4:
            repo.git("add", "-f", choose.choice(paths))
        by_git = repo.git("ls-files", "--cached", "--others", "--exclude-standard", "*.py").split()
        assert listed(project) == sorted(by_git)


def test_what_is_skipped_is_listed_with_its_reason(repo, project):
    repo.write("ok.py", "def fine(): ...\n")
    repo.write("blob.py", b"\x00\x01\x02")
    repo.write("logo.png", b"\x89PNG")
    repo.write("huge.py", b"#" * (limits.FILE_BYTES + 1))
    repo.write(".env", "KEY=1\n")
    repo.write(".env.example", "KEY=\n")
    (repo.root / "up").symlink_to(repo.root.parent)
    (repo.root / "link.py").symlink_to(repo.root / "ok.py")
    os.mkfifo(repo.root / "pipe.py")
    assert {file.path: file.reason for file in project.status().skipped} == {
        ".env": "may hold secrets",
        "blob.py": "binary",
        "huge.py": "larger than 2 MB",
        "link.py": "symbolic link",
        "logo.png": "binary",
        "pipe.py": "not a regular file",
        "up": "symbolic link",
    }
    assert project.signatures("blob.py").files[0].problem == "skipped: binary"
    assert "larger than 2 MB: huge.py" in repo.text("status")


def test_no_secret_in_the_code_reaches_the_store(repo, project):
    token = "ghp_" + "a1B2" * 9
    repo.write(".env", "PASSWORD=zebra-quartz-77\n")
    repo.write("keys.py", f'SIGNING = "walrus-onyx-42"\ndef connect(token="{token}"): ...\n')
    project.index()
    assert project.memorize("Rotate yearly", anchors=["SIGNING", "connect"]).memory.status == "active"
    assert not project.search("zebra quartz").hits
    assert [secret for secret in (token, "zebra", "walrus") if secret.encode() in stored_bytes()] == []


def test_no_feature_enters_an_ignored_folder(repo, project, monkeypatch):
    repo.write(".gitignore", "output/\n")
    for folder in ("src", "output/deep"):
        repo.write(f"{folder}/a.py", "def one(): two()\n")
    entered, scandir = set(), os.scandir
    monkeypatch.setattr(
        os, "scandir", lambda path: entered.add(os.path.basename(os.path.normpath(path))) or scandir(path)
    )
    project.index(), project.search("one"), project.graph("overview"), project.drift(), project.ingest(".")
    assert [hit.path for hit in project.grep("two()").hits] == ["src/a.py"]
    assert entered & {"src", "output", "deep"} == {"src"}


def test_nested_repositories_are_read_but_never_their_git_folders(repo, project):
    inner = Folder(repo.root / "vendor" / "lib").init()
    inner.write("a.py", "def inside(): ...\n")
    inner.write(".gitignore", "b.py\n")
    inner.write("b.py", "def ignored(): ...\n")
    inner.write(".git/hooks/c.py", "def hook(): ...\n")
    repo.write("node_modules/d.js", "function installed() {}\n")
    repo.write("env/pyvenv.cfg", "")
    repo.write("env/e.py", "def installed(): ...\n")
    assert symbols(project) == ["vendor/lib/a.py::inside"]


def test_a_folder_without_git_is_a_project(tmp_path):
    folder = Folder(tmp_path / "plain").copy_fixture("payments")
    note = folder.json("memorize", "dedupe_key must stay stable")["memory"]
    assert note["anchors"][0]["status"] == "active"
    assert folder.json("remember", "stable")["memories"] == [note]


def test_a_subfolder_belongs_to_its_repository_unless_that_ignores_it(payments):
    payments.write(".gitignore", "/site\n")
    payments.write("site/package/a.py", "def installed(): ...\n")
    with codemoor.open(payments.root / "src" / "payments") as project:
        assert symbols(project, "legacy.rs")[0] == "src/payments/legacy.rs::legacy_charge"
    with codemoor.open(payments.root / "site" / "package") as project:
        assert symbols(project) == ["a.py::installed"]


def test_a_home_folder_is_not_indexed_but_notes_still_work(tmp_path):
    user = Folder(tmp_path / "user")
    user.write("junk.py", "def some_name(): ...\n")
    refused = user.run("search", "name")
    assert (refused.returncode, "home or root folder" in refused.stderr) == (2, True)
    assert user.json("memorize", "some_name matters")["memory"]["anchors"] == []
    assert len(user.json("remember", "matters")["memories"]) == 1


def test_too_many_files_are_refused_until_some_are_ignored(repo, project, monkeypatch):
    monkeypatch.setattr(limits, "PROJECT_FILES", 5)
    for number in range(6):
        repo.write(f"data/{number}.py", "")
    repo.write("a.py", "def kept(): ...\n")
    with pytest.raises(codemoor.InputError, match="over 5 files"):
        project.search("kept")
    repo.write(".gitignore", "data\n")
    assert symbols(project) == ["a.py::kept"]


def test_one_file_by_any_spelling(repo, project):
    file = repo.write("src/a.py", "def one(): ...\n")
    for spelling in (
        "src/a.py",
        "src\\a.py",
        "./src//a.py",
        str(file),
        "src",
        "src/",
        "*.py",
        "src/{a,b}.py",
        "src/a.py::one",
    ):
        assert symbols(project, spelling) == ["src/a.py::one"], spelling


def test_brackets_in_a_path_are_text(repo, project):
    repo.write("app/[id]/page.ts", "function show() {}\n")
    assert symbols(project, "app/[id]/page.ts") == symbols(project, "app/[id]/*.ts") == ["app/[id]/page.ts::show"]


@pytest.mark.parametrize("path", ["../other.py", "/somewhere/else.py", "src/../../x", "..\\x.py", "C:\\x.py", "../**"])
def test_a_path_outside_the_project_is_refused(path, project):
    with pytest.raises(codemoor.InputError, match="outside the project"):
        project.signatures(path)


def test_many_files_are_parsed_by_workers_that_import_nothing_from_the_project(repo):
    for number in range(120):
        repo.write(f"m{number}.py", f"def function_{number}(): ...\n")
    repo.write("pickle.py", "open('imported', 'w')\n")
    assert repo.json("status")["symbols"] == 120
    assert not (repo.root / "imported").exists()


def test_generated_and_machine_written_files_are_listed_skips(repo, project):
    reasons = {
        "api/client.py": "generated",
        "app.min.js": "minified",
        "bundle.js": "minified",
        "data.csv": "larger than 2 MB",
        "locales/de/common.json": "translation catalogue",
        "package-lock.json": "lock file",
        "po/de.po": "translation catalogue",
    }
    for path in (*reasons, "api/by_hand.py", "locales/config.json"):
        repo.write(path, {"bundle.js": b"a();" * 5000, "data.csv": b"1,2\n" * 600_000}.get(path, "x = 1\n"))
    assert "api/client.py::x" in symbols(project)
    repo.write(
        ".gitattributes",
        b"\xef\xbb\xbf# ours\r\napi/** text linguist-generated=true\r\napi/by_hand.py -linguist-generated\r\n",
    )
    assert {file.path: file.reason for file in project.status().skipped} == reasons
    repo.write(".gitattributes", "")
    assert "api/client.py::x" in symbols(project)


def test_exclusions_hold_for_tracked_files_too(repo):
    for name in ("a", "b", "c", "kept"):
        repo.write(f"{name}/x.py", "def f(): ...\n")
    repo.commit()
    configure("exclude = ['a/']")
    with codemoor.open(repo.root) as project:
        assert len(symbols(project)) == 3
        repo.write(".cursorignore", b"# private\r\nb\r\n")
        repo.write(".codemoor.toml", "exclude = ['c/**']\nembedding_model = 'someone/else'\n")
        assert "unknown setting 'embedding_model'" in project.signatures("**").warnings[0]
        assert symbols(project) == ["kept/x.py::f"]
        assert project.grep("def f(): ...").total == 1
        repo.write(".codemoor.toml", "exclude = [\n")
        with pytest.raises(codemoor.InputError, match=r"\.codemoor\.toml is not valid TOML"):
            project.search("f")
        repo.write(".codemoor.toml", "")
        assert symbols(project) == ["c/x.py::f", "kept/x.py::f"]


@pytest.mark.parametrize("seed", range(4))
def test_an_incremental_index_equals_a_clean_one(seed, either_watcher, repo, project, monkeypatch, tmp_path):
    choose = random.Random(seed)
    paths = [f"{folder}{name}" for folder in ("", "a/", "a/b/", "c/") for name in ("x.py", "y.py", "z.js", "n.md")]

    def write():
        name = choose.choice(["retry", "ledger", "retry_ledger"])
        text = choose.choice([f"def {name}(): ledger()\n", f"function {name}() {{}}\n", f"# {name}\nretry\n", "\0", ""])
        repo.write(choose.choice(paths), text.encode())

    def move():
        source, target = (repo.root / one for one in choose.sample(choose.choice([paths, ["a", "c"]]), 2))
        if source.exists() and target.parent.exists() and not target.is_dir():
            source.rename(target)

    steps = [
        *[write] * 5,
        move,
        lambda: (repo.root / choose.choice(paths)).unlink(missing_ok=True),
        lambda: shutil.rmtree(repo.root / choose.choice(["a", "a/b", "c"]), ignore_errors=True),
        lambda: repo.write(choose.choice([".gitignore", "a/.cursorignore"]), choose.choice(["", "y.py", "b/"])),
        repo.commit,
        lambda: repo.commit().git("commit", "--amend", "--allow-empty", "-qm", "Amended"),
        lambda: (
            repo.commit()
            .commit()
            .git("checkout", "-q", "HEAD~2" if repo.git("rev-list", "--count", "HEAD") > "2" else "HEAD")
        ),
    ]

    def everything(opened):
        return (
            opened.search(["retry", "ledger"], max_results=50).hits,
            opened.grep(symbol="*").hits,
            opened.status().skipped,
        )

    for round_number in range(10):
        for step in choose.choices(steps, k=4):
            step()
        with codemoor.open(repo.root) as restarted, monkeypatch.context() as patch:
            patch.setenv("CODEMOOR_HOME", str(tmp_path / f"clean-{round_number}"))
            with codemoor.open(repo.root) as clean:
                assert everything(project) == everything(restarted) == everything(clean)


def test_an_interrupted_listing_is_not_kept(repo, monkeypatch):
    for name in "abc":
        repo.write(f"{name}/one.py", f"def {name}(): ...\n")
    scandir = os.scandir

    def interrupted(path):
        if str(path).endswith("b"):
            raise KeyboardInterrupt
        return scandir(path)

    # A folder that was just written would be listed again anyway.
    monkeypatch.setattr(freshness, "_CLOCK_TICK", 0)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt), codemoor.open(repo.root) as project:
        patch.setattr(os, "scandir", interrupted)
        project.search("a")
    with codemoor.open(repo.root) as project:
        assert symbols(project) == ["a/one.py::a", "b/one.py::b", "c/one.py::c"]


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere, file names are always Unicode.")
def test_a_listing_made_in_one_locale_does_not_break_a_command_in_another(repo):
    repo.write("café.py", "def brew(): ...\n")
    repo.write("tea.py", "def steep(): ...\n")
    repo.json("status")
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "tea.py::steep" in repo.text("search", "steep", env=ascii_only)


def test_git_decides_by_its_own_syntax_and_settings(either_watcher, repo, project, tmp_path):
    for path in ("dump1.py", "dumpx.py", "private/a.py", ":(top)b.py", "mine.py"):
        repo.write(path, "")
    repo.write(".gitignore", "dump[[:digit:]].py\nPrivate/\n:*\n")
    assert listed(project) == ["dumpx.py", "mine.py", "private/a.py"]
    repo.git("config", "core.ignoreCase", "true")
    assert listed(project) == ["dumpx.py", "mine.py"]
    user = Folder(tmp_path / "settings")
    repo.git("config", "include.path", str(user.root / "more"))
    assert listed(project) == ["dumpx.py", "mine.py"]
    user.write("more", f"[core]\nexcludesFile = {user.write('ignore', 'MINE.py').as_posix()}\n")
    assert listed(project) == ["dumpx.py"]
    user.write("ignore", "")
    assert listed(project) == ["dumpx.py", "mine.py"]


@pytest.mark.parametrize("has_git", [True, False])
@pytest.mark.parametrize("rules", [".gitignore", ".cursorignore", ".geminiignore"])
def test_rules_hold_where_git_cannot_be_asked(rules, has_git, tmp_path, monkeypatch):
    folder = Folder(tmp_path / "plain")
    for path in ("dump1.py", "dumpx.py", "data/a.py", "data/kept.py"):
        folder.write(path, "")
    folder.write(rules, "dump[[:digit:]].py\n[a-\ndata/*\n!kept.py\n")
    if not has_git:
        folder.init()
        monkeypatch.setenv("PATH", "")
    with codemoor.open(folder.root) as project:
        assert listed(project) == ["data/kept.py", "dumpx.py"]


def test_git_is_not_asked_again_about_names_that_it_judged(repo, monkeypatch):
    monkeypatch.setattr(freshness, "_CLOCK_TICK", 0)
    repo.write(".gitignore", "*.log\n")
    repo.write("src/a.py", "def one(): ...\n")
    repo.write("src/a.log", "")
    with codemoor.open(repo.root) as project:
        assert symbols(project) == ["src/a.py::one"]
    repo.write("src/a.tmp", "def two(): ...\n").replace(repo.root / "src/a.py")
    started, run = [], subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda command, **rest: started.append(command) or run(command, **rest))
    with codemoor.open(repo.root) as project:
        assert symbols(project) == ["src/a.py::two"]
    assert [command for command in started if {"check-ignore", "ls-files"} & set(command)] == []


@pytest.mark.parametrize("kind", ["worktree", "clone", "shallow clone", "worktree of a moved project"])
def test_another_checkout_is_not_this_project(kind, repo):
    repo.write("pay.py", "def settle_invoice(total):\n    return total * 2\n")
    repo.commit()
    repo.write("other.py", "def other(): ...\n")
    repo.commit()
    repo.json("memorize", "settle_invoice doubles the total")
    if "worktree" in kind:
        repo.git("worktree", "add", "-q", ".claude/worktrees/x")
    else:
        repo.git("clone", "-q", *(["--depth=1"] if "shallow" in kind else []), repo.root.as_uri(), "tmp/x")
    if "moved" in kind:
        repo.write(".claude/worktrees/x/.git", "gitdir: /elsewhere/.git/worktrees/x\n")
    repo.write("pay.py", "")
    assert repo.run("verify", "--check").returncode == 1
    with codemoor.open(repo.root) as project:
        assert symbols(project) == ["other.py::other"]
        assert project.remember().memories[0].status == "stale"


def test_a_path_means_the_nearer_file(repo):
    for path in ("main.py", "src/both.py", "src/top.py", "svc/a/main.py", "svc/a/src/both.py"):
        repo.write(path, "def f(): ...\n")
    meant = {
        "main.py:1": "svc/a/main.py::f",
        "main.py#L1": "svc/a/main.py::f",
        "main.py::f": "svc/a/main.py::f",
        "main.py": "svc/a/main.py",
        "src": "svc/a/src",
        "src\\both.py:f": "svc/a/src/both.py::f",
        "src/top.py:1": "src/top.py::f",
        "svc/a/main.py:1": "svc/a/main.py::f",
        "../../main.py:1": "main.py::f",
    }
    with codemoor.open(repo.root) as top:
        waiting = top.memorize("It comes later", anchors=["main.py::later"]).memory
    repo.write("svc/a/main.py", "def f(): ...\ndef later(): ...\n")
    with codemoor.open(repo.root / "svc" / "a") as project:
        saved = {given: project.memorize(f"Case {at}", anchors=[given]).memory for at, given in enumerate(meant)}
        assert {given: note.anchors[0].ref for given, note in saved.items()} == meant
        assert project.memorize("Mind `main.py::f`").memory.anchors[0].ref == "svc/a/main.py::f"
        assert project.memorize("It starts here", related_files=["main.py"]).memory.related_files == ["svc/a/main.py"]
        assert symbols(project, "src/*.py") == ["svc/a/src/both.py::f"]
        assert [(one.ref, one.path) for one in project.show(waiting.id).anchors] == [("main.py::later", None)]
