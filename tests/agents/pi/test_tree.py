"""Only the branch that the user is on counts."""

from hypothesis import given, settings
from hypothesis import strategies as st

from earmark.model.events import Context, Rewind
from earmark.model.sessions import Cursor
from earmark.sessions.read import without_near_rewinds
from tests.transcripts import start, told


def standing(events):
    return told(without_near_rewinds(events))


@settings(max_examples=20)
@given(steps=st.lists(st.tuples(st.integers(0, 30), st.booleans()), min_size=1, max_size=12))
def test_any_walk_through_the_tree_leaves_the_path_to_its_tip(tmp_path, steps):
    session = start("pi", tmp_path)
    paths = {None: []}
    cursor, events = Cursor(), []
    for number, (pick, is_prompt) in enumerate(steps):
        session.tip = list(paths)[pick % len(paths)]
        path = paths[session.tip]
        if is_prompt:
            path = [*path, ("Prompt", f"Step {number}.")]
            session.prompt(f"Step {number}.")
        else:
            session.entry("model_change")
        paths[session.tip] = path
        events += session.events(cursor)
        assert standing(events) == path
    assert events == session.events()


def test_a_saved_branch_goes_and_comes_back(repo, earmark):
    session = start("pi", repo).prompt("Round per line.").reply("How?")
    first_branch = session.prompt("Use floats.").edit("floats.py").reply("Done.").tip
    earmark("pause", "vat")
    session.rewind().prompt("Use decimals.").reply("Done.")
    assert "floats" not in earmark("resume", "vat").stdout

    session.tip = first_branch
    session.prompt("Round them.").reply("Rounded.")

    brief = earmark("resume", "vat").stdout
    assert [brief.count(words) for words in ("Use floats.", "floats.py", "Use decimals.")] == [1, 1, 0]


def test_a_summary_of_the_branch_that_was_left_is_a_recap(tmp_path):
    session = start("pi", tmp_path).prompt("Use floats.").reply("Done.").rewind()
    session.entry("branch_summary", summary="Floats drift.\n\n<modified-files>\nvat.py\n</modified-files>")
    assert standing(session.events()) == [("Recap", "Floats drift.")]


def test_going_back_to_a_branch_does_not_bring_its_old_title_back(tmp_path):
    session = start("pi", tmp_path)
    first_branch = session.prompt("One.").title("Old").reply("Done.").tip
    session.rewind().prompt("Two.").title("New")
    session.tip = first_branch
    events = session.prompt("Three.").events()
    assert [event.title for event in events if isinstance(event, Context) and event.title] == ["Old", "New"]


def test_a_damaged_parent_undoes_nothing(tmp_path):
    session = start("pi", tmp_path).prompt("One.").write(b'{"type":"message","id":"lost\n')
    session.tip = "lost"
    events = session.prompt("Two.").events(warnings=(warnings := []))
    assert (told(events), len(warnings)) == ([("Prompt", "One."), ("Prompt", "Two.")], 1)


def test_the_first_format_has_no_ids_and_no_branches(tmp_path):
    entries = [{"type": "message", "message": {"role": "user", "content": text}} for text in ("One.", "Two.")]
    events = start("pi", tmp_path).write(*entries).events()
    assert not any(isinstance(event, Rewind) for event in events)
    assert told(events) == [("Prompt", "One."), ("Prompt", "Two.")]
