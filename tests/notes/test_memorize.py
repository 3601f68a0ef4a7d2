import pytest
from support import ids, note_file, stored_bytes

import codemoor

ENCRYPTED_KEY = "-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,AB12\n\n{}"


def test_notes_with_the_same_title_are_all_kept(project):
    for title, content in (
        ("Retry policy", "Three times"),
        ("Retry policy", "With jitter"),
        ("retry-policy!", "Never on 400"),
    ):
        assert project.memorize(content, title=title).created
    assert len(project.remember().memories) == 3


def test_a_repeat_is_not_saved_again_but_adds_what_is_new(project):
    first = project.memorize("The webhook timeout is 30s.", tags="webhooks").memory
    again = project.memorize("webhook  timeout is 30s", tags="limits", source="user_confirmed")
    assert (again.created, again.memory.id, again.memory.content) == (False, first.id, first.content)
    assert (again.memory.source, again.memory.importance) == ("user_confirmed", 0.9)
    assert {"webhooks", "limits"} <= set(again.memory.tags)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("timeout is 30s", "timeout is 60s"),
        ("The pool is thread safe", "The pool is not thread safe"),
        ("The cache can be shared", "The cache can't be shared"),
        ("The gateway calls the ledger", "The ledger calls the gateway"),
        ("The offset is 1", "The offset is -1"),
        ('The export uses ";" as separator', 'The export uses "," as separator'),
        ("Artifacts go to ./build", "Artifacts go to ../build"),
        ("Dates are written yyyy/mm/dd", "Dates are written yyyy/MM/dd"),
        ("The client needs v1.2", "The client needs v1.3"),
    ],
)
def test_a_correction_is_kept_and_flagged(first, second, project):
    old = project.memorize(first).memory
    saved = project.memorize(second)
    assert (saved.created, ids(saved.similar)) == (True, [old.id])
    assert saved.memory.links == [codemoor.MemoryLink(old.id, "conflicts")]
    assert project.show(old.id).state == "current"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"content": "Retry when n < 3"}, {"content": "Retry when n > 3"}),
        ({"content": "Use C"}, {"content": "Use C++"}),
        ({"content": "Pass -v"}, {"content": "Pass -V"}),
        ({"content": "Config is exported"}, {"content": "config is exported"}),
        ({"content": "Call the Close method"}, {"content": "Call the close method"}),
        ({"content": "Pass items[0]"}, {"content": "Pass items(0)"}),
        ({"content": "Set is our type for ids"}, {"content": "set is our type for ids"}),
        ({"content": "Use TLS", "memory_type": "decision"}, {"content": "Use TLS", "memory_type": "requirement"}),
        ({"content": "Call save"}, {"content": "Call save!"}),
        ({"content": "Run git add ."}, {"content": "Run git add"}),
        ({"content": "The host is example.com."}, {"content": "The host is example.com"}),
        ({"content": "Indent with '  '"}, {"content": "Indent with '    '"}),
        ({"content": "a:\n  b: 1"}, {"content": "a:\nb: 1"}),
        ({"content": "Sort by a, b"}, {"content": "Sort by b"}),
        ({"content": "Three retries", "title": "Billing"}, {"content": "Three retries", "title": "Search"}),
        ({"content": "Three retries"}, {"content": "Three retries", "global_": True}),
        ({"content": "Three retries"}, {"content": "Three retries", "related_files": "a.py"}),
    ],
)
def test_what_only_looks_like_a_repeat(first, second, project):
    assert project.memorize(**first).created
    assert project.memorize(**second).created


def test_a_repeat_gives_an_insight_its_type_and_never_takes_it_back(project):
    saved = [project.memorize("Queue is kafka", memory_type=kind) for kind in (None, "decision", None)]
    assert [(one.created, one.memory.memory_type) for one in saved[1:]] == [(False, "decision")] * 2


def test_a_save_that_supersedes_is_never_a_repeat(project):
    old = project.memorize("Three retries").memory
    assert project.memorize("Three retries", supersedes=old.id).created


def test_two_facts_about_one_function_both_stay_current(repo, project):
    repo.write("pay.py", "def settle_batch(): ...\n")
    saved = [project.memorize(f"settle_batch {fact}").memory.id for fact in ("runs at midnight", "rounds to cents")]
    recalled = project.remember("settle_batch").memories
    assert {note.id: (note.state, note.links) for note in recalled} == dict.fromkeys(saved, ("current", []))


def test_a_related_lesson_is_saved_and_points_to_the_other(model, project):
    project.index()  # Waits for the model, which a save would not.
    old = project.memorize("Database migrations must be applied before the new release is deployed").memory
    project.memorize("The logo is blue")
    saved = project.memorize("Always run the DB migrations prior to deploying a release")
    assert (saved.created, ids(saved.similar)) == (True, [old.id])


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("Use {} for CI", "ghp_" + "x7Yq" * 9),
        ("Stripe: {}.", "sk_live_" + "4eC9" * 6),
        ("key {}", "sk-ant-api03-" + "Zq_8" * 10),
        ("id {} here", "AKIA" + "Q7" * 8),
        ("postgres://app:{}@db.example.com/app", "tr0ub@dor"),
        ("DB_PASSWORD={} in staging", "hunter2hunter2"),
        ('"api_key": "{}"', "opensesame"),
        ("Authorization: Bearer {}", "a1b2c3d4" * 4),
        ("-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----", "MIIEvQIBADANBgkqhkiG9w0BAQ"),
        (ENCRYPTED_KEY + "\n-----END RSA PRIVATE KEY-----", "MIIE" + "aB3/" * 15),
        (ENCRYPTED_KEY, "MIIE" + "aB3/" * 15),
        ('"-----BEGIN PRIVATE KEY-----\\n" +\n"{}\\n" +\n"-----END PRIVATE KEY-----";', "MIIE" + "aB3/" * 15),
    ],
)
def test_secrets_are_masked_before_any_write(text, secret, project):
    saved = project.memorize(text.format(secret), title=text.format(secret), tags=text.format(secret))
    assert "[secret]" in saved.memory.content
    assert "replaced by [secret]" in saved.warnings[0]
    assert secret.encode() not in stored_bytes()


def test_what_is_no_secret_stays(project):
    content = (
        "Commit 9fceb02d0ae598e95dc970b74767f19372d61af8 made it risk-based-authentication-for-everyone. "
        "token = get_token2(); password: required; API_KEY=${API_KEY}; secret = settings.KEY2; max_token: 100000; "
        'token_env = "GITHUB_TOKEN"; redis://user:$PASSWORD@host; http://localhost:8080/a@b; ssh://git@host:22/a'
    )
    assert project.memorize(content).memory.content == content


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"content": "  "}, "content is empty"),
        ({"content": "x" * 50_001}, "limit is 50,000"),
        ({"memory_type": "rumour"}, "Use one of: code, architecture"),
        ({"importance": 7}, "from 0 to 1"),
        ({"importance": float("nan")}, "from 0 to 1"),
        ({"source": "me"}, "user_confirmed, agent_inferred"),
        ({"supersedes": "../../x"}, "Nothing was saved"),
        ({"related_to": [{"id": "x"}]}, "target_id and relationship_type"),
    ],
)
def test_a_bad_save_is_refused_and_writes_nothing(options, message, project):
    with pytest.raises(codemoor.InputError, match=message):
        project.memorize(**{"content": "A note", **options})
    assert project.remember().memories == []


def test_other_spellings_of_a_type(project):
    assert project.memorize("One", memory_type="decision_made").memory.memory_type == "decision"
    assert project.memorize("Two", memory_type="Bug-Fix").memory.memory_type == "bug_fix"


def test_forget_previews_then_deletes_from_the_caches_too(project):
    note = project.memorize("The xylophone flag is unused").memory
    file = note_file(note.id)
    preview = project.forget(note.id)
    assert (preview.matched, preview.deleted, file.exists()) == ([note.id], [], True)
    assert project.forget(note.id, confirm=True).deleted == [note.id]
    assert b"xylophone" not in stored_bytes()


def test_forget_by_query_takes_close_matches_in_one_scope(project):
    wrong = project.memorize("The staging database is read-only").memory
    project.memorize("The staging cluster is small")
    everywhere = project.memorize("A staging database is not a backup", global_=True).memory
    assert project.forget(query="staging database", confirm=True).deleted == [wrong.id]
    assert project.forget(query="staging database", global_=True).matched == [everywhere.id]
    for options in ({}, {"query": "the *"}, {"query": "staging", "memory_id": everywhere.id}):
        with pytest.raises(codemoor.InputError):
            project.forget(**options, confirm=True)


@pytest.mark.parametrize(
    ("query", "match", "contradictions"),
    [
        (
            "Use Redis for sessions",
            "We use Redis for sessions, because it is not slow",
            ["Never use Redis for sessions", "Use Postgres instead of Redis for sessions", "Avoid Redis for sessions"],
        ),
        ("Never use Redis for sessions", "Don't use Redis for sessions, never", ["Use Redis for sessions"]),
        ("Retry limit is 3", "The retry limit is 3", ["Retry limit is 5", "Retry limit is 5, not 3"]),
        ("Retry limit is 3", "Our retry limit is 3", ["Retry limit was raised from 3 to 5"]),
        ("Use Redis", "Always use Redis", ["We used to use Redis, but now use Postgres", "It is unsafe to use Redis"]),
        ("The gateway calls the ledger", "The gateway calls the ledger twice", ["The ledger calls the gateway"]),
        ("Migrate before the deploy", "Always migrate before a deploy", ["Migrate after the deploy"]),
        ("Output goes to ./build", "All output goes to ./build", ["Output goes to ../build"]),
        ("redis sessions", "Never use Redis for sessions", []),
    ],
)
def test_forget_by_query_spares_a_note_that_contradicts_it(query, match, contradictions, model, project):
    meant = project.memorize(match).memory
    for text in contradictions:
        project.memorize(text)
    assert project.forget(query=query).matched == [meant.id]


def test_forgetting_a_successor_undoes_the_superseding(project):
    old = project.memorize("Deploys are on Monday").memory
    new = project.memorize("Ship whenever", supersedes=old.id).memory
    assert project.forget(new.id, confirm=True).warnings == [
        f"{old.id} is current again, since what superseded it is gone."
    ]
    assert project.show(old.id).state == "current"


def test_a_leading_code_block_keeps_its_indentation(repo):
    assert repo.json("memorize", "\n    first()\n    second()\n")["memory"]["content"] == "    first()\n    second()"
    assert repo.json("recent")["memories"][0]["content"] == "    first()\n    second()"


def test_decisions_and_fixes_keep_their_reasons(repo, project):
    decision = repo.json("memorize", "We queue through SQS", "--rationale", "Nobody here can run Kafka")["memory"]
    fix = project.memorize(
        "Exports timed out", cause="A missing index", fix="password=hunter2hunter2 was rotated"
    ).memory
    assert (decision["memory_type"], decision["importance"], fix.memory_type) == ("decision", 0.5, "bug_fix")
    assert (fix.cause, fix.fix) == ("A missing index", "password=[secret] was rotated")
    assert "> Why: Nobody here can run Kafka" in repo.text("remember", "kafka")
    assert project.memorize("We queue through SQS", rationale="It is cheaper").created


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            "The `retry_loop` must never resend a webhook, because webhook receivers are not idempotent",
            {"retry_loop", "webhook"},
        ),
        ("Yes", {"yes", "insight"}),
    ],
)
def test_three_to_five_tags_are_made_when_none_are_given(content, expected, project):
    tags = project.memorize(content).memory.tags
    assert 3 <= len(tags) <= 5 and expected <= set(tags)
    assert not {"the", "must", "never", "because"} & set(tags)


def link(note, relationship):
    return [{"target_id": note.id, "relationship_type": relationship}]


def test_closing_a_goal_consolidates_its_sources(repo, project):
    repo.write("a.py", "def load_cart(): ...\n")
    goal = project.memorize("Make checkout faster", memory_type="goal").memory
    with pytest.raises(codemoor.InputError, match="no note achieves it yet"):
        project.memorize("Done", related_to=link(goal, "closes"))
    first = project.memorize("load_cart made checkout slow", importance=0.8, related_to=link(goal, "achieves")).memory
    second = project.memorize("Fonts were blocking", related_to=link(goal, "achieves")).memory
    closing = project.memorize("Checkout was slow from queries and fonts", related_to=link(goal, "closes")).memory
    repo.write("a.py", "")
    sources = [project.show(one.id) for one in (first, second)]
    assert closing.importance == 0.88
    assert [(one.state, one.importance, one.consolidated_into) for one in sources] == [
        ("consolidated", 0.16, [closing.id]),
        ("consolidated", 0.1, [closing.id]),
    ]
    assert ids(project.remember("checkout slow").memories)[0] == closing.id
    assert f"[CONSOLIDATED into {closing.id}]" in repo.text("remember", "blocking")
    assert project.verify().memories == []
    with pytest.raises(codemoor.InputError, match="consolidated already"):
        project.memorize("Done again", related_to=link(goal, "closes"))
    with pytest.raises(codemoor.InputError, match="needs a goal"):
        project.memorize("Wrong target", related_to=link(first, "achieves"))
    assert len(project.remember(limit=50).memories) == 4


def test_an_inference_that_replaces_what_the_user_confirmed_says_so(project):
    old = project.memorize("The timeout is 30 seconds", source="user_confirmed").memory
    new = project.memorize("The timeout is 60 seconds", supersedes=[old.id])
    assert new.warnings == [f"The user had confirmed {old.id}. Tell them that this note replaces it."]
    assert project.memorize("The timeout is 90 seconds", supersedes=[new.memory.id]).warnings == []


def test_a_title_made_from_a_bold_opening_has_no_stray_marks(repo, project):
    note = project.memorize("**Retries**: a webhook is tried five times").memory
    assert note.title == "Retries: a webhook is tried five times"
    assert repo.text("show", note.id).count("tried five times") == 1


def test_the_start_of_an_id_names_its_note(repo, project):
    note, other = (project.memorize(text).memory for text in ("Totals are in cents", "Deploys are on Monday"))
    start = note.id[:8]
    assert repo.json("show", start.upper())["id"] == note.id
    assert ids(project.remember(start).memories) == ids(project.verify(start).memories) == [note.id]
    assert project.edit(start, tags=["money"]).memory.id == note.id
    assert project.memorize("Totals are in mills", supersedes=start).memory.links[0].target_id == note.id
    assert project.share(other.id[:6]).written == [other.id]
    assert project.forget(start, confirm=True).deleted == [note.id]


def test_a_start_that_is_not_clear_names_no_note(project):
    folder = note_file(project.memorize("Totals are in cents").memory.id).parent
    for name in ("abcdefgh0001", "abcdefgh0002", "retry-backend"):
        (folder / f"{name}.md").write_text(f"---\nid: {name}\n---\nA note\n")
    for start, message in (("abcdefgh", "abcdefgh0001, abcdefgh0002"), ("retry-back", "No memory"), ("abc", "No mem")):
        with pytest.raises(codemoor.InputError, match=message):
            project.forget(start, confirm=True)
