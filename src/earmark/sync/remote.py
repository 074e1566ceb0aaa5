"""Where a project syncs to, and what is known to be there. Local to this machine."""

import re
from pathlib import Path

from msgspec import Struct

from earmark.git.run import ask_git, run_git
from earmark.model.errors import EarmarkError
from earmark.model.records import Record
from earmark.model.threads import SnapshotInfo
from earmark.store.codec import RECORD_SUFFIX
from earmark.store.location import Location, real
from earmark.store.store import Store


class Remote(Struct, frozen=True, kw_only=True):
    url: str
    key: str
    events: bool = False
    """Whether the stored dialogue goes too."""
    automatic: bool = False
    told: bool = False
    """Whether the user has seen what leaves the machine."""


class Synced(Struct, frozen=True):
    """The remote as it was last seen."""

    url: str = ""
    key: str = ""
    commit: str = ""
    paths: frozenset[str] = frozenset()


def path_of(record: Record | SnapshotInfo, suffix: str = RECORD_SUFFIX) -> str:
    """Where its file lies in the remote's tree."""
    return f"{record.thread}/{record.id}{suffix}"


def remembered(store: Store) -> Remote | None:
    return store.read_local_or_none("remote", Remote)


def last_seen(store: Store, remote: Remote) -> Synced:
    synced = store.read_local_or_none("synced", Synced)
    return synced if synced and (synced.url, synced.key) == (remote.url, remote.key) else Synced()


def url_of(place: Location, given: str, *, create: bool) -> str:
    """From a remote's name, a URL or a folder. A plain folder gets a bare repository inside it."""
    if not given.strip() or given.startswith("-"):
        raise EarmarkError(
            f"{given!r} is not a remote", way_out="Give a remote's name, a git URL or a folder"
        )
    named = ask_git(place.root, "remote", "get-url", "--", given) if place.git_folder else None
    url = named or given
    if re.match(r"[^/\\:]{2,}:", url) and not Path(url).exists():
        return url
    folder = real((place.root if named else Path()) / Path(url).expanduser())
    if not folder.is_dir():
        raise EarmarkError(
            f"Cannot reach {given!r}: it is no remote's name, URL or existing folder",
            way_out=remotes_hint(place),
        )
    if (folder / ".git").exists() or (folder / "objects").is_dir():
        found = ask_git(folder, "rev-parse", "--git-common-dir")
        if found and real(folder / found) == place.git_folder:
            raise EarmarkError(f"{given!r} is this project's own repository", way_out="Sync to another one")
        return str(folder)
    inside = folder / "earmark.git"
    if create and not (inside / "objects").is_dir():
        run_git(folder, "init", "--quiet", "--bare", "--template=", str(inside))
    return str(inside)


def remotes_hint(place: Location) -> str:
    names = (ask_git(place.root, "remote") or "").split() if place.git_folder else []
    known = f" (here: {', '.join(names)})" if names else ""
    return f"Run `earmark sync REMOTE` with a remote's name{known}, a git URL or a folder"


def key_of(place: Location, given: str | None) -> str:
    """By default the first commit, which every clone shares whatever it and its remotes are called."""
    if given is not None:
        if not re.fullmatch(r"\w[\w.-]{0,63}", given) or ".." in given or given.endswith((".", ".lock")):
            raise EarmarkError(
                f"{given!r} cannot be a project's key", way_out="Use letters, digits and dashes"
            )
        return given
    roots = (
        ask_git(place.root, "rev-list", "--max-parents=0", "--first-parent", "HEAD")
        if place.git_folder
        else ""
    )
    if not roots or ask_git(place.root, "rev-parse", "--is-shallow-repository") == "true":
        raise EarmarkError(
            "This project has no first commit to be known by (it is outside git, empty or a shallow clone)",
            way_out="Add --project KEY, with the same KEY on every machine",
        )
    return roots[:16]
