from earmark.project import Project
from tests.agents.claude.test_sessions import move
from tests.support import git
from tests.transcripts import start


def test_after_a_move_hooks_save_to_the_new_project(hook, repo):
    blog = repo.with_name("blog")
    git(repo.parent, "init", "-q", "blog")
    session = start("claude", repo)
    hook.start(session)
    hook.turn(session, "Round the totals.")
    hook.end(move(session, blog).prompt("Now write the post.").reply("Written."))
    saved = [Project(folder).threads.of_session(session.key).last_session for folder in (repo, blog)]
    assert [one.last_prompt for one in saved] == ["Round the totals.", "Now write the post."]
