import os
import sys
import time
from datetime import UTC, datetime

import pytest
from mock_github import MockGitHub, said
from support import configure, stored_bytes

import codemoor
from codemoor.core import limits
from codemoor.core.errors import InputError

TOKEN = "made-up-token"
DECISION = "We chose polling because the gateway drops idle sockets."
CAUSE = "The root cause is a stale cursor."
WARNING = "Be careful: never call settle twice."
ISSUE = "/repos/acme/payments/issues/7"


@pytest.fixture
def github(repo, monkeypatch):
    repo.git("remote", "add", "origin", "git@github.com:acme/payments.git")
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    with MockGitHub() as server:
        configure(f'github_url = "{server.url}/api/v3"')
        yield server


@pytest.fixture
def project(github, project):
    return project


def proposed(project, source="#7"):
    return [proposal.content for proposal in project.ingest(source).proposals]


def refusal(project, source="#7"):
    with pytest.raises(InputError) as raised:
        project.ingest(source)
    assert project.proposals().proposals == []
    return str(raised.value)


def tokens(github):
    return {headers["Authorization"] for _, headers in github.requests}


def test_a_pull_request_is_read_whole_and_no_patch_or_token_is_kept(github, repo, project):
    repo.write("ledger.py", "def post():\n    return 1\n")
    repo.write("gateway.py", "def poll():\n    return 2\n")
    repo.commit()
    github.page_size = 2
    page = github.thread(
        7,
        DECISION,
        comments=["LGTM", said(None), "Thanks!", "+1", said(CAUSE, user=None)],
        reviews=[said("Never retry a refund.", state="PENDING"), said("Never log the card number.", "bo")],
        review_comments=[
            said(WARNING, "cy", path="ledger.py"),
            said("Never round early.", path="ledger.py", pull_request_review_id=6),
        ],
        files=["gateway.py", "ledger.py"],
    )
    proposals = project.ingest(page).proposals
    assert [(one.content, one.memory_type, one.author, one.origin) for one in proposals] == [
        (DECISION, "decision", "ana", page),
        (CAUSE, "bug_fix", "ghost", f"{page}#issuecomment-5"),
        ("Never log the card number.", "learning", "bo", f"{page}#pullrequestreview-7"),
        (WARNING, "learning", "cy", f"{page}#discussion_r8"),
    ]
    assert {one.created_at for one in proposals} == {datetime(2026, 3, 4, 5, 6, 7, tzinfo=UTC)}
    assert proposals[3].anchors[0].path == "ledger.py"
    assert tokens(github) == {f"Bearer {TOKEN}"}
    assert not any(text in stored_bytes() for text in (TOKEN.encode(), b"patch line"))


def test_every_spelling_names_the_same_thread(github, project):
    page = github.thread(7, DECISION, files=[])
    assert proposed(project) == [DECISION]
    endings = ("/", "/files", "/files#diff-1", "#issuecomment-3", "?w=1")
    others = ("acme/payments#7", f"{github.url}/acme/payments/issues/7", page.replace("//", "//www."))
    for source in (*(page + ending for ending in endings), *others):
        again = project.ingest(source)
        assert (again.proposals, again.known) == ([], 1), source


def test_a_source_that_is_no_known_thread_is_refused_unasked(github, repo, project):
    for source in ("#", "#0", "#seven", "https://github.com/acme/payments", "https://github.com/acme/../issues/7"):
        assert "names no issue or pull request" in refusal(project, source)
    assert "set github_url" in refusal(project, "https://other.invalid/acme/payments/pull/7")
    repo.git("remote", "remove", "origin")
    with codemoor.open(repo.root) as without_remote:
        assert "no GitHub remote" in refusal(without_remote)
    assert github.requests == []


def test_the_web_address_serves_as_the_setting(github, repo):
    configure(f'github_url = "{github.url}/"')
    github.thread(7, DECISION)
    assert [one["content"] for one in repo.json("ingest", "#7")["proposals"]] == [DECISION]


def test_a_test_that_forgets_the_mock_cannot_reach_github(project):
    configure("")
    with codemoor.open(project.root) as unconfigured, pytest.raises(NameError, match="_PUBLIC_API"):
        unconfigured.ingest("#7")


@pytest.mark.skipif(sys.platform == "win32", reason="the fake gh is a shell script")
def test_the_token_comes_from_variables_then_gh_then_nowhere(github, project, user, tmp_path, monkeypatch):
    github.thread(7, DECISION)
    (gh := tmp_path / "bin" / "gh").write_text('#!/bin/sh\n[ "$1 $2 $3" = "auth token --hostname" ] && echo "gh-$4"\n')
    gh.chmod(0o755)
    monkeypatch.delenv("GH_PATH")
    monkeypatch.setenv("GH_TOKEN", "second")
    monkeypatch.setenv("GH_ENTERPRISE_TOKEN", "own")

    def sent():
        github.requests.clear()
        project.ingest("#7")
        return tokens(github)

    for variable in ("GH_ENTERPRISE_TOKEN", "GITHUB_TOKEN", "GH_TOKEN"):
        assert sent() == {f"Bearer {os.environ[variable]}"}
        monkeypatch.delenv(variable)
    assert sent() == {"Bearer gh-127.0.0.1"}
    gh.write_text("#!/bin/sh\necho unknown\nexit 1\n")
    assert sent() == {None}


def test_the_token_of_the_users_own_server_does_not_go_to_github_com(github, project, monkeypatch):
    github.thread(7, DECISION)
    monkeypatch.setattr("codemoor.ingest.github_api._PUBLIC_API", f"{github.url}/api/v3", raising=False)
    configure('github_url = "https://github.example.invalid"')
    with codemoor.open(project.root) as configured:
        configured.ingest("https://github.com/acme/payments/issues/7")
        assert tokens(github) == {None}
        monkeypatch.setenv("GH_ENTERPRISE_TOKEN", "own")
        configured.ingest("https://github.com/acme/payments/issues/7")
    assert tokens(github) == {None, f"Bearer {TOKEN}"}


def test_a_moved_thread_is_followed_and_stays_the_same_thread(github, project):
    github.thread(9, None, [DECISION], repository="acme/billing")
    github.faults[ISSUE] = [(301, {"Location": f"{github.url}/api/v3/repos/acme/billing/issues/9"}, {})]
    assert proposed(project) == [DECISION]
    assert proposed(project, "acme/billing#9") == []


def test_no_redirect_or_link_leads_to_another_server(github, project):
    github.thread(7, DECISION)
    with MockGitHub() as other:
        github.faults = {
            ISSUE: [(301, {"Location": other.url}, {})],
            "/comments": [(200, {"Link": f'<{other.url}>; rel="next"'}, [])],
        }
        assert all("another server" in refusal(project) for _ in range(2))
    assert other.requests == []


def test_a_server_elsewhere_is_asked_through_the_users_proxy(github, repo, monkeypatch):
    configure('github_url = "http://git.example.test"')
    monkeypatch.setenv("http_proxy", github.url)
    with codemoor.open(repo.root) as project, pytest.raises(codemoor.InputError, match="answered 404"):
        project.ingest("http://git.example.test/acme/payments/issues/7")
    assert [path for path, _ in github.requests] == [f"http://git.example.test/api/v3{ISSUE}"]


def test_a_failure_at_any_point_names_its_cause_and_proposes_nothing(github, project):
    github.thread(7, DECISION, files=[])
    spent = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time()) + 590)}
    for end, reply, expected in (
        (ISSUE, (401, {}, {"message": f"Bad credentials {TOKEN}"}), "Renew the token from GITHUB_TOKEN"),
        (ISSUE, (403, {}, {"message": "SAML enforcement"}), '403 "SAML enforcement"'),
        (ISSUE, (404, {}, {"message": "Not Found"}), "does not exist or is private"),
        (ISSUE, (410, {}, {}), "It was deleted"),
        (ISSUE, (200, {}, b"<html>Sign in</html>"), "malformed"),
        (ISSUE, (200, {}, {}), "malformed"),
        ("/comments", (200, {}, b"[" * 100_000), "malformed"),
        ("/comments", (200, {}, [None]), "malformed"),
        ("/reviews", (502, {}, b"Bad gateway"), "502 for acme/payments#7. Try again later"),
        ("/reviews", (429, {"Retry-After": "45"}, {}), "Try again in 45 seconds"),
        ("/reviews", (403, {}, {"message": "You have exceeded a secondary rate limit."}), "Try again in 1 minute"),
        ("/files", (403, spent, {}), "Try again in 10 minutes"),
    ):
        github.faults = {end: [reply]}
        message = refusal(project)
        assert expected in message and TOKEN not in message


def test_a_short_rate_limit_is_waited_for_once(github, project):
    github.thread(7, DECISION)
    limited = (403, {"Retry-After": "0"}, {})
    github.faults[ISSUE] = [limited, limited, limited]
    assert "rate limit" in refusal(project)
    assert proposed(project) == [DECISION]


def test_too_many_pages_and_a_slow_server_are_refused(github, project, monkeypatch):
    github.page_size = 1
    github.thread(7, DECISION, ["+1"] * (limits.GITHUB_PAGES + 1))
    assert "more than 30 pages" in refusal(project)
    monkeypatch.setattr(limits, "GITHUB_SECONDS", 0.2)
    github.hangs = True
    assert "took over 0.2 s" in refusal(project)


def test_refused_file_names_are_done_without(github, project):
    github.thread(7, DECISION, files=["ledger.py"])
    github.faults["/files"] = [(403, {}, {"message": "Resource not accessible by personal access token"})]
    ingested = project.ingest("#7")
    assert [one.content for one in ingested.proposals] == [DECISION]
    assert any("did not list the changed files" in warning for warning in ingested.warnings)


def test_the_likeliest_file_comes_first_and_another_repository_binds_none(github, repo, project):
    for number, path in enumerate(("tests/test_a.py", "src/a.py", "src/cursor.py", "src/old.py")):
        repo.write(path, f"VALUE = {number}\n")
    repo.commit()
    renamed = {"filename": "src/new.py", "previous_filename": "src/old.py", "status": "renamed"}
    files = [{"filename": "src/gone.py", "status": "removed"}, "tests/test_a.py", "src/a.py", "src/cursor.py", renamed]
    github.thread(7, DECISION, [CAUSE, "Never import new.py early."], files=files)
    github.thread(7, WARNING, files=files, repository="other/library")
    firsts = [one.anchors[0].path for one in project.ingest("#7").proposals]
    assert firsts == ["src/a.py", "src/cursor.py", "src/old.py"]
    assert [one.anchors for one in project.ingest("other/library#7").proposals] == [[]]


STATEMENTS = {
    "decision": (
        "We chose X because Y",
        "We decided against a queue, e.g. Kafka, for now.",
        "Let's go with cursors because offsets skip rows.",
        "I don't think the client should retry on a timeout. If we did that, refunds would repeat.",
        "Decision: amounts stay in cents.",
        "We use `a ? b. C` since the parser wants it.",
    ),
    "bug_fix": (
        "The root cause is Z",
        "The double charge was caused by a retry without a key. The fix is to send one.",
        "The worker reads the flag early. This fails because the flag is set later.",
        "The root cause of your issue is a typo, so no response is sent.",
        "**Root cause:** the lock is released too early.",
    ),
    "learning": (
        "Be careful: never call A twice",
        "Don't reorder these calls, otherwise the ledger is locked.",
        "**Never cache /users/{id} twice**",
        "Never embed fonts.",
        "`flush` must be called before `close`.",
        "Note that the sandbox only works with test cards.",
    ),
    "security": ("Never log the signing secret.",),
    "performance": ("Beware, this loop is quadratic in the number of rows.",),
}


def test_statements_come_through_verbatim_and_typed(github, project):
    cases = [(text, kind) for kind, texts in STATEMENTS.items() for text in texts]
    for number, (text, kind) in enumerate(cases, 1):
        github.thread(number, text)
        assert [(one.content, one.memory_type) for one in project.ingest(f"#{number}").proposals] == [(text, kind)]


def test_a_statement_is_lifted_out_of_what_surrounds_it(github, project):
    for number, (form, text) in enumerate(
        (
            ("LGTM, but {} Thanks!", "never call `open` twice."),
            ("Fixes #3: {}", "the root cause is a holiday in the calendar."),
            ("@bo {} Could you check?", "We chose UTC because of daylight saving."),
            ("\ufeff## Notes\r\n<!-- Why?\r\n```\r\n-->\r\n- {}\r\n- [x] Tests\r\n", "We chose JSON because of tools."),
            ("> Why not a map?\n{}\n```py\nx = 1\n```", "We chose a list because order matters."),
            ("On Monday, Bo wrote:\n> Why?\n\n{}\n\nSent from my phone", "We chose gzip because it is everywhere."),
            ("### Root cause\n\n{}\n\nMore to come.", "The cache outlives its owner."),
            ("> [!WARNING]\n> {}", "Old clients lose their sessions."),
            ("nit: spacing\n\n{}", "Never strip `<!--` from a body."),
        ),
        1,
    ):
        github.thread(number, form.format(text))
        assert proposed(project, f"#{number}") == [text]


def test_noise_is_never_proposed(github, project):
    forms = (
        *("> {}", "<!-- {} -->", "<!--\n\n{}", "- [x] {}", "- [ ] Read\n  {}", "```\n{}\n```", "~~~\n{}", "    {}"),
        *("```suggestion\n{}\n```", "````\n```\n{}\n```\n````", "<details>\n\n{}\n</details>", "<pre>{}</pre>"),
        *("nit: {}", "**Nitpick:** {}", "/hold {}", "ValueError: {}", "| {} |", "Ok\n\n-- \n{}"),
        "Ok\n\nOn Mon, 2 Mar 2026, Bo <bo@example.com>\nwrote:\n{}",
    )
    chatter = (
        *("LGTM", "Thanks, I never noticed that!", "cc @bo", "Do you know if the root cause is the cache?"),
        *("Never mind, it works now.", "I decided to close this.", "Not sure the root cause is the cache."),
        *("Please describe why we chose this because reviewers ask.", "a " * 30_000, "`" * 60_000, "." * 60_000),
    )
    github.thread(
        7,
        None,
        [
            *(form.format(DECISION) for form in forms),
            *chatter,
            *(said(DECISION, login) for login in ("dependabot[bot]", "codecov-commenter", "k8s-ci-robot")),
            said(DECISION, user={"login": "helper", "type": "Bot"}),
            said(DECISION, minimized={"reason": "spam"}),
            said(CAUSE, "talbot"),
        ],
    )
    assert proposed(project) == [CAUSE]


def test_repeats_collapse_and_a_long_thread_gives_a_handful(github, project):
    different = ["Never call `settle` twice.", "Never call `refund` twice."]
    github.thread(7, DECISION, [DECISION.upper(), f"As I said, w{DECISION[1:]}", *different])
    assert proposed(project) == [DECISION, *different]
    github.thread(8, None, [f"Never call `step_{number}` twice." for number in range(50)])
    ingested = project.ingest("#8")
    assert len(ingested.proposals) == limits.THREAD_PROPOSALS
    assert any("38 more statements" in warning for warning in ingested.warnings)
