"""No reply shows a secret, and none leaves the machine. Token-shaped values are put together here, not written out."""

import json
import random

import pytest
from support import RawServer, configure, ids, note_file, stored_bytes

import codemoor
from codemoor import InputError
from codemoor.core.masking import mask, mask_literals

PASSWORD = "Xk29fjq" + "Lm3pz"
STRIPE = "sk_live_" + "4eC9" * 6
KEY_LINE = "MIIE" + "aB3/" * 15
KEY = "\n".join(("-----BEGIN PRIVATE KEY-----", *[KEY_LINE] * 50, "-----END PRIVATE KEY-----"))
UNEXPLAINED = "Zq8Rw2" + "Yt5Nb7Kd1Vx4"


def by_hand(project, content, old, new):
    note = project.memorize(content, title="Staging", tags="ops").memory
    file = note_file(note.id)
    file.write_text(file.read_text().replace(old, new, 1))
    return note.id


@pytest.mark.parametrize(
    "form",
    [
        "DB_PASS={}",
        "**Password:** `{}`",
        "SECRET_KEY_BASE={}",
        "API key: {}",
        "curl -u app:{} localhost",
        "password: a$b.{}&c",
        "PASSWORD=${}",
        "the password is {}.",
        "- name: DB_PASSWORD\n  value: {}",
        "password: |\r\n  {}\r\nuser: app",
        'os.getenv("SMTP_PASSWORD", "{}")',
        "| User | Password |\n|---|---|\n| app | {} |",
        "İİİ password = {}",
        "NEO4J_AUTH=neo4j/{}",
        'store = keyStore.load(file, "{}".toCharArray());',
        'jwt.encode(claims, "{0}{0}", algorithm="HS256")',
    ],
)
def test_a_secret_is_masked_in_its_place(form):
    masked = mask(form.format(PASSWORD))
    assert "[secret]" in masked
    assert PASSWORD[:5] not in masked
    assert PASSWORD[-5:] not in masked
    assert (masked.count("\n"), mask(masked)) == (form.count("\n"), masked)


@pytest.mark.parametrize(
    ("form", "value"),
    [
        ("bindPassword: {}", "VdI($ZQs}n$l"),
        ("PASSWORD '{}';", "{#AdJ8>tHNIXG#&9r"),
        ("Log in with password {}.", "C?BusrTA+H?uN*"),
        ("mysql -p{} shop", "m@ple@mber"),
        ('password = "{}"', "tig3rc0balt"),
        ("PASSPHRASE={}", "harbor.winter.rocket.maple"),
        ("curl -u admin:{} localhost", "otter_harbor_cobalt_sailing"),
    ],
)
def test_signs_and_words_do_not_hide_a_password(form, value):
    assert mask(form.format(value)) == form.format("[secret]")


@pytest.mark.parametrize(
    "text",
    [
        "Sign the token: Ed25519",
        "password: argon2id",
        'token: "HS256", password = "pbkdf2_sha256", secret: AES-256-GCM',
        "docker://alpine:3.19@sha256:" + "c5b1261d" * 8,
        "401: 'UNAUTHORIZED', INVALID_TOKEN: 'invalid_token', password: 'required'",
        "The token is valid for 15min, and the password is hashed with bcrypt since v2.1.0.",
        "The token bug was fixed in 9fceb02d; see nanp7b9ncnrm and PAY-1234.",
        "password = form.cleaned_data['password1']; token = args.token2; secret = sha256(key)",
        "PASSWORD_FILE=/run/secrets/db1 TOKEN=${{ secrets.NPM_TOKEN }} api_key=<your key>",
        "BAD_TOKEN: 'HTTP_401_UNAUTHORIZED'",
        "'password' => 'required|min:8|confirmed', password = pwdBuf[nIdx+1], password: n*factor",
        "auth/token.py:12 auth/token.py::Token2fa",
    ],
)
def test_words_names_and_algorithms_stay(text):
    assert mask(text) == mask(text, strict=True) == text


def test_any_text_keeps_its_lines():
    pieces = ["password", "token", "=", ": ", "|", '"', "'", "\n", "\r\n", " ", "(", PASSWORD, KEY[:120], "://a:", "@b"]
    chance = random.Random(1)
    for _ in range(500):
        text = "".join(chance.choices(pieces, k=12))
        assert mask(text).count("\n") == mask(text, strict=True).count("\n") == text.count("\n")


def test_no_reply_on_code_shows_a_secret(repo, project):
    repo.write("settings.py", f'STRIPE = "{STRIPE}"\nDB_PASSWORD = "{PASSWORD}"\nPEM = """{KEY}"""\nlimit = cap(3)\n')
    repo.write("compose.yaml", f"db:\n  environment:\n    POSTGRES_PASSWORD: {PASSWORD}\n")
    repo.write("service-account.json", json.dumps({"private_key": KEY[:400]}))
    repo.commit(f"Change the database password to {PASSWORD}")
    replies = [
        project.search("stripe key", detail_level="full"),
        project.search("database password"),
        project.search("service account private key"),
        project.search("limit cap"),
        project.search("database password", mode="commits"),
        project.grep("DB_PASSWORD = $V", rewrite="use($V)"),
        project.signatures("settings.py"),
        project.knowledge("read", source="settings.py"),
        repo.text("search", "database password", "--json"),
    ]
    for reply in map(str, replies):
        assert not any(secret in reply for secret in (STRIPE, PASSWORD, KEY_LINE[:20]))
    assert "POSTGRES_PASSWORD: [secret]" in replies[-1]
    (hit,) = project.grep("cap($N)", context=3).hits
    assert (hit.snippet_line, hit.snippet) == (52, '[secret]\n[secret]\n[secret]"""\nlimit = cap(3)')


@pytest.mark.parametrize(
    "name", [".secrets", ".flaskenv", "secrets.prod.yaml", "prod.tfvars.json", "terraform.tfstate.backup"]
)
def test_a_file_of_secrets_is_never_read(name, repo, project):
    repo.write(name, "zebra: striped\n")
    repo.write("secrets.py", "zebra = 1\n")
    assert [hit.path for hit in project.search("zebra").hits] == ["secrets.py"]
    with pytest.raises(InputError, match="may hold secrets"):
        project.knowledge("read", source=name)


def test_a_diff_shows_names_and_hides_secrets(repo, project):
    repo.write("codes.js", f"const NAMES = {{\n  401: 'UNAUTHORIZED',\n  402: '{UNEXPLAINED}',\n}};\n")
    repo.commit()
    note = project.memorize("These are sent as they are", anchors="codes.js::NAMES").memory
    repo.replace("codes.js", "UNAUTHORIZED", "UNAUTHENTICATED")
    diff = project.show(note.id).anchors[0].diff
    assert "-  401: 'UNAUTHORIZED',\n+  401: 'UNAUTHENTICATED',\n   402: '[secret]'," in diff


def test_a_hand_edit_is_masked_in_replies_hooks_and_errors(repo, project):
    note_id = by_hand(project, "Deploys of the ledger need a login", "need a login", f"need DB_PASS={PASSWORD}")
    assert project.show(note_id).content == "Deploys of the ledger need DB_PASS=[secret]"
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": str(repo.root)}
    said = repo.text("hook", "claude", input=json.dumps(event | {"prompt": "How do deploys of the ledger work?"}))
    assert "DB_PASS=[secret]" in said
    with pytest.raises(InputError, match=r"\[secret\]"):
        project.knowledge("read", source=STRIPE)


def test_what_is_excluded_from_agents_stays_excluded(repo, project):
    repo.write(".gitignore", "private/\n")
    repo.write(".cursorignore", "plan.md\n")
    for path in ("private/pay.md", "plan.md", ".box/plan.md", ".box/open.md"):
        repo.write(path, f"The zebra of {path}\n")
    (repo.root / "door").symlink_to("private")
    assert project.knowledge("read", source="private/pay.md").text == "The zebra of private/pay.md\n"
    spellings = ("private/pay.md", "door/pay.md", "private\\pay.md", ".box/../plan.md", "box://project/plan.md")
    with RawServer(repo) as server:
        for source in (*spellings, str(repo.root / "plan.md")):
            assert "is excluded from agents" in str(
                server.ask("tools/call", name="knowledge", arguments={"command": "read", "source": source})
            )
    found = project.knowledge("match", pattern="zebra", confined=True)
    assert [hit.source for hit in found.hits] == ["box://project/open.md"]
    assert "Left out 2 documents" in found.warnings[0]


def test_a_folder_that_the_user_opens_by_name_is_read(repo):
    repo.write(".gitignore", "manuals/\n")
    repo.write("manuals/pump.md", "Prime the pump\n")
    configure(f"knowledge_folders = [{json.dumps(str(repo.root / 'manuals'))}]")
    with RawServer(repo) as server:
        assert "Prime the pump" in str(server.call("knowledge", command="read", source="manuals/pump.md"))


def test_share_masks_a_hand_edit_and_holds_back_a_doubt(repo, project):
    edited = by_hand(project, "Connect as app", "as app", f"with DB_PASS={PASSWORD}")
    doubted = project.memorize(f"The vendor gave us {UNEXPLAINED}", title="Vendor").memory.id
    shared = project.share([edited, doubted])
    assert shared.written == [edited]
    assert "DB_PASS=[secret]" in repo.read(shared.files[0])
    assert any(f"{doubted} was held back: it may hold a secret (its content" in one for one in shared.warnings)
    with pytest.raises(InputError, match=r"Nothing was shared.*add the tag no-secret"):
        project.share(doubted)
    project.edit(doubted, tags="no-secret")
    assert project.share(doubted).written == [doubted]


def test_an_endpoint_gets_no_part_of_a_secret(repo, service):
    repo.write("settings.py", f'DB_PASSWORD = "{PASSWORD}"\nVENDOR = "{UNEXPLAINED}"\n')
    configure(f"embedding_url = '{service.url}'\nembedding_model = 'nomic-embed-text'")
    with codemoor.open(repo.root) as project:
        project.index()
        project.search(f"where is {UNEXPLAINED}")
    sent = " ".join(service.inputs()).lower()
    assert "vendor" in sent
    assert [part for part in ("xk", "fjq", "zq", "rw") if part in sent] == []


def test_a_tag_that_repeats_a_secret_is_not_shared(project):
    note = project.memorize("Connect as app", title="Staging", tags=["hunter2blue", "no-secret"]).memory
    file = note_file(note.id)
    file.write_text(file.read_text().replace("as app", "as app, whose password is hunter2blue"))
    with pytest.raises(InputError, match=r"holds a secret \(its tags"):
        project.share(note.id)


def test_an_edit_adds_no_doubt_to_a_shared_note(repo, project):
    note = project.memorize("The vendor has a portal", title="Vendor").memory
    (file,) = project.share(note.id).files
    before = repo.read(file)
    with pytest.raises(InputError, match=r"was not changed: it may hold a secret \(its content"):
        project.edit(note.id, content=f"The vendor gave us {UNEXPLAINED}")
    assert repo.read(file) == before


def test_no_secret_of_an_ingested_file_reaches_the_repository(repo, project):
    forms = ("DB_PASS={}", "**Password:** `{}`", "API key: {}", "curl -u app:{} localhost", "password: a$b.{}&c")
    rules = "".join(f"- Always deploy service {at} with {form.format(PASSWORD)}\n" for at, form in enumerate(forms))
    repo.write("CLAUDE.md", f"# Rules\n\n{rules}")
    project.ingest("CLAUDE.md")
    project.proposals("accept", all_=True)
    files = project.share(ids(project.remember(limit=10).memories)).files
    shared = "".join(map(repo.read, files))
    assert len(files) == len(forms)
    assert PASSWORD.lower() not in shared.lower()
    assert PASSWORD.lower().encode() not in stored_bytes().lower()


def test_a_constant_shows_its_requirements_and_hides_its_passwords():
    shown = "['h2>=3.0,<4.0', 'urllib3<2', 'PyYAML==6.0.1', 'boto3[crt]~=1.34', 'web3!=6.0.0b1', 'd3-geo@^3.1.0']"
    assert mask_literals(mask(shown, strict=True)) == shown
    assert mask_literals(f"['{PASSWORD}', 'ILoveParis<3', 'Summer@2024']") == "['[secret]', '[secret]', '[secret]']"
