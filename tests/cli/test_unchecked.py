"""A check that could not check says so in its first line, and by its exit code."""

import pytest

CODE = "def settle_batch(rows):\n    return sum(rows)\n"


def checked(repo, *arguments):
    done = repo.run(*arguments)
    return done.returncode, done.stdout.partition("\n")[0]


@pytest.fixture
def shared(repo, project):
    repo.write("pay.py", CODE)
    repo.commit()
    (file,) = project.share(project.memorize("settle_batch sums the rows").memory.id).files
    repo.commit()
    return file


def test_a_check_without_a_bound_note(repo, project):
    nothing = "Nothing was checked against the code"
    assert checked(repo, "verify", "--check")[0] == 4
    project.memorize("Deploys are on Monday")
    code, line = checked(repo, "verify", "--check")
    assert (code, line.startswith(nothing)) == (4, True)


def test_a_shared_note_that_does_not_parse(repo, shared):
    assert checked(repo, "verify", "--check") == (0, "1 memory: 1 active.")
    repo.replace(shared, "format: 1", "format: [1")
    code, line = checked(repo, "verify", "--check")
    assert (code, line.startswith("Could not check 1 unreadable file.")) == (4, True)


@pytest.mark.parametrize("since", [(), ("--since", "HEAD")])
@pytest.mark.parametrize(
    "broken", ["def settle_batch(rows:\n    return sum(rows\n", "<<<<<<< ours\ndef settle_batch(\n", b"\0\1\2" * 99]
)
def test_code_that_cannot_be_read(broken, since, repo, shared):
    repo.write("pay.py", broken)
    code, line = checked(repo, "verify", "--check", *since)
    assert (code, line.startswith("Could not check 1 memory of unknown status.")) == (4, True)


def test_findings_come_before_gaps(repo, project, shared):
    project.memorize("It is not there", anchors=["no_such_name"])
    repo.replace("pay.py", "sum", "max")
    assert checked(repo, "verify", "--check")[0] == 1


def test_drift_and_the_graph_in_a_language_that_they_do_not_read(repo):
    repo.write("cart.rb", "def total\n  ENV['TAX']\nend\n\ndef pay\n  total()\nend\n")
    for command in (["drift"], ["drift", "--check"], ["graph", "get-relationships", "--node-id", "total"]):
        code, line = checked(repo, *command)
        assert (code, line.startswith("Nothing was checked")) == (4, True), line


def test_drift_with_no_use_to_check_and_with_a_declared_one(repo):
    repo.write("pay.py", CODE)
    assert [checked(repo, "drift", *flag)[0] for flag in ((), ("--check",))] == [0, 4]
    repo.write(".env.example", "TAX=\n")
    repo.write("tax.py", "import os\nos.environ['TAX']\n")
    assert checked(repo, "drift", "--check")[0] == checked(repo, "graph", "impact", "--node-id", "settle_batch")[0] == 0


def test_a_shared_note_in_a_subfolder(repo, project, shared):
    repo.write(".codemoor/memories/old/legacy.md", "---\nid: legacy\n---\nA note\n")
    code, line = checked(repo, "verify", "--check")
    assert (code, line.startswith("Could not check 1 unreadable file.")) == (4, True)


@pytest.mark.parametrize("broken", [{"pyproject.toml": "[project"}, {"fee.py": "import os\nos.environ['FEE'\ndef ("}])
def test_drift_with_a_file_that_does_not_parse(broken, repo):
    files = {".env.example": "TAX=\n", "tax.py": "import os, requests\nos.environ['TAX']\n", **broken}
    for path, text in files.items():
        repo.write(path, text)
    assert [checked(repo, "drift", *flag)[0] for flag in ((), ("--check",))] == [0, 4]


@pytest.mark.parametrize("other", [CODE.replace("sum", "max"), ""])
def test_noted_code_on_one_side_of_a_merge_conflict(other, repo, project, shared):
    for ours, theirs in ((CODE, other), (other, CODE)):
        repo.write("pay.py", f"<<<<<<< ours\n{ours}=======\n{theirs}>>>>>>> theirs\n")
        assert [memory.status for memory in project.verify().memories] == ["unknown"]
    repo.write("pay.py", f"<<<<<<< ours\nFEE = 1\n=======\nFEE = 2\n>>>>>>> theirs\n\n\n{CODE}")
    assert project.verify().memories == []


def test_a_shared_note_without_a_stamp_is_unchecked_until_it_is_confirmed(repo, project):
    repo.write("pay.py", CODE)
    repo.write(".codemoor/memories/sums.md", "---\nid: sums\nanchors:\n- ref: pay.py::settle_batch\n---\nIt sums\n")
    assert (project.show("sums").status, project.verify().unknown) == ("active", ["sums"])
    assert checked(repo, "verify", "--check")[0] == 4
    assert checked(repo, "verify", "sums", "--confirm", "--check")[0] == 0
    assert project.verify().memories == []
