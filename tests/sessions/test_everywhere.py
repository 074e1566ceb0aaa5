"""Finding the sessions of every worktree and project."""

import pytest

from earmark.model.errors import EarmarkError
from earmark.project import Project
from earmark.sessions.everywhere import sessions_by_project, sessions_of_project
from tests.support import git
from tests.transcripts import AGENTS, start


def ids_by_worktree(project):
    return {root: sorted(t.id for t in found) for root, found in project.by_worktree.items()}


def everywhere():
    return {project.root: ids_by_worktree(project) for project in sessions_by_project(pytest.fail)}


def configure(home, text):
    (home / ".config/earmark").mkdir(parents=True)
    (home / ".config/earmark/config.toml").write_text(text, encoding="utf-8")


@pytest.fixture
def worktree(repo):
    git(repo, "worktree", "add", "-q", "../refunds")
    return repo.with_name("refunds")


@pytest.mark.parametrize("agent", AGENTS)
def test_every_agents_sessions_are_grouped_by_project(agent, repo, tmp_path):
    (notes := tmp_path / "notes").mkdir()
    sessions = [start(agent, folder).prompt("Hello.") for folder in (repo / "billing", notes)]
    assert everywhere() == {repo: {repo: [sessions[0].id]}, notes: {notes: [sessions[1].id]}}


def test_the_worktrees_of_a_repository_are_one_project(repo, worktree):
    expected = {folder: [start("claude", folder).prompt("Hello.").id] for folder in (repo, worktree)}
    assert everywhere() == {repo: expected}
    assert ids_by_worktree(sessions_of_project(Project(worktree))) == expected


def test_ignored_projects_are_left_out_with_their_worktrees(home, repo, worktree):
    configure(home, f"ignore = ['{repo}']")
    for folder in (repo, worktree):
        start("claude", folder).prompt("Hello.")
    assert everywhere() == {}


def test_a_removed_worktree_of_an_ignored_project_is_left_out(home, repo, worktree):
    configure(home, f"ignore = ['{repo}']")
    start("claude", worktree).prompt("Hello.")
    git(repo, "worktree", "remove", "--force", worktree)
    assert everywhere() == {}


def test_a_broken_config_file_shows_no_project(home, repo):
    configure(home, f"ignor = ['{repo}']")
    with pytest.raises(EarmarkError, match="ignor"):
        everywhere()
