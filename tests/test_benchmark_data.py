"""The benchmarks read the public data sets as their authors publish them. The samples here are made up."""

import json

import pytest
from harness.memory_sets import MemorySet, Note, Question, conversations
from harness.query_sets import Query, Span, file_queries, labelled_queries


def test_locomo_gives_the_measured_conversations_and_their_answerable_questions(tmp_path):
    conversation = {
        "speaker_a": "Ann",
        "session_10": [{"speaker": "Bo", "dia_id": "D10:1", "text": "Look!", "blip_caption": "a photo of a kite"}],
        "session_10_date_time": "9:00 am on 2 June, 2023",
        "session_2": [{"speaker": "Ann", "dia_id": "D2:1", "text": "I sew."}],
    }
    questions = [
        {"question": "Who made the kite?", "evidence": ["D2:1; D10:1", "D2:1", "D9:9"], "category": 1},
        {"question": "What does Bo sew?", "evidence": ["D2:1"], "category": 5},
        {"question": "Is Ann tall?", "evidence": [], "category": 3},
    ]
    samples = [{"sample_id": name, "conversation": conversation, "qa": questions} for name in ("conv-30", "conv-99")]
    file = tmp_path / "locomo10.json"
    file.write_text(json.dumps(samples))
    notes = [Note("D2:1", "Ann: I sew.", "session_2"), Note("D10:1", "Bo: Look! a photo of a kite", "session_10")]
    assert conversations(file) == [MemorySet("30", notes, [Question("Who made the kite?", ["D2:1", "D10:1"])])]


def test_sembles_annotations_read_as_the_tables_do(tmp_path):
    expected = [Query("open a kite", [Span("kite.js", 3, 9), Span("wind.js"), Span("line.js")])]
    (tmp_path / "table.tsv").write_text("semantic\topen a kite\tlib/kite.js:3-9|lib/wind.js\tlib/line.js\n")
    relevant = [{"path": "lib/kite.js", "start_line": 3, "end_line": "9"}, {"path": "lib/wind.js"}]
    annotation = {"query": "open a kite", "relevant": relevant, "secondary": ["lib/line.js"]}
    (tmp_path / "original.json").write_text(json.dumps([annotation]))
    assert labelled_queries(tmp_path, "original", "lib/") == labelled_queries(tmp_path, "table", "lib/") == expected
    with pytest.raises(SystemExit, match=r"has no flask\.json"):
        file_queries(tmp_path)
