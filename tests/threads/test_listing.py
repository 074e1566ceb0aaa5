from tests.support import ago, commit, git
from tests.transcripts import start


def worked(repo, title, **how):
    return start("claude", repo, **how).prompt(f"Do {title}.").edit("vat.py").reply("Done.").title(title)


def test_the_list_has_threads_then_five_sessions_and_counts_the_rest(repo, earmark):
    worked(repo, "Named work", at=ago(hours=20))
    earmark("pause", "vat")
    for number in range(7):
        worked(repo, f"Job {number}", at=ago(hours=number + 2))
    git(repo, "checkout", "-qb", "shipped")
    commit(repo, "shipped.py")
    git(repo, "checkout", "-q", "main")
    git(repo, "merge", "-q", "shipped")
    worked(repo, "Shipped work", branch="shipped", at=ago(days=2))
    worked(repo, "Ancient work", at=ago(days=30))
    start("codex", repo)

    text = earmark("list").stdout
    lines = text.splitlines()
    assert lines[2].split() == ["*", "vat", "Named", "work", "Claude", "Code", "19h"]
    assert lines[3].split() == ["Said:", "Done.", "main"]
    assert [line.split()[2] for line in lines if "Job" in line] == ["0", "1", "2", "3", "4"]
    assert "2 more recent sessions: earmark list --all" in text
    assert "Sessions not shown: 1 merged, 1 idle" in text
    assert earmark.threads() == ["vat"]


def test_a_listed_session_can_be_resumed_by_the_id_shown(repo, earmark):
    worked(repo, "Wanted", at=ago(days=2))
    worked(repo, "Other")
    (line,) = [line for line in earmark("list").stdout.splitlines() if "Wanted" in line]
    assert earmark.json("resume", line.split()[0])["thread"] == "wanted"


def test_terminal_escapes_in_a_title_are_not_printed(repo, earmark):
    worked(repo, "Red\x1b[31m\x1b]0;owned\x07 alert\r\u202e")
    assert "Red alert" in earmark("list").stdout and "Red alert" in earmark("sessions").stdout


def test_bare_earmark_prints_the_state_and_the_likely_command(repo, earmark):
    assert "earmark install" in earmark().stdout
    earmark("pause", "vat", "-m", "Here.")
    assert "Next: earmark resume vat" in earmark().stdout


def test_an_item_is_shown_with_its_exchange_after_the_transcript_is_gone(repo, earmark):
    session = (
        worked(repo, "the first thing").prompt("Never touch migrations/.").reply("I will leave them alone.")
    )
    earmark("pause")
    session.path.unlink()
    (rule,) = [item for item in earmark.json("show")["items"] if "migrations" in item["text"]]
    shown = earmark("show", rule["id"][:8]).stdout
    assert "I will leave them alone." in shown and "Do the first thing." not in shown


def test_diff_tells_what_was_added_changed_and_removed(repo, earmark):
    first = earmark.json("pause", "--notes", "-", stdin='{"stopped": "Early.", "tasks": ["Round"]}')[
        "snapshot"
    ]
    earmark(
        "pause", "--notes", "-", stdin='{"stopped": "Late.", "tasks": [{"text": "Round", "status": "Done"}]}'
    )
    last = earmark.json("log")[0]["snapshot"]
    for arguments in ([], [first], [first, last]):
        found = earmark.json("diff", *arguments)
        texts = [[item["text"] for item in found[key]] for key in ("added", "changed", "removed")]
        assert texts == [["Late."], ["Round"], ["Early."]]


def test_the_log_shows_each_pauses_message_unless_it_was_retracted(repo, earmark):
    worked(repo, "VAT")
    earmark("pause", "vat", "-m", "Orders are done.")
    earmark("pause", "vat", "--notes", "-", "-m", "Lunch.", stdin='{"stopped": "In the refunds."}')
    assert [entry["message"] for entry in earmark.json("log")] == ["Lunch.", "Orders are done."]
    earmark("forget", "--match", "Lunch")
    text = earmark("log").stdout
    assert "Orders are done." in text and "Lunch" not in text


def test_a_pause_names_every_kind_that_it_saved(repo, earmark):
    worked(repo, "VAT")
    said = earmark("pause", "--notes", "-", stdin='{"discoveries": ["Floats drift", "Rates vary"]}').stdout
    assert "1 prompt, 1 reply, 2 discoveries, 1 file" in said
