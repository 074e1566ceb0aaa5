"""Deleting the history that a restart replaced from a remote that is a folder, where no host collects it."""

from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from earmark.git.run import run_git
from earmark.sync.mirror import COMMITTER, RemoteError


def folder_of(url: str) -> Path | None:
    folder = Path(unquote(url.removeprefix("file://")) if url.startswith("file://") else url)
    return folder if folder.is_absolute() and folder.is_dir() else None


def delete_old_history(repository: Path) -> None:
    """Delete the objects of earmark's unreachable commits. `git gc` would take the user's own as well."""

    def git(*arguments: str, stdin: str = "") -> str:
        done = run_git(repository, *arguments, stdin=stdin.encode())
        if done.returncode:
            raise RemoteError(f"delete the old history in {repository}", done.stderr)
        return done.stdout.decode(errors="replace")

    objects = repository / git("rev-parse", "--git-path", "objects").strip()
    for ref in git("for-each-ref", "--format=%(refname)", "refs/earmark/").split():
        run_git(repository, "reflog", "expire", "--expire=all", ref)  # It fails if there is no log.
    git("repack", "-A", "-d", "-l", "-q")  # Each unreachable object becomes a file of its own.
    unreachable = {line.split()[0]: line for line in git("prune", "--dry-run").splitlines()}
    commits = "".join(f"{name}\n" for name, line in unreachable.items() if line.endswith(" commit"))
    own = git("rev-list", "--no-walk", f"--committer=^{COMMITTER}", "--stdin", stdin=commits)
    listed = git("rev-list", "--objects", "--topo-order", "--missing=allow-any", "--stdin", stdin=own)
    names = [name for line in listed.splitlines() if (name := line.partition(" ")[0]) in unreachable]
    # In this order, a run after a kill can still find all that is left: files, their folders, then commits.
    contents = [name for name in reversed(names) if not unreachable[name].endswith(" commit")]
    for name in contents + [name for name in names if unreachable[name].endswith(" commit")]:
        file = objects / name[:2] / name[2:]
        with suppress(OSError):
            file.chmod(0o600)  # Windows refuses to delete a read-only file.
        file.unlink()
    if any(objects.glob("info/commit-graph*")):
        git("commit-graph", "write", "--reachable")
