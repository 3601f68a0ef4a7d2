"""The map shows the notes on its code, and recall finds a note through its code."""

import pytest
from support import Folder, ids

import codemoor

SOURCE = """
def shrink_image(image):
    return image.resize((64, 64), resample=LANCZOS)


def make_avatar(upload):
    return shrink_image(decode(upload))


def unrelated():
    return 1
"""


@pytest.fixture
def note(repo, project):
    repo.write("pictures.py", SOURCE)
    repo.commit()
    project.memorize("Releases go out on Tuesday")
    return project.memorize("Legal signed off on this; ask before touching it", anchors="shrink_image").memory.id


def test_every_view_of_the_map_carries_the_note_even_after_a_rename(note, repo, project):
    repo.replace("pictures.py", "shrink_image", "thumbnail")
    hits = project.search("resize an image", max_results=50).hits + project.grep("$A.resize($$$)").hits
    assert {hit.symbol: hit.memories for hit in hits if hit.memories} == {"pictures.py::thumbnail": [note]}
    assert hits[-1].memories == [note]
    assert [one.memories for one in project.signatures("pictures.py").files[0].symbols] == [[note], [], []]
    assert project.graph("get-node", node_id="thumbnail").nodes[0].memories == [note]
    line = f"note {note} [INFERRED] [moved] > Legal signed off on this; ask before touching it"
    for command in (
        ["search", "thumbnail"],
        ["grep", "--symbol", "thumb*"],
        ["signatures", "*.py"],
        ["graph", "search", "--query", "thumbnail"],
    ):
        assert repo.text(*command).count(line) == 1


def test_a_superseded_or_forgotten_note_leaves_the_map(note, project):
    newer = project.memorize("Anyone may change it now", anchors="shrink_image", supersedes=note).memory.id
    assert project.search("shrink_image").hits[0].memories == [newer]
    project.forget(newer, confirm=True)
    assert project.search("shrink_image").hits[0].memories == [note]


def test_a_hit_carries_the_notes_on_its_class_and_file(repo, project):
    repo.write("a.py", "class Cart:\n    def total(self): ...\n\n    def clear(self): ...\n")
    on_file, on_class, _ = (
        project.memorize(f"About {one}.", anchors=[one, "."]).memory.id for one in ("a.py", "Cart", "clear")
    )
    assert project.search("total").hits[0].memories == [on_class, on_file]
    assert project.signatures("a.py").files[0].memories == [on_file]


def test_impact_lists_the_notes_at_risk(note, repo, project):
    on_caller = project.memorize("make_avatar must stay square").memory.id
    project.memorize("Nothing calls this", anchors="unrelated")
    assert ids(project.graph("impact", node_id="shrink_image").notes) == [note, on_caller]
    assert "Notes that the change puts at risk:" in repo.text("graph", "impact", "--node-id", "shrink_image")


@pytest.mark.parametrize("query", ["thumbnail", "media/thumbs.py", "what about thumbs.py?", "lanczos resample"])
def test_recall_finds_a_note_through_its_present_code(query, note, repo, project):
    repo.write("media/thumbs.py", SOURCE.replace("shrink_image", "thumbnail"))
    (repo.root / "pictures.py").unlink()
    assert ids(project.remember(query).memories) == [note]
    assert ids(project.remember(related_files="media").memories) == [note]
    assert project.remember(related_files="other.py").memories == []


def test_recall_matches_the_meaning_of_the_code(model, note, project):
    assert ids(project.remember("scaling pictures to a smaller size").memories) == [note]
    assert project.remember("database connection pooling").memories == []


def test_a_note_saved_above_several_repositories_belongs_to_the_one_that_it_is_about(tmp_path):
    for name in "ab":
        Folder(tmp_path / "code" / name).init(f"git@example.com:acme/{name}.git").write(
            "x.py", f"def only_in_{name}(): ...\n"
        )
    with codemoor.open(tmp_path / "code") as above:
        note = above.memorize("only_in_b is slow").memory
        assert above.remember("slow").memories[0].anchors[0].symbol == "b/x.py::only_in_b"
        (tmp_path / "code/b/x.py").write_text("def only_in_b(): return 1\n")
        assert above.verify(note.id, confirm=True).memories[0].status == "active"
    (inside,) = Folder(tmp_path / "code" / "b").json("recent")["memories"]
    assert (inside["id"], inside["status"], inside["anchors"][0]["ref"]) == (note.id, "active", "x.py::only_in_b")
    assert Folder(tmp_path / "code" / "a").json("recent")["memories"] == []
