import json

import pytest

from codemoor.api.operations import SEARCH

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
SMOOTH = 'def smooth_rainfall(series, days=7):\n    """Rolling "mean"."""\n    return series.rolling(days).mean()\n'


def notebook(split=True, picture=20_000, language="python", code=SMOOTH, source_key="source"):
    def cell(kind, source, **more):
        key = source_key if kind == "code" else "source"
        return {"cell_type": kind, "metadata": {}, **more, key: source.splitlines(True) if split else source}

    data = {"image/png": "iVBO" * (picture // 4), "application/json": {"source": ["zebra"], "cell_type": "code"}}
    cells = [
        cell("markdown", "# Weather\n\nGauges along the coast.", attachments={"a.png": {"text/plain": "zebra"}}),
        cell("code", f"%matplotlib inline\n!pip install (pandas\nstation_login = '{TOKEN}'", outputs=[]),
        cell("code", code, outputs=[{"data": data, "text": ['zebra "source": ["zebra"]\n']}]),
    ]
    return {"cells": cells, "metadata": {"kernelspec": {"language": language}}, "nbformat": 4}


def saved(content):
    return json.dumps(content, indent=1)


def conflicted():
    sides = '   "outputs": [\n<<<<<<< HEAD\n    {"text": "zebra"},\n=======\n>>>>>>> main\n'
    return saved(notebook()).replace('   "outputs": [\n', sides)


FORMS = {
    "as Jupyter saves it": lambda: saved(notebook()),
    "one line": lambda: json.dumps(notebook(), separators=(",", ":")),
    "BOM and CRLF": lambda: "\ufeff" + saved(notebook(code=SMOOTH.replace("\n", "\r\n"))).replace("\n", "\r\n"),
    "source as a string": lambda: saved(notebook(split=False)),
    "huge outputs": lambda: saved(notebook(picture=3_000_000)),
    "cut short": lambda: saved(notebook()).rpartition("   ]")[0],
    "merge conflict": conflicted,
    "keys in another order": lambda: saved({"cells": [dict(reversed(cell.items())) for cell in notebook()["cells"]]}),
    "third version": lambda: saved({"worksheets": [{"cells": notebook(source_key="input")["cells"]}], "nbformat": 3}),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_notebook_is_searched_by_cell(repo, project, form):
    text = FORMS[form]()
    (repo.root / "rain.ipynb").write_bytes(text.encode())
    repo.write("README.md", "Notes on smooth rainfall.\n")
    result = project.search("smooth_rainfall")
    hit, lines = result.hits[0], text.split("\n")
    assert (hit.path, hit.kind, hit.signature) == ("rain.ipynb", "cell", "cell 3: smooth_rainfall")
    assert hit.snippet == SMOOTH.rstrip()
    assert "def smooth_rainfall" in lines[hit.start_line - 1] and "rolling(days)" in lines[hit.end_line - 1]
    assert f"cell 3: smooth_rainfall\n{hit.start_line}: def smooth_rainfall(" in SEARCH.reply(result, {}, False, "")
    (declared,) = project.grep(symbol="smooth_*").hits
    assert (declared.start_line, declared.end_line) == (hit.start_line, hit.end_line)
    assert project.search("gauges").hits[0].signature == "cell 1: Weather"
    assert project.search("station login", mode="code").hits[0].snippet == "station_login = '[secret]'"
    assert project.search("zebra").hits == []


def test_other_kernels_and_files_that_are_no_notebooks(repo, project):
    repo.write("rust.ipynb", saved(notebook(language="Rust", code="fn drain_gauge() {}")))
    repo.write("r.ipynb", saved(notebook(language="R", code="plot_snowfall <- function(x) x # \ud800")))
    for name, text in {
        "empty": "",
        "list": "[1]",
        "deep": '{"outputs":' + "[" * 99_999,
        "null": '{"source":null}',
    }.items():
        repo.write(f"{name}.ipynb", text)
    repo.write("odd.ipynb", saved({"cells": [{"cell_type": "raw"}, {"cell_type": "code", "source": "def ebb(): 1"}]}))
    assert project.search("ebb").hits[0].signature == "cell 2: ebb"
    assert project.search("drain_gauge").hits[0].signature == "cell 3: drain_gauge"
    assert project.search("snowfall").hits[0].snippet == "plot_snowfall <- function(x) x # ?"


def test_a_note_on_a_notebook_rests_on_the_lines_of_its_file(repo, project):
    repo.write("rain.ipynb", saved(notebook(picture=0)))
    line = project.search("smooth_rainfall").hits[0].start_line
    project.memorize("Rainfall is smoothed over a week.", anchors=["rain.ipynb"], evidence=[f"rain.ipynb:{line}"])
    repo.write("rain.ipynb", saved(notebook(picture=3_000_000)))
    assert [note.status for note in project.search("smooth_rainfall").notes] == ["active"]
    repo.write("rain.ipynb", saved(notebook(code=SMOOTH.replace("=7", "=30"))))
    assert [note.status for note in project.search("smooth_rainfall").notes] == ["changed"]
