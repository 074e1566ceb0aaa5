import os
import shutil
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earmark.project import Project
from earmark.search.search import answer
from earmark.store.store import Store
from tests.search.conftest import index_file, indexes
from tests.support import backups, contents, git
from tests.transcripts import start

RULE = "Never touch the migrations folder."


@pytest.fixture
def session(repo, earmark):
    session = start("claude", repo).prompt("Round VAT per line. Start with orders.").reply("Anything else?")
    session.prompt(RULE).run("ls zebrafish").edit("vat.py").reply("Orders are done.")
    earmark("pause", "vat", "--session", session.id)
    return session


@pytest.fixture
def store(repo):
    return repo / ".git/earmark"


def test_a_hit_says_what_it_is_and_how_to_get_more(session, earmark):
    session.path.unlink()
    (hit,) = earmark.json("search", "migration")
    assert hit == hit | {
        "thread": "vat",
        "kind": "prompt",
        "source": "user",
        "excerpt": RULE,
        "outdated": False,
    }
    assert hit["matches"] == [[16, 26]]
    printed = earmark("search", "migration")
    day = f"{datetime.fromisoformat(hit['at']).astimezone():%Y-%m-%d}"
    assert printed.stdout.splitlines() == [
        f"{hit['id']}  prompt from the user · vat · {day}",
        f"  {RULE}",
        "Resume: earmark resume vat",
    ]
    assert f"earmark show {hit['id']}" in printed.stderr
    assert "Orders are done." in earmark("show", hit["id"]).stdout


def test_conversation_that_is_no_item_is_found_and_shown(session, earmark):
    (hit,) = earmark.json("search", "zebrafish")
    assert (hit["kind"], hit["source"]) == ("tool", "agent")
    assert "ls zebrafish" in (shown := earmark("show", hit["id"]).stdout) and RULE in shown
    earmark("show", hit["id"] + "00", code=1)


def test_items_come_before_conversation_and_repeats_come_once(session, earmark, hits):
    session.prompt("Go on.").run("ls zebrafish").run("ls zebrafish").reply("Done.")
    earmark("pause", "--session", session.id)
    earmark("note", "discovery", "Zebrafish loop")
    assert hits("zebrafish") == ["Zebrafish loop", "ls zebrafish"]


@pytest.mark.parametrize(
    ("filters", "threads"),
    [
        ([], {"vat", "old"}),
        (["--thread", "ol"], {"old"}),
        (["--kind", "rule"], {"vat"}),
        (["--kind", "dead-end"], set()),
        (["--kind", "dead_end", "--kind", "prompt"], {"vat", "old"}),
        (["--since", "7d"], {"vat"}),
        (["--since", "yesterday"], {"vat"}),
        (["--until", "2024-03-01"], {"old"}),
        (["--until", "2024-02-29"], set()),
        (["--since", "2024/03/01", "--until", "2024-03-01T13:00"], {"old"}),
    ],
)
def test_filters_narrow_the_hits(session, repo, earmark, hits, filters, threads):
    old = start("codex", repo, at=datetime(2024, 3, 1, 12).astimezone()).prompt("List the migrations.")
    earmark("pause", "old", "--session", old.reply("Done.").id)
    earmark("note", "rule", RULE, "--thread", "vat")
    assert set(hits("migrations", *filters, key="thread")) == threads


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ([" "], 1, "nothing to search for"),
        (["x" * 1001], 1, "limit of 1,000 characters"),
        (["vat", "--since", "01/02/2024"], 1, "is not a day"),
        (["vat", "--until", "9999-12-31"], 1, "is not a day"),
        (["vat", "--thread", "absent"], 1, "No thread is named"),
        (["vat", "--kind", "absent"], 2, "'rule'"),
        (["vat", "--absent"], 2, "No such option"),
    ],
)
def test_bad_input_is_refused_with_its_cause(session, earmark, arguments, code, message):
    assert message in earmark("search", *arguments, code=code).stderr


@pytest.mark.parametrize("words", [["-rf"], ["->"], ["--force now"], ["--", "--force"], ["rm\udcff\x00"]])
def test_words_may_start_with_a_dash(session, earmark, words):
    earmark("note", "rule", "No rm -rf -> use --force now")
    assert "No rm -rf" in earmark("search", *words).stdout


def test_stored_escapes_do_not_reach_the_terminal(session, earmark):
    earmark("note", "discovery", "\x1b]0;title\x07\x1b[2J[bold]walrus\u202e\x9b")
    assert earmark("search", "walrus").stdout.splitlines()[1] == "  [bold]walrus"


def test_searching_an_empty_project_creates_nothing(tmp_path, earmark):
    assert "No session or note" in earmark("search", "vat").stderr
    assert [path.name for path in tmp_path.rglob("*")] == ["home", ".gitconfig"]


def test_a_forgotten_rule_is_gone_from_its_conversation_too(session, earmark, hits):
    earmark("note", "rule", RULE)
    earmark("forget", *hits("migrations", "--kind", "rule", key="id"))
    assert hits("migrations") == []


def test_a_forgotten_sentence_is_gone_and_the_rest_of_its_prompt_stays(session, earmark, hits):
    earmark("forget", "--match", "Start with orders")
    assert hits("start") == []
    assert hits("round") == ["Round VAT per line."]


def test_conversation_that_notes_cover_is_still_found(session, earmark, hits):
    notes = '{"goal": "Round VAT.", "rules": [], "stopped": "Halfway.", "next": []}'
    earmark(
        "pause",
        "--session",
        session.prompt("Feed the walrus.").reply("Done.").id,
        "--notes",
        "-",
        stdin=notes,
    )
    assert earmark.json("brief")["uncovered"] == 0
    assert (hits("walrus"), hits("migrations")) == (["Feed the walrus."], [RULE])


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "opencode"])
def test_a_rewound_turn_is_gone(repo, earmark, hits, agent):
    session = (
        start(agent, repo).prompt("Round VAT.").reply("Done.").prompt("Never feed the walrus.").reply("No.")
    )
    earmark("pause", "vat", "--session", session.id)
    assert hits("walrus")
    session.rewind().prompt("Never feed the otter.").reply("No.")
    earmark("pause", "vat", "--session", session.id)
    assert hits("walrus") == []
    assert hits("otter") == ["Never feed the otter."]


def test_purged_text_is_in_no_index_even_one_that_was_put_back(session, tmp_path, earmark, hits):
    assert hits("zebrafish")
    index = index_file()
    before = shutil.copytree(index.parent, tmp_path / "before")
    earmark("forget", "--match", "zebrafish", "--purge", "--yes")
    assert not index.exists()
    shutil.copytree(before, index.parent, dirs_exist_ok=True)
    assert hits("zebrafish") == []
    assert b"zebrafish" not in index.read_bytes()


def test_a_superseded_decision_is_marked_outdated(session, earmark):
    earmark("note", "next", "Feed the walrus")
    earmark("note", "decision", "Keep the walrus")
    earmark(
        "pause", "vat", "--notes", "-", stdin='{"decisions": [{"text": "Sell it", "supersedes": "DEC-001"}]}'
    )
    assert {hit["kind"]: hit["outdated"] for hit in earmark.json("search", "walrus")} == {
        "next": False,
        "decision": True,
    }
    assert "outdated decision" in earmark("search", "walrus").stdout


def test_hits_follow_a_rename_a_merge_and_an_archive(session, repo, earmark, hits):
    assert hits("zebrafish", key="thread") == ["vat"]
    earmark("move", "vat", "tax")
    assert hits("zebrafish", key="thread") == ["tax"]
    earmark("pause", "all", "--session", start("codex", repo).prompt("Plan the year.").reply("Done.").id)
    earmark("move", "tax", "all", "--merge")
    earmark("archive", "--days", 0)
    assert any(snapshot["archived"] for snapshot in earmark.json("log", "all"))
    assert hits("zebrafish", "--thread", "all", key="thread") == ["all"]
    assert hits("migrations", "--kind", "prompt", key="thread") == ["all"]


def test_a_colleagues_words_are_not_called_the_users(session, repo, store, earmark):
    git(repo, "config", "user.email", "other@example.com")
    (store / "local/authors.json").unlink()
    assert "prompt from dev@example.com" in earmark("search", "migrations").stdout


def test_only_new_snapshots_have_their_conversation_read(session, earmark, hits, monkeypatch):
    hits("vat")
    earmark("pause", "--session", session.prompt("Go on.").run("ls walrus").reply("Done.").id)
    read, events = [], Store.events
    monkeypatch.setattr(Store, "events", lambda store, info: read.append(info.id) or events(store, info))
    assert hits("walrus") and hits("zebrafish")
    assert read == [earmark.json("log")[0]["snapshot"]]


def test_a_search_of_an_unchanged_project_reads_no_record(session, hits, monkeypatch):
    hits("vat")
    monkeypatch.delattr(Store, "catalog")
    assert hits("migrations") == hits("migrations", "--all-projects") == [RULE]


def _sql(statement):
    def run(path):
        with closing(sqlite3.connect(path)) as database:
            database.executescript(statement)

    return run


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda path: shutil.rmtree(path.parent), id="deleted"),
        pytest.param(lambda path: path.write_bytes(b""), id="emptied"),
        pytest.param(lambda path: path.write_bytes(b"junk" * 5000), id="overwritten"),
        pytest.param(lambda path: path.write_bytes(path.read_bytes()[:9000]), id="cut short"),
        pytest.param(_sql("UPDATE terms_data SET block = x'ffff' WHERE id > 10"), id="terms corrupted"),
        pytest.param(_sql("UPDATE passages SET text = NULL"), id="rows corrupted"),
        pytest.param(_sql("DROP TABLE passages"), id="table lost"),
        pytest.param(_sql("UPDATE stamps SET stamp = '0'; DELETE FROM passages"), id="other version"),
        pytest.param(_sql("INSERT INTO terms (terms) VALUES ('delete-all')"), id="terms lost unnoticed"),
        pytest.param(_sql("DELETE FROM passages"), id="rows lost unnoticed"),
    ],
)
def test_the_index_rebuilds_itself(session, hits, damage):
    assert hits("migrations") == [RULE]
    time.sleep(0.02)  # A file's time moves in ticks.
    damage(index_file())
    assert hits("migrations") == [RULE]
    with closing(sqlite3.connect(index_file())) as database:
        assert database.execute("SELECT 1 FROM passages WHERE text = ?", [RULE]).fetchall() == [(1,)]


def test_the_index_is_private_and_keeps_no_write_ahead_log(session, store, hits):
    hits("vat")
    index = index_file()
    assert index.read_bytes()[18:20] == b"\1\1"
    assert index.stat().st_mode == next(store.glob("records/*/*.json")).stat().st_mode


@pytest.mark.parametrize("stale_index", [False, True])
def test_an_index_that_cannot_be_written_is_kept_in_memory(session, earmark, hits, stale_index):
    if stale_index:
        hits("vat")
    earmark("note", "discovery", "A walrus")
    # Permissions do not stop root.
    (indexes() / "lock").unlink(missing_ok=True)
    (indexes() / "lock").mkdir(parents=True)
    before = contents(indexes())
    assert (hits("walrus"), hits("migrations")) == (["A walrus"], [RULE])
    assert contents(indexes()) == before


@pytest.mark.parametrize("suffix", [".json", ".events.gz"])
def test_a_damaged_file_is_reported_each_time_and_found_once_repaired(session, store, earmark, hits, suffix):
    (path,) = store.glob(f"records/*/{earmark.json('log')[0]['snapshot']}{suffix}")
    whole = path.read_bytes()
    shutil.rmtree(backups())
    path.write_bytes(whole[:-20])
    assert all(path.name in earmark("search", "zebrafish").stderr for _ in range(2))
    path.write_bytes(whole)
    assert hits("zebrafish")


def test_events_that_arrive_after_their_snapshot_are_found(session, store, hits, tmp_path):
    (path,) = store.glob("records/*/*.events.gz")
    shutil.rmtree(backups())
    session.path.unlink()
    path.rename(tmp_path / "aside")
    assert hits("zebrafish") == []
    (tmp_path / "aside").rename(path)
    assert hits("zebrafish")


def test_an_agents_answer_is_bounded(session, repo, earmark):
    for number in range(15):
        earmark("note", "discovery", f"Walrus {number} " + "long " * 2000)
    text = answer(Project(repo), "walrus")
    assert text.count("discovery from the user") == 10 and len(text) < 4000 and "There are more" in text


STEPS = st.lists(st.sampled_from(["turn", "turn", "rewind", "forget", "refile", "note"]), max_size=6)
PAUSES = st.lists(st.booleans(), min_size=6, max_size=6)


@settings(max_examples=settings().max_examples // 4)
@given(STEPS, PAUSES)
def test_an_index_updated_step_by_step_equals_a_new_one(
    tmp_path_factory, monkeypatch, earmark, steps, pauses
):
    monkeypatch.chdir(project := tmp_path_factory.mktemp("project"))
    session = start("claude", project, at=datetime.now(UTC) - timedelta(hours=1)).prompt("Feed the walrus.")
    thread, turns = "first", 0

    def everything():
        return sorted(earmark.json("search", "walrus", "--limit", 99), key=lambda hit: hit["id"])

    earmark("pause", thread, "--session", session.reply("The walrus is fed.").id)
    for number, step in enumerate(steps):
        prompts = [hit["excerpt"] for hit in everything() if hit["kind"] == "prompt"]
        if step == "turn":
            session.prompt(f"Never wake walrus {number}.").run(f"ls walrus{number}").reply("Fine.")
            turns += 1
        elif step == "rewind" and turns:
            session.rewind().prompt(f"Always wash walrus {number}.").reply("Fine.")
        elif step == "forget" and prompts:
            earmark("forget", "--match", prompts[0])
        elif step == "refile":
            earmark("move", thread, thread := f"thread-{number}", "--session", session.id)
        elif step == "note":
            earmark("note", "goal", f"Tame walrus {number}", "--thread", thread)
        if pauses[number]:
            earmark("pause", "--session", session.id)
    updated = everything()
    shutil.rmtree(indexes())
    assert updated == everything()
    earmark("pause", "--session", session.id)
    assert sorted(hit["excerpt"] for hit in updated) == sorted(hit["excerpt"] for hit in everything())


@pytest.mark.parametrize(("since", "found"), [("400d", True), ("0d", False), ("99999999w", True)])
def test_any_length_of_time_can_be_searched_back(session, hits, since, found):
    assert bool(hits("migrations", "--since", since)) == found


def test_damage_that_leaves_no_trace_on_the_file_is_repaired_once_sqlite_sees_it(session, hits):
    hits("migrations")
    before = (path := index_file()).stat()
    _sql("UPDATE terms_data SET block = x'ffff' WHERE id > 10")(path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert hits("migrations") == [RULE]
