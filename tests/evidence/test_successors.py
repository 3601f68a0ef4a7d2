"""What an alarm shows in the place of a note's lines, and where it never looks for them."""

from textwrap import dedent

CONFIGURE = """\
    def configure(options, host):
        options["host"] = host
        options["retries"] = 5
        return options


    def wait(job):
        job.poll()
"""
FETCH = """\
    def fetch(req)
      log(req.verb)
      raise Denied, "blocked #{req.path}" unless req.user
      serve(req)
    end

    def ping(req)
      raise Denied unless req.user
    end
"""


def alarm(repo, project, path, code, note, quote, edits):
    repo.write(path, code)
    repo.commit()
    saved = project.memorize(note, evidence=[{"path": path, "quote": quote}]).memory
    code = dedent(code)
    for old, new in edits.items():
        assert old in code
        code = code.replace(old, new)
    repo.write(path, code)
    memory = project.verify([saved.id]).memories[0]
    assert memory.status == "changed"
    return memory.evidence[0]


def test_a_removed_line_is_shown_alone_in_its_own_function(repo, project):
    edits = {'    options["retries"] = 5\n': "", "job.poll()": "job.poll()\n    time.sleep(5)"}
    shown = alarm(repo, project, "a.py", CONFIGURE, "There are 5 retries", 'options["retries"] = 5', edits)
    assert (shown.symbol, shown.diff) == ("a.py::configure", '-options["retries"] = 5')


def test_the_successor_is_in_the_same_function(repo, project):
    edits = {
        ', "blocked #{req.path}"': "",
        "log(req.verb)": "log(req.verb, req.host, Clock.now, level: :info, tags: TAGS)",
        "def ping(req)": "def ping(req)\n  count(req.path)",
    }
    shown = alarm(repo, project, "a.rb", FETCH, "The Denied error tells `req.path`", "blocked", edits)
    assert shown.symbol == "a.rb::fetch"
    assert "+raise Denied unless req.user" in shown.diff


def test_one_key_does_not_succeed_another(repo, project):
    manifest = '{\n  "scripts": {\n    "build": "tsc",\n    "lint:types": "eslint -c types/rules.json test"\n  }\n}\n'
    edits = {'"lint:types": "eslint -c types/rules.json test"': '"coverage": "c8 --reporter=./test/out.json borp"'}
    shown = alarm(repo, project, "package.json", manifest, "Types are linted by `eslint`", "lint:types", edits)
    assert shown.diff == '-"lint:types": "eslint -c types/rules.json test"'


def test_added_code_is_shown_from_the_notes_own_function(repo, project):
    edits = {
        "    return options": "    remember(options, pool)\n    return options",
        "job.poll()": "job.poll()\n    job.proxy = job.tunnel",
    }
    note = "configure never sets a proxy or a tunnel. Each pool has its own options."
    shown = alarm(repo, project, "a.py", CONFIGURE, note, 'options["host"] = host', edits)
    assert (shown.symbol, shown.diff) == ("a.py::configure", "+remember(options, pool)")


def test_code_is_not_followed_into_a_bundle(repo, project):
    code = "function pause(attempt, options) {\n  const base = options.delay || 250;\n  return base * attempt;\n}\n"
    repo.write("lib/pause.js", code + "function other() {}\n")
    repo.commit()
    evidence = [{"path": "lib/pause.js", "quote": "options.delay || 250"}]
    saved = project.memorize("`pause` waits 250 ms by default", evidence=evidence).memory
    repo.write("lib/pause.js", "function other() {}\n")
    repo.write("dist/bundle.js", code)
    repo.commit()
    memory = project.verify([saved.id]).memories[0]
    assert memory.status in ("changed", "stale")
    assert "dist/bundle.js" not in {one.path for one in (*memory.anchors, *memory.evidence)}


def test_a_bare_name_does_not_bind_to_a_member_in_a_declaration_file(repo, project):
    repo.write("types/route.d.ts", "export interface RouteOptions {\n  preHandler?: Hook;\n  getUri(): string;\n}\n")
    repo.commit()
    assert not project.memorize("A `preHandler` hook may not call `getUri`").memory.anchors
    named = project.memorize("`RouteOptions.preHandler` is optional").memory
    assert [one.path for one in named.anchors] == ["types/route.d.ts"]


def test_a_new_function_that_looks_a_little_alike_is_no_successor(repo, project):
    code = 'def start(threads):\n    check()\n    raise ValueError("Number of threads must be positive")\n'
    edits = {
        '    raise ValueError("Number of threads must be positive")': (
            '    run(threads)\n\n\ndef enter(folder, base):\n    check()\n    raise ValueError("That is no folder")'
        )
    }
    shown = alarm(repo, project, "a.py", code, "The number of threads has to be positive", "ValueError", edits)
    assert shown.symbol == "a.py::start"
    assert "folder" not in shown.diff
