"""Looking for secrets in what saved work adds. One that the base has already is on a remote anyway."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator

from earmark.project import Project
from earmark.redact import redact
from earmark.store import purged_texts
from earmark.work.changes import Change
from earmark.work.git import users_git, with_pack

_PATCHES = ("log", "--cc", "--root", "--text", "-U0", "--no-renames", "--format=%x00%h")
_UNCONFIGURED = ("--no-color", "--no-textconv", "--no-ext-diff", "--no-show-signature", "--no-prefix")


def has_secret(data: bytes) -> bool:
    text = _text_in(data)
    return redact(text) != text


def _text_in(data: bytes) -> str:
    """Return the file's text; of a binary one only the runs of text, since random bytes look like secrets."""
    if b"\0" in data:
        data = b"\n".join(re.findall(rb"[ -~\t\r\n]{12,}", data))
    return data.decode(errors="replace")


def places_with_secrets(project: Project, changes: list[Change], pack: bytes) -> list[str]:
    """Return the files and commit messages, of the changes and the pack, that add a secret or purged text."""
    digests = purged_texts.load(project.store)

    def has_purged_text(data: bytes) -> bool:
        return bool(digests and purged_texts.found_in([data.decode(errors="replace")], digests))

    places = [
        change.path
        for change in changes
        if _adds_secret(change) or any(has_purged_text(one.data) for one in change.versions.values())
    ]
    if pack:
        added = _added_by_commits(project, pack)
        places += [place for place, data in added if has_secret(data) or has_purged_text(data)]
    return places


def filtered_files(project: Project, changes: list[Change]) -> list[str]:
    """Return the changed files that a git filter, such as git-crypt, would not commit as they are."""
    paths = b"".join(os.fsencode(change.path) + b"\0" for change in changes if change.file)
    answer = users_git(project.location.root).run("check-attr", "-z", "--stdin", "filter", stdin=paths)
    fields = os.fsdecode(answer).split("\0")[:-1]
    filters = dict(zip(fields[::3], fields[2::3], strict=True))
    return [path for path, name in filters.items() if name not in ("unspecified", "unset", "lfs")]


def _adds_secret(change: Change) -> bool:
    """Return whether redacting would alter a new line.

    The whole file is redacted, since a secret may span lines.
    """
    old = set(_text_in(change.base.data).splitlines()) if change.base else set()
    for version in filter(None, {change.index, change.file} - {change.base}):
        text = _text_in(version.data)
        if set(text.splitlines()) - set(redact(text).splitlines()) - old:
            return True
    return False


def _added_by_commits(project: Project, pack: bytes) -> Iterator[tuple[str, bytes]]:
    """Yield each commit's message, and the lines that it adds to each file, with a name for the place."""
    root, git_folder = project.location.root, project.location.git_folder
    with with_pack(root, pack, objects=None) as git:
        listed = git.run("cat-file", "--batch-all-objects", "--batch-check=%(objecttype) %(objectname)")
        commits = git.read(line[7:] for line in listed.decode().splitlines() if line.startswith("commit "))
    for commit, data in commits.items():
        yield f"the message of commit {commit[:7]}", data.partition(b"\n\n")[2]
    with with_pack(root, pack, objects=git_folder / "objects" if git_folder else None) as git:
        revisions = "".join(f"{commit}\n" for commit in commits).encode()
        log = git.run(*_PATCHES, *_UNCONFIGURED, "--no-walk", "--stdin", stdin=revisions)
    added: defaultdict[str, list[bytes]] = defaultdict(list)
    commit = place = ""
    for line in log.split(b"\n"):
        if line.startswith(b"\0"):
            commit = line[1:].decode()
        elif line.startswith(b"diff --"):
            place = ""
        elif not place and line.startswith(b"+++ "):
            place = f"{line[4:].decode(errors='replace').strip()} in commit {commit}"
        elif place and line.startswith((b"+", b" +")):  # A merge has a column for each parent.
            added[place].append(line.lstrip(b"+ "))
    yield from ((place, b"\n".join(lines)) for place, lines in added.items())
