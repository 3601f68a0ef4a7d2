"""Files in any encoding are read, and a guess at one is never written back."""

import sys

import pytest
from support import configure, home, note_file

import codemoor
from codemoor.core import freshness


@pytest.mark.parametrize(
    ("head", "encoding", "words"),
    [
        ("# coding: cp1251\n", "cp1251", "да"),
        ("#!/usr/bin/python\n# -*- coding: iso-8859-15 -*-\n", "iso-8859-15", "5 €"),
        ("# coding: cp1251\n", "utf-8", "да"),
        *(("", "cp1252", words) for words in ("Müller", "Straße", "5 €", "déjà vu", "© 2020", "30°", "£5")),
        ("", "shift_jis", "支払いの再試行は九十秒後に行われます"),
        ("", "utf-8", "\x1b[31m+AGE-\x1b[0m"),
    ],
)
def test_source_in_any_encoding(head, encoding, words, repo, project):
    repo.write("a.py", f'{head}def answer():\n    return "{words}"\n'.encode(encoding))
    assert words in project.search("answer", detail_level="full").hits[0].snippet


@pytest.mark.parametrize(
    ("name", "data", "text"),
    [
        ("a.txt", b"Refunds take\0 five days.", "Refunds take five days."),
        ("a.txt", b"a\0b", "ab"),
        ("a.md", "Müller\0 decides.\n".encode(), "Müller decides."),
        ("a.html", b"<meta charset=iso-8859-1><p>\x93caf\xe9\x94", "“café”"),
    ],
)
def test_a_document_as_it_was_saved(name, data, text, repo, project):
    repo.write(name, data)
    assert project.knowledge("read", source=name).text.strip() == text


def test_a_rewrite_keeps_the_bytes_that_it_cannot_be_sure_of(repo, project):
    repo.write("a.py", "def some_rule(): return 1\n")
    note = project.memorize("Ask Müller about some_rule").memory
    file = note_file(note.id)
    file.write_bytes(file.read_bytes() + b"\xe9\n")
    body = file.read_bytes().rpartition(b"---\n")[2]
    repo.write("a.py", "def some_rule(): return 2\n")
    project.verify(note.id, confirm=True)
    assert project.show(note.id).status == "active"
    assert file.read_bytes().endswith(body)
    assert "Ã".encode() not in file.read_bytes()
    with pytest.raises(codemoor.StorageError, match="Save it as UTF-8"):
        project.share(note.id)
    assert not (repo.root / ".codemoor").exists()


def test_a_note_that_is_not_utf8_survives_export_and_restore(project, tmp_path):
    note = project.memorize("Ask Müller first").memory
    file = note_file(note.id)
    file.write_bytes(saved := file.read_text(encoding="utf-8").encode("cp1252"))
    project.export(str(tmp_path / "backup.jsonl"))
    file.unlink()
    project.restore(str(tmp_path / "backup.jsonl"))
    assert note_file(note.id).read_bytes() == saved


def test_settings_that_are_not_utf8(repo):
    configure("")
    file = home() / "config.toml"
    file.write_bytes(b"# M\xfcller\nhook_budget = 900\n")
    repo.text("config", "hook_budget", "800")
    assert file.read_bytes() == b"# M\xfcller\nhook_budget = 800\n"
    file.write_bytes(b"memories_dir = 'M\xfcller'\n")
    assert "memories_dir holds bytes that are not UTF-8" in repo.run("remember").stderr


def test_a_second_command_detects_no_encoding(repo, monkeypatch):
    monkeypatch.setattr(freshness, "_CLOCK_TICK", 0)
    configure("hook_budget = 900")
    repo.write("a.py", "def some_rule(): return 'Müller'\n".encode("utf-16"))
    with codemoor.open(repo.root) as project:
        project.memorize("some_rule names a person")
        before = project.search("some_rule", detail_level="full").hits, project.remember().memories
    monkeypatch.setitem(sys.modules, "bs4", None)
    with codemoor.open(repo.root) as project:
        assert (project.search("some_rule", detail_level="full").hits, project.remember().memories) == before
