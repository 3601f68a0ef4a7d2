"""Hooks judge a note again only after a change near its code. They must still know where that code is."""

import re
import sqlite3
from contextlib import closing

from hook_events import Conversation
from support import home, note_file

FAR = "".join(f"\n\ndef step_{number}(value):\n    return value + {number}\n" for number in range(30))
LEDGER = f"""RATE = 3
{FAR}

class Ledger:
    def balance(self):
        return sum(self.entries)

    def charge(self, amount):
        total = amount * RATE
        return total
"""


def test_a_note_is_shown_at_its_own_edits_however_the_file_has_changed_around_it(repo, project):
    repo.write("ledger.py", LEDGER)
    repo.commit()
    note = project.memorize("A charge is 3 times the amount, and is never rounded.", anchors=["charge"]).memory.id

    def marks(old, new):
        """What a new session is told of the note at that edit."""
        text = Conversation(repo, name=new).edit("ledger.py", old, new)
        return re.findall(rf"^- {note} \[INFERRED\] (?:\[(.*?)\] )?", text, re.MULTILINE)

    assert note in Conversation(repo).read("ledger.py")
    assert marks("return value + 1\n", "pass\n" + "    pass\n" * 7) == []
    repo.replace("ledger.py", "def step_20(value):\n    return value + 20\n", "")
    assert marks("return sum(self.entries)", "return 0") == []
    assert marks("return total", "return total  # In cents.") == [""]
    assert marks("return value + 2\n", "return value\n") == []
    assert marks("RATE = 3", "RATE = 4") == [""]
    assert marks("return value + 3\n", "value += 3\n    return value\n") == []
    assert marks("# In cents.", "# In whole cents.") == ["code changed since"]
    repo.git("checkout", "--", ".")
    assert marks("total = amount", "total = +amount") == [""]
    repo.git("checkout", "--", ".")
    assert marks("return value + 4\n", "return rounded(value)\n") == [""]


def test_a_note_that_was_edited_in_place_is_read_again_at_the_next_prompt(repo, project):
    repo.write("ledger.py", LEDGER)
    repo.commit()
    note = project.memorize("Finance signs off on Fridays.").memory.id
    talk, file = Conversation(repo), note_file(note)
    assert talk.shell("npm install") == ""
    file.write_text(file.read_text().replace("---\n", "---\ntriggers:\n- command: npm\n", 1))
    talk.prompt("Rename the dashboard")
    assert note in talk.shell("npm install")


def test_nothing_that_was_watched_for_a_note_stays_once_it_is_forgotten(repo, project):
    repo.write("ledger.py", LEDGER)
    repo.commit()
    note = project.memorize("A charge is never rounded for Contoso.", anchors=["charge"]).memory.id

    def watches():
        found = []
        for file in home().rglob("*.sqlite*"):
            if not file.name.endswith(("-wal", "-shm")):
                with closing(sqlite3.connect(file)) as cache:
                    found += cache.execute("SELECT value FROM entries WHERE space LIKE '%watches%'")
        return [value for (value,) in found if note.encode() in value]

    assert note in Conversation(repo).edit("ledger.py", "return total", "return total  # In cents.")
    assert watches()
    project.forget(memory_id=note, confirm=True)
    assert not watches()
