"""What moves a note up in a recall, besides its own words."""

import pytest


def recalled(project, query):
    return [memory.content for memory in project.remember(query).memories]


@pytest.mark.parametrize("session", [None, "planning"])
def test_a_reply_gains_from_its_question_in_a_named_session_and_not_on_a_branch(repo, project, session):
    reply = "The slow queue, since March."
    repo.commit()
    for text in ("Queue names are short.", "Lunch is at noon.", "Which queue takes refund jobs?", reply):
        project.memorize(text, session=session)
    repo.git("switch", "-qc", "elsewhere")
    assert (reply in recalled(project, "which queue takes refund jobs")[:2]) == bool(session)


def test_a_traceback_finds_the_note_on_its_frame_before_others_in_that_file(repo, project):
    repo.write("shop/billing.py", "def settle(order):\n    return order.total\n\n\ndef refund(order):\n    return 0\n")
    repo.commit()
    for text, name in (("Totals already include tax.", "settle"), ("Nothing is paid back yet.", "refund")):
        project.memorize(text, anchors=[name], tags=["money"])
    frame = 'File "/srv/app/shop/billing.py", line 2, in {}\nAttributeError: NoneType'
    assert recalled(project, frame.format("settle")) == ["Totals already include tax.", "Nothing is paid back yet."]
    assert recalled(project, frame.format("refund")) == ["Nothing is paid back yet.", "Totals already include tax."]
