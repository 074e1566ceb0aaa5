"""Where a project syncs to, and what is known to be there. Local to this machine."""

import re
from contextlib import suppress
from pathlib import Path

from msgspec import Struct, field

from earmark.git.run import ask_git, run_git
from earmark.model.errors import EarmarkError
from earmark.store.location import Location, real
from earmark.store.store import Store

_LAST_ERROR = "sync-fault"


class Remote(Struct, frozen=True, kw_only=True):
    url: str
    key: str
    events: bool = False
    """Whether the saved conversation is sent too."""
    automatic: bool = False
    confirmed: bool = field(default=False, name="told")
    """Whether the user has seen what leaves the machine."""


class RemoteState(Struct, frozen=True):
    """The remote as it was last seen."""

    url: str = ""
    key: str = ""
    commit: str = ""
    paths: frozenset[str] = frozenset()


def load(store: Store) -> Remote | None:
    return store.read_local_or_none("remote", Remote)


def save(store: Store, remote: Remote) -> None:
    if load(store) != remote:
        store.write_local("remote", remote)


def load_state(store: Store, remote: Remote) -> RemoteState:
    """Return what the last sync saw on this remote, or an empty state if it was with another."""
    state = store.read_local_or_none("synced", RemoteState)
    return state if state and (state.url, state.key) == (remote.url, remote.key) else RemoteState()


def save_state(store: Store, state: RemoteState) -> None:
    store.write_local("synced", state)


def last_error(store: Store) -> str:
    """Return why the last automatic sync failed, if no sync has worked since."""
    return store.read_local_or_none(_LAST_ERROR, str) or ""


def set_last_error(store: Store, message: str) -> None:
    if message != last_error(store):
        with suppress(OSError):
            store.write_local(_LAST_ERROR, message)


def url_of(location: Location, given: str, *, create: bool) -> str:
    """Return the URL for a remote's name, a URL or a folder. A plain folder gets a repository inside it.

    A named remote is read where it is pushed to, since a push must know what is there.
    """
    if not given.strip() or given.startswith("-"):
        raise EarmarkError(
            f"{given!r} is not a remote", way_out="Give a remote's name, a git URL or a folder"
        )
    named = (
        ask_git(location.root, "remote", "get-url", "--push", "--", given) if location.git_folder else None
    )
    url = named or given
    has_scheme_or_host = re.match(r"[^/\\:]{2,}:", url)  # One letter would be a Windows drive.
    if has_scheme_or_host and not Path(url).exists():
        return url
    folder = real((location.root if named else Path()) / Path(url).expanduser())
    if not folder.is_dir():
        raise EarmarkError(
            f"Cannot reach {given!r}: it is no remote's name, URL or existing folder",
            way_out=remotes_hint(location),
        )
    if (folder / ".git").exists() or (folder / "objects").is_dir():
        found = ask_git(folder, "rev-parse", "--git-common-dir")
        if found and real(folder / found) == location.git_folder:
            raise EarmarkError(f"{given!r} is this project's own repository", way_out="Sync to another one")
        return str(folder)
    inside = folder / "earmark.git"
    if create and not (inside / "objects").is_dir():
        run_git(folder, "init", "--quiet", "--bare", "--template=", str(inside))
    return str(inside)


def remotes_hint(location: Location) -> str:
    names = (ask_git(location.root, "remote") or "").split() if location.git_folder else []
    known = f" (here: {', '.join(names)})" if names else ""
    return f"Run `earmark sync REMOTE` with a remote's name{known}, a git URL or a folder"
