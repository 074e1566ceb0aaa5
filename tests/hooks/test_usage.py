from earmark.brief.tokens import estimate
from tests.dialogue import worked


def test_what_a_hook_tells_the_model_is_counted_and_an_idle_turn_is_not(hook, repo, earmark):
    earmark("pause", "vat", "-m", "Credit notes are a cent off")
    session = worked(repo, agent="codex")
    told = hook.start(session).model
    hook.turn(session, "Go on.")
    assert earmark.json("doctor")["usage"]["hooks"] == {"count": 1, "tokens": estimate(told)}
