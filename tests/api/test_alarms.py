"""What a reader is told of a note's standing, and of the change that puts it in doubt."""

from codemoor.api.render.notes import verification_reply
from codemoor.api.render.reply import fit

STEPS = "".join(f"    step{number} = prepare(source, {number})\n" for number in range(40))
LOADER = f"def load_models(source):\n{STEPS}    models = fetch_all(source)\n    return models\n"


def alarm(project, *notes):
    return fit(verification_reply(project.verify(notes)), [])


def short_head(repo):
    return repo.git("rev-parse", "HEAD")[:12]


def test_the_commit_and_the_lines_are_those_that_bear_on_the_note(repo, project):
    repo.write("loader.py", LOADER)
    repo.commit()
    note = project.memorize("load_models does no lazy loading").memory.id
    options = ", ".join(f"option{number}=None" for number in range(20))
    repo.replace("loader.py", "fetch_all(source)", f"fetch_all(source, {options}, lazy=True)")
    repo.replace("loader.py", "prepare(source, 1", "prepare(source, 0, 1")
    assert "uncommitted" in alarm(project, note)
    deciding = short_head(repo.commit("Load on demand"))
    repo.replace("loader.py", "prepare(", "arrange(")
    repo.commit("Tidy up")
    repo.git("mv", "loader.py", "models.py")
    repo.commit("Rename the file")

    text = alarm(project, note)
    assert "lazy=True" in text
    assert "| -models = fetch_all(source)\n" in text
    assert f"commit {deciding} Load on demand" in text
    assert not any(word in text for word in ("Tidy", "Rename", "uncommitted"))
    assert f'verify(memory_ids=["{note}"], confirm=true)' in text


def test_a_setting_that_went_false_is_one_short_look(repo, project):
    repo.write("package.json", '{\n  "name": "shop",\n  "engines": {\n    "node": "22.11"\n  }\n}\n')
    repo.write("db.ini", "[db]\nurl = postgres://app:Xk29fjqLm3pz@one/shop\n")
    repo.commit()
    node = project.memorize("The shop needs Node 22.11", evidence=["package.json:4"]).memory.id
    host = project.memorize("The database is on host one", evidence=["db.ini:2"]).memory.id
    rule = project.memorize("Always use Node 22.11", evidence=["package.json:4"], source="user_confirmed").memory.id
    project.memorize("Deploys happen on Tuesdays")
    repo.replace("package.json", "22.11", "24.1")
    repo.replace("db.ini", "@one", "@two")
    commit = short_head(repo.commit("Move to Node 24"))

    text = alarm(project, node)
    assert len(text) < 600
    assert f'commit {commit} Move to Node 24)\n    | -"node": "22.11"\n    | +"node": "24.1"\n' in text
    assert "@two" in alarm(project, host)
    assert "Xk29fjqLm3pz" not in alarm(project, host)
    assert "stays in force" in alarm(project, rule)
    assert "verify(" not in alarm(project, rule)
    for _ in range(2):
        text = alarm(project)
        assert text.startswith("4 memories: 2 changed, 1 active, 1 unchecked.")
        assert text.count("Still true") == 1
    confirmed = verification_reply(project.verify([node, host], confirm=True))
    assert fit(confirmed, []) == "2 memories: 2 active. Confirmed 2."


def test_a_field_and_its_line_are_one_change(repo, project):
    repo.write("schema.prisma", "model User {\n  id Int @id\n  email String @unique\n}\n")
    repo.commit()
    note = project.memorize("`User.email` is unique").memory.id
    repo.replace("schema.prisma", " @unique", "")
    assert alarm(project, note).count("-email String @unique") == 1


def test_a_note_that_nothing_checks_says_so(repo, project):
    repo.write("pay.py", "def charge(order):\n    return order.total\n")
    note = project.memorize("Ask Finance before Friday", anchors=["pay.py"]).memory.id
    for command in (["remember", "Finance"], ["show", note], ["search", "charge"], ["signatures", "pay.py"]):
        assert f"{note} [INFERRED] [unchecked]" in repo.text(*command), command
