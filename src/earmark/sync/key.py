"""The key under which a remote keeps a project.

It starts with the project's first commit. Projects that were cloned from one starter share that commit, so
a machine joins a key only if what lies under it is this project's. Otherwise it makes a longer one.
"""

import re
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path

import msgspec

from earmark.git.run import ask_git, run_git
from earmark.model.errors import EarmarkError
from earmark.model.items import random_id
from earmark.model.records import GitState, Snapshot
from earmark.project import Project
from earmark.store.location import Location, real
from earmark.sync import validate
from earmark.sync.mirror import Mirror, RemoteFile


def check(key: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,63}", key) or ".." in key or key.endswith((".", ".lock")):
        raise EarmarkError(f"{key!r} cannot be a project's key", way_out="Use letters, digits and dashes")
    return key


def default(location: Location) -> str:
    if not (key := _first_commit(location)):
        raise EarmarkError(
            "This project has no first commit to be known by (it is outside git, empty or a shallow clone)",
            way_out="Add --project KEY, with the same KEY on every machine",
        )
    return key


def choose(project: Project, mirror: Mirror, key: str) -> str:
    """Return the key to use on a remote where this machine has exchanged nothing yet."""
    first_commit = _first_commit(project.location)
    if not first_commit or not key.startswith(first_commit):
        return key
    taken, own_origin = mirror.keys(first_commit), origin_digest(project.location)
    by_commits = []
    for candidate in taken:
        with mirror.fetching(candidate) as wait_for_commit:
            commit = wait_for_commit()
        files = [file for file in mirror.files(commit) if not validate.reason_to_refuse(file)]
        origins = mirror.origins(commit)
        if own_origin in origins or any((project.store.records / file.path).exists() for file in files):
            return candidate
        if not (own_origin and origins) and _has_commits_of(project.location, _git_states(mirror, files)):
            by_commits.append(candidate)
        else:
            mirror.discard()  # Another project's text is not to stay in this one's cache.
    if by_commits:
        return by_commits[0]
    if taken:
        project.warn(
            "The remote has another project with the same first commit, so this one is kept apart. "
            f"If they are one project, run `earmark sync --project {taken[0]}`"
        )
    return f"{first_commit}-{random_id()}" if key in taken else key


def origin_digest(location: Location) -> str:
    """Return a digest of where the code's `origin` is, however its address is spelled. Empty if none."""
    place = _origin_of(location.root) if location.git_folder else ""
    if place and Path(place, ".git").is_dir():
        place = _origin_of(Path(place)) or place  # This is a clone of another checkout.
    place = place.strip("/").removesuffix(".git").lower()
    return place and blake2b(place.encode(), digest_size=8).hexdigest()


def _origin_of(root: Path) -> str:
    """Return the path of a checkout's `origin`. The host is left out, since ssh may know it by an alias."""
    if not (url := ask_git(root, "remote", "get-url", "origin")):
        return ""
    if host := re.match(r"\w+://[^/]*|[^/:\\]{2,}:", url):
        return url[host.end() :]
    return real(root / url).as_posix().removesuffix("/.git")


def _first_commit(location: Location) -> str:
    if not location.git_folder or ask_git(location.root, "rev-parse", "--is-shallow-repository") == "true":
        return ""
    return (ask_git(location.root, "rev-list", "--max-parents=0", "--first-parent", "HEAD") or "")[:16]


def _git_states(mirror: Mirror, files: list[RemoteFile]) -> list[GitState]:
    states = []
    for _, data in mirror.read([file for file in files if file.path.endswith(".json")]):
        with suppress(ValueError, RecursionError):  # Not a snapshot, or a damaged one.
            states.append(msgspec.json.decode(data, type=Snapshot).git)
    return [state for state in states if state and re.fullmatch("[0-9a-f]{7,64}", state.head)]


def _has_commits_of(location: Location, states: list[GitState]) -> bool:
    """Return whether work was saved at a commit that this clone has, or on top of the one that it is at."""
    heads = "".join(f"{head}\n" for head in {state.head for state in states})
    found = run_git(location.root, "cat-file", "--batch-check", stdin=heads.encode()).stdout
    own_head = ask_git(location.root, "rev-parse", "HEAD") or ""
    earlier = tuple({commit.hash for state in states for commit in state.commits if commit.hash})
    return not states or b" commit " in found or own_head.startswith(earlier)
