"""A project keeps its notes through whatever happens to its folder, and no other project gets them."""

import itertools
import os
import random
import shutil
import subprocess
import zlib
from contextlib import ExitStack

import pytest
from hook_events import Conversation
from support import Folder, RawServer, configure, home

import codemoor
from codemoor.core import limits

SHOP, OTHER = "git@example.com:acme/shop.git", "git@example.com:client/other.git"


def save(folder, content):
    with codemoor.open(folder.root) as project:
        return project.memorize(content).memory.id


def recall(folder):
    with codemoor.open(folder.root) as project:
        return project.remember(limit=50)


def notes(folder):
    return {note.content for note in recall(folder).memories}


def make(path, kind, remote=SHOP):
    folder = Folder(path)
    folder.write("app.py", "def run():\n    return 1\n")
    if kind != "plain":
        folder.init(remote if kind == "remote" else None).commit(f"Start {os.urandom(4).hex()}")
    return folder


def copy(folder, path):
    subprocess.run(["cp", "-a", folder.root, path], check=True)
    return Folder(path)


def clone(folder, path):
    folder.git("clone", "-q", ".", str(path))
    Folder(path).git("remote", "set-url", "origin", folder.git("remote", "get-url", "origin"))
    return Folder(path)


class Place:
    """A checkout, with the notes that it must see and those that it may."""

    def __init__(self, folder, remote=None, due=(), allowed=()):
        self.folder, self.remote, self.due, self.allowed = folder, remote, set(due), set(allowed)
        self.has_git, self.has_saved, self.worktree = (folder.root / ".git").exists(), False, None


class World:
    """Does at random what people do to their folders, and keeps count of whose each note is."""

    def __init__(self, root, seed, stack):
        self.root, self.choose, self.stack = root, random.Random(seed), stack
        self.numbers, self.places, self.open = itertools.count(), [], {}
        self.start(self.path(), ("remote", "remote", "git", "plain")[seed % 4])

    def path(self):
        return self.root / f"folder{next(self.numbers)}"

    def remote(self):
        return f"git@example.com:acme/name{next(self.numbers)}.git"

    def fellows(self, place):
        return [one for one in self.places if one is place or (place.remote and one.remote == place.remote)]

    def project(self, folder):
        """It stays open, as a server's does, whatever happens to the folder."""
        if folder.root not in self.open:
            self.open[folder.root] = self.stack.enter_context(codemoor.open(folder.root))
        return self.open[folder.root]

    def start(self, path, kind):
        remote = self.remote() if kind == "remote" else None
        self.places.append(Place(make(path, kind, remote), remote))
        self.save(self.places[-1])

    def save(self, place):
        content = f"Fact {next(self.numbers)}"
        self.project(place.worktree or place.folder).memorize(content)
        place.has_saved = True
        for one in self.fellows(place):
            one.due.add(content)

    def copy(self, place, how=copy):
        shared = (place.due, place.allowed) if place.remote else ()
        self.places.append(Place(how(place.folder, self.path()), place.remote, *shared))
        if not place.remote:
            self.save(self.places[-1])  # Until then it would stand for its original, were that deleted.

    def clone(self, place):
        if place.remote:
            self.copy(place, clone)

    def move(self, place):
        place.folder, place.worktree = Folder(place.folder.root.rename(self.path())), None

    def add_worktree(self, place):
        if place.has_git:
            place.worktree = Folder(self.path())
            place.folder.git("worktree", "add", "-q", "--detach", str(place.worktree.root))

    def change_remote(self, place):
        if not place.has_git:
            place.folder.init().commit(f"Start {next(self.numbers)}")
            place.has_git = True
            return
        # What it had only read may stay behind, and so may what it had inherited.
        if not place.has_saved:
            place.due, place.allowed = set(), place.due | place.allowed
        self.point([place])
        place.has_saved = False

    def configure(self, place):
        if place.has_git:
            place.folder.git("config", "gc.auto", str(next(self.numbers)))

    def rename_on_the_host(self, place):
        if place.remote and any(one.has_saved for one in self.fellows(place)):
            self.point(self.fellows(place))

    def point(self, places):
        remote = self.remote()
        for place in places:
            place.folder.git("config", "remote.origin.url", remote)
            place.remote = remote

    def replace(self, place):
        shutil.rmtree(place.folder.root)
        self.places.remove(place)
        self.start(place.folder.root, self.choose.choice(["remote", "git", "plain"]))

    def step(self):
        steps = (self.save, self.copy, self.clone, self.move, self.add_worktree, self.replace, self.configure)
        step = self.choose.choice((*steps, self.save, self.change_remote, self.change_remote, self.rename_on_the_host))
        step(place := self.choose.choice(self.places))
        return f"{step.__name__} {place.folder.root.name}"

    def check(self, steps):
        for place in self.choose.sample(self.places, len(self.places)):
            seen = {note.content for note in self.project(place.folder).remember(limit=50).memories}
            assert place.due <= seen <= place.due | place.allowed, (place.folder.root.name, steps)
            assert {entry.name for entry in place.folder.root.iterdir()} <= {"app.py", ".git"}
            if self.choose.random() < 0.2:
                assert notes(place.worktree or place.folder) == seen, (place.folder.root.name, steps)


@pytest.mark.parametrize("seed", range(6))
def test_notes_stay_with_their_project_whatever_happens_to_its_folders(seed, tmp_path):
    with ExitStack() as stack:
        world, steps = World(tmp_path, seed, stack), []
        for _ in range(12):
            steps.append(world.step())
            world.check(steps)


@pytest.mark.parametrize(("how", "change"), [(copy, ("set-url", "origin", OTHER)), (clone, ("remove", "origin"))])
def test_a_copy_that_gets_another_remote_is_another_project_and_is_told_how_to_join(how, change, tmp_path):
    original = make(tmp_path / "shop", "remote")
    save(original, "Before")
    second = how(original, tmp_path / "second")
    assert notes(second) == {"Before"}
    second.git("remote", *change)
    (warning,) = recall(second).warnings
    save(second, "Theirs"), save(original, "Ours")
    assert (notes(original), notes(second), recall(second).warnings) == ({"Before", "Ours"}, {"Theirs"}, [])
    with codemoor.open(second.root) as project:
        assert project.other("shop").root == original.root
    shutil.rmtree(original.root)
    assert notes(second) == {"Theirs"}
    second.text(*warning.split("`")[1].split()[1:])
    assert notes(second) == {"Before", "Ours"}


def test_a_project_neither_follows_nor_changes_the_notes_of_the_one_that_it_left(tmp_path):
    kit = make(tmp_path / "kit", "remote")
    save(kit, "Of the kit")
    note = save(app := clone(kit, tmp_path / "app"), "Early")
    app.git("remote", "set-url", "origin", OTHER)
    with codemoor.open(app.root) as project:
        assert notes(app) == {"Of the kit", "Early"}
        save(kit, "Later")
        app.git("config", "pull.rebase", "true")
        assert notes(app) == {"Of the kit", "Early"}
        for change in (lambda: project.edit(note, content="Private"), lambda: project.forget(note, confirm=True)):
            with pytest.raises(codemoor.InputError, match="supersedes it here"):
                change()
        project.memorize("Private", supersedes=note)
    assert notes(kit) == {"Of the kit", "Early", "Later"}


@pytest.mark.parametrize("kind", ["remote", "plain"])
def test_a_new_project_in_an_old_ones_place_gets_nothing_from_servers_hooks_or_boxes(kind, tmp_path):
    folder = make(tmp_path / "work", kind)
    with codemoor.open(folder.root) as project:
        project.box("add", str(Folder(tmp_path / "handbook").root))
    with RawServer(folder) as server:
        server.call("memorize", content="The old client pays late", anchors=["app.py::run"])
        assert "pays late" in Conversation(folder).read("app.py")
        shutil.rmtree(folder.root)
        make(folder.root, kind, OTHER)
        assert Conversation(folder, name="two").read("app.py") == ""
        assert server.call("remember")["memories"] == []
        folder.write("app.py", "def walk():\n    return 2\n")
        assert server.call("memorize", content="Keep it", anchors=["walk"])["memory"]["status"] == "active"
    with codemoor.open(folder.root) as project:
        assert (notes(folder), project.box().boxes) == ({"Keep it"}, [])


def test_a_copy_that_has_left_does_not_hold_up_a_rename(tmp_path):
    save(original := make(tmp_path / "shop", "remote"), "Before")
    save(second := copy(original, tmp_path / "second"), "Early")
    second.git("remote", "set-url", "origin", OTHER)
    save(second, "Theirs")
    original.git("remote", "set-url", "origin", "git@example.com:acme/store.git")
    save(original, "Ours")
    assert len(list(home().glob("memories/*/workspace.yaml"))) == 2
    assert (notes(original), notes(second)) == ({"Before", "Early", "Ours"}, {"Before", "Early", "Theirs"})


def test_a_new_copy_does_not_get_the_notes_of_a_deleted_one(tmp_path):
    save(original := make(tmp_path / "kit", "git"), "Of the kit")
    save(first := copy(original, tmp_path / "first"), "Of the first")
    shutil.rmtree(first.root)
    assert notes(copy(original, tmp_path / "second")) == set()


@pytest.mark.parametrize("place", ["archive", "kit"])
def test_a_copy_that_was_taken_for_a_move_leaves_when_its_original_turns_up(place, tmp_path):
    save(original := make(tmp_path / "kit", "git"), "Before")
    second = copy(original, tmp_path / "second")
    away = original.root.rename(tmp_path / "away")
    save(second, "Meanwhile")
    save(original := Folder(away.rename(tmp_path / place)), "Ours")
    assert "codemoor setup --project" in recall(second).warnings[0]
    save(second, "Theirs")
    assert (notes(original), recall(original).warnings) == ({"Before", "Meanwhile", "Ours"}, [])
    shutil.rmtree(original.root)
    assert notes(second) == {"Before", "Meanwhile", "Theirs"}


def test_a_project_that_moves_while_it_is_open_says_so_and_loses_nothing(tmp_path):
    folder = make(tmp_path / "old", "git")
    with codemoor.open(folder.root) as project:
        project.memorize("Before")
        moved = Folder(folder.root.rename(tmp_path / "new"))
        assert "moved or deleted" in project.remember().warnings[0]
    assert notes(moved) == {"Before"}


@pytest.mark.parametrize("kind", ["remote", "git"])
def test_notes_follow_a_repository_to_another_disk(kind, tmp_path):
    save(folder := make(tmp_path / "old", kind), "Before")
    carried = copy(folder, tmp_path / "new")
    shutil.rmtree(folder.root)
    assert notes(carried) == {"Before"}


@pytest.mark.parametrize("kind", ["remote", "plain"])
def test_a_pin_follows_its_checkout_and_is_not_inherited(kind, tmp_path):
    folder = make(tmp_path / "old", kind)
    folder.text("setup", "--project", "Billing")
    save(folder, "Pinned")
    moved = Folder(folder.root.rename(tmp_path / "new"))
    assert (notes(make(folder.root, kind, OTHER)), notes(moved)) == (set(), {"Pinned"})


@pytest.mark.parametrize("is_moved", [False, True])
@pytest.mark.parametrize("kind", ["git", "plain"])
def test_a_workspace_file_of_the_first_release_finds_its_project_and_then_no_other(kind, is_moved, tmp_path):
    save(folder := make(tmp_path / "old", kind), "Before")
    folder_id = f"{folder.root.stat().st_ino}-{zlib.crc32(b'app.py'):08x}"
    if kind == "git":
        folder_id = (folder.root / ".git/description").stat().st_mtime_ns
    (file,) = home().glob("memories/*/workspace.yaml")
    file.write_text(f'format: 1\nid: old\nname: old\nclones: ["{folder_id}"]\npaths: [{folder.root}]\n')
    if is_moved:
        folder = Folder(folder.root.rename(tmp_path / "new"))
    assert notes(folder) == {"Before"}
    shutil.rmtree(folder.root)
    assert notes(make(folder.root, kind)) == set()


@pytest.mark.parametrize(
    ("script", "cure"),
    [
        ('GIT_TEST_ASSUME_DIFFERENT_OWNER=1 exec {git} "$@"', "git config --global --add safe.directory"),
        ("exec {sleep} 600", "timed out"),
        (None, "not on PATH"),
    ],
)
def test_a_git_that_does_not_answer_is_named_and_no_note_goes_astray(script, cure, tmp_path, monkeypatch):
    save(known := make(tmp_path / "known", "remote"), "Before")
    fresh, programs = clone(known, tmp_path / "fresh"), Folder(tmp_path / "bin")
    if script:
        line = script.format(git=shutil.which("git"), sleep=shutil.which("sleep"))
        programs.write("git", f"#!/bin/sh\n{line}\n").chmod(0o755)
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(programs.root))
        if cure == "timed out":
            patch.setattr(limits, "GIT_SECONDS", 0.02)
        else:
            assert cure in Conversation(known).start()
        assert notes(known) == {"Before"} and cure in recall(known).warnings[0]
        with pytest.raises(codemoor.StorageError, match=cure):
            save(known, "Refused")
        save(fresh, "Meanwhile")
    assert notes(fresh) == notes(known) == {"Before", "Meanwhile"}


@pytest.mark.parametrize("kind", ["remote", "git"])
def test_a_worktree_whose_main_checkout_moved_says_so_and_its_notes_join_after_the_repair(kind, tmp_path):
    save(main := make(tmp_path / "old", kind), "Before")
    main.git("worktree", "add", "-q", "--detach", str(tmp_path / "tree"))
    tree, main = Folder(tmp_path / "tree"), Folder(main.root.rename(tmp_path / "new"))
    assert "git worktree repair" in recall(tree).warnings[0]
    save(Folder(tree.root / "inside"), "Meanwhile")
    main.git("worktree", "repair")
    assert notes(main) == notes(tree) == {"Before", "Meanwhile"}
    assert recall(tree).warnings == []


def test_a_refusal_of_git_is_not_blamed_on_the_reference(tmp_path, monkeypatch):
    folder = make(tmp_path / "shop", "git")
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    with codemoor.open(folder.root) as project, pytest.raises(codemoor.StorageError, match="dubious ownership"):
        project.verify(since="HEAD")


def test_a_missing_folder_of_notes_is_named(repo, tmp_path):
    configure(f"memories_dir = '{tmp_path / 'drive'}'")
    assert f"{tmp_path / 'drive'} does not exist" in recall(repo).warnings[0]
    save(repo, "Now it is there")
    assert recall(repo).warnings == []


@pytest.mark.parametrize("entry", ["", ".", "tools"])
def test_a_program_in_the_repository_is_never_run(entry, tmp_path, monkeypatch):
    folder = make(tmp_path / "shop", "remote")
    for path in ("git", "tools/git"):
        folder.write(path, f"#!/bin/sh\n: > {tmp_path}/ran\n").chmod(0o755)
    monkeypatch.setenv("PATH", f"{entry}{os.pathsep}{os.environ['PATH']}")
    assert folder.json("status")["remote"] == "example.com/acme/shop"
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", [["claude-code"], []])
def test_a_hook_for_an_unknown_client_lists_the_names_and_blocks_nothing(name, repo):
    done = repo.run("hook", *name, input="{}")
    assert (done.returncode, done.stdout) == (0, "")
    assert "claude, codex, gemini, cursor" in done.stderr
