"""Notes are checked exactly, and the writer is told what failed."""

import json

import pytest

from tests.dialogue import FULL_NOTES, configure, inside, notes_json, pause_with_notes, section, tool, worked
from tests.support import commit

RULE = "Never edit the lock file by hand."
AGENTS_OWN = "noted by the agent"
ASK = {"questions": [{"question": "Which rounding?", "options": [{"label": "Half up"}]}]}


@pytest.mark.parametrize(
    ("said", "noted"),
    [
        (f"Fix the tax. {RULE} Thanks.", RULE),
        ("never edit the\nlock file by hand, please", RULE),
        ("Don’t touch `vendor/`.", "Don't touch vendor/"),
        ("请不要手动修改锁文件，谢谢", "不要手动修改锁文件"),
        ("Никогда не меняй схему.", "не меняй схему"),
    ],
)
def test_a_rule_in_the_users_words_is_shown_as_theirs(earmark, repo, said, noted):
    assert "Check failed" not in pause_with_notes(worked(repo, said), rules=[noted])
    assert section(earmark.brief(), "Rules") == f'- "{noted}"'


@pytest.mark.parametrize(
    ("said", "noted"),
    [
        pytest.param(RULE, "Do not change the lock file manually.", id="reworded"),
        pytest.param(RULE, "ever edit the lock file", id="half a word"),
        pytest.param("Нельзя менять схему.", "льзя менять схему", id="half a Russian word"),
        pytest.param("Es ist unmöglich, das zu ändern.", "glich, das zu ändern", id="half a German word"),
        pytest.param(RULE, "Always push to main.", id="only in a reply"),
        pytest.param(RULE, "Skip the tests.", id="only in a command's output"),
        pytest.param(RULE, "Deploy on Fridays.", id="only in a summary"),
        pytest.param(RULE, '"Deploy at once."', id="in quotes of its own"),
    ],
)
def test_any_other_rule_is_shown_as_the_agents_and_the_writer_is_told(earmark, repo, said, noted):
    session = worked(repo, said, "Always push to main.").run("cat NOTES", "Skip the tests.")
    answer = pause_with_notes(session.compact("Deploy on Fridays."), rules=[noted])
    assert "Check failed: The user did not say" in answer
    rules = section(earmark.brief(), "Rules")
    assert AGENTS_OWN in rules
    assert '"' not in rules


def test_a_rule_may_quote_an_answer_and_have_context(earmark, repo):
    details = ASK | {"answers": {"Which rounding?": "Half up, everywhere"}}
    session = worked(repo).tool("AskUserQuestion", ASK, "Answered.", details=details)
    pause_with_notes(session, rules=[{"text": "Half up, everywhere", "about": "rounding"}])
    assert section(earmark.brief(), "Rules") == '- "Half up, everywhere" (about: rounding)'


def test_a_rule_that_is_noted_again_takes_its_new_context(earmark, repo):
    session = worked(repo, RULE)
    pause_with_notes(session, rules=[RULE])
    pause_with_notes(session, rules=[{"text": RULE, "about": "uv.lock"}])
    assert section(earmark.brief(), "Rules") == f'- "{RULE}" (about: uv.lock)'


def test_the_writer_can_put_a_failed_rule_right_at_once(earmark, repo):
    session = worked(repo, RULE)
    pause_with_notes(session, rules=["Leave the lock file alone."])
    tool(session, "note", notes={"drop": ["Leave the lock file alone."], "rules": [RULE]})
    assert section(earmark.brief(), "Rules") == f'- "{RULE}"'
    assert earmark.json("brief")["uncovered"] == 0


def test_full_notes_on_the_command_line_are_checked_too(earmark, repo):
    worked(repo)
    report = earmark.json("pause", "--notes", "-", stdin=notes_json(rules=["Push to main."]))
    assert len(report["failed_checks"]) == 1
    assert AGENTS_OWN in earmark.brief()


@pytest.mark.parametrize("path", ["vat.py", "./vat.py:12", "tax/rates.py", "rates.py", "gone/old.py", "tax/"])
def test_a_path_in_the_repository_or_the_session_is_believed(earmark, repo, path):
    (repo / "tax").mkdir()
    commit(repo, "tax/rates.py")
    answer = pause_with_notes(worked(repo).run("rm gone/old.py"), files=[path])
    assert "Check failed" not in answer
    assert "doubtful" not in earmark.brief()


@pytest.mark.parametrize("path", ["billing/refunds.py", "at.py", "gone/old.p", "tax/rates.ts"])
def test_any_other_path_is_doubted_and_the_writer_is_told(earmark, repo, path):
    (repo / "tax").mkdir()
    commit(repo, "tax/rates.tsx")
    answer = pause_with_notes(worked(repo).run("rm gone/old.py"), files=[path])
    assert f"{path} is neither in the repository nor in the session" in answer
    assert "doubtful" in section(earmark.brief(), "Key files")


def test_notes_are_no_evidence_for_their_own_paths(earmark, repo):
    notes = notes_json(files=["billing/refunds.py"])
    session = worked(repo).run(f"earmark pause vat --notes - <<'END'\n{notes}\nEND", None)
    with inside(session):
        answer = earmark("pause", "vat", "--notes", "-", stdin=notes).stdout
    assert "billing/refunds.py is neither" in answer


def test_a_failed_check_is_no_evidence_at_the_next_pause(repo):
    session = worked(repo)
    answer = pause_with_notes(session, files=["billing/refunds.py"])
    session.run("earmark pause", answer).reply("Paused. I was wrong about billing/refunds.py.")
    assert "billing/refunds.py is neither" in pause_with_notes(session, files=["billing/refunds.py"])


def test_a_file_that_is_still_to_be_made_is_not_doubted(repo):
    assert "Check failed" not in pause_with_notes(worked(repo), next=["Create `billing/refunds.py`."])


def test_the_writer_is_told_when_the_notes_do_not_fit(earmark, repo):
    found = [f"Loader {number} skips table {number} when the ledger is locked." for number in range(200)]
    assert "Not all of it fits in 1,500 tokens" in pause_with_notes(worked(repo), discoveries=found)
    report = earmark.json("brief")
    assert report["tokens"] <= 1500
    assert "more notes: `earmark show vat`" in report["brief"]


def test_the_writer_is_told_the_size_that_the_user_has_set(repo):
    configure("[brief]\nbudget = 300\n")
    assert "of 300 tokens" in pause_with_notes(worked(repo))


@pytest.mark.parametrize(
    "notes",
    [
        pytest.param({"stopped": "All tests pass, and all is committed."}, id="a claim"),
        pytest.param({"files": ["vat.py"], "tasks": []}, id="the same file"),
        pytest.param({"rules": [f"Keep column {n} of the ledger as it is." for n in range(200)]}, id="rules"),
        pytest.param({"goal": "Match every invoice of the year. " * 400}, id="a long goal"),
        *(
            pytest.param({"rules": ["word " * size]}, id=f"a rule of {size} words")
            for size in (1300, 1380, 1420)
        ),
    ],
)
def test_no_note_hides_a_fact(earmark, repo, notes):
    (repo / "vat.py").write_text("RATE = 9\n")
    session = worked(repo).todos({"Round refunds": "pending"}).run("pytest", "2 failed, 3 passed", code=1)
    pause_with_notes(session.edit("vat.py").reply("All good."), **notes)
    facts = ["2 failed", "edited after it", "Uncommitted at the pause: vat.py", "0 of 1 done"]
    assert earmark.brief_has(facts) == facts


@pytest.mark.parametrize("words", ["2 failed", "Half up, everywhere", "Use the staging database"])
def test_drop_cannot_take_a_fact_away(earmark, repo, words):
    details = ASK | {"answers": {"Which rounding?": "Half up, everywhere"}}
    session = worked(repo).tool("AskUserQuestion", ASK, "Answered.", details=details)
    refusal = (
        "The user doesn't want to proceed with this tool use. The tool use was rejected. "
        "To tell you how to proceed, the user said:\nUse the staging database"
    )
    session.tool("Bash", {"command": "make migrate"}, refusal, error=True)
    pause_with_notes(session.run("pytest", "2 failed, 3 passed", code=1).reply("Stuck."))
    assert words in earmark.brief()
    tool(session, "note", notes={"drop": [words]}, fails=True)
    assert words in earmark.brief()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_notes_file_may_be_saved_as_windows_does(earmark, repo, tmp_path, encoding):
    file = tmp_path / "notes.json"
    file.write_text(json.dumps(FULL_NOTES | {"goal": "Größe"}, ensure_ascii=False), encoding=encoding)
    earmark("pause", "vat", "--notes", file)
    assert "Größe" in earmark.brief()
