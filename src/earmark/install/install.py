"""Adding earmark to the agents, and taking it out again."""

import os
import shutil
import sys
from collections.abc import Sequence
from difflib import unified_diff
from pathlib import Path

import msgspec
from msgspec import Struct

from earmark.agents import AGENTS
from earmark.agents.decoding import decode
from earmark.agents.setup import setup_of
from earmark.agents.setup.base import Setup
from earmark.agents.setup.files import GuestFile, GuestFiles
from earmark.model.errors import EarmarkError
from earmark.redact import redact
from earmark.store.location import real
from earmark.system import paths
from earmark.system.files import write_atomic


class Change(Struct, frozen=True):
    path: str
    diff: str


class Outcome(Struct, frozen=True, kw_only=True):
    agent: str
    changes: list[Change]
    notice: str = ""
    to_do: list[str] = []
    commands: dict[str, str] = {}


def install(agents: Sequence[str], project: Path | None, *, dry_run: bool = False) -> list[Outcome]:
    """With no agent named, those that are present. If any file cannot be changed, none is."""
    setups = [setup_of(agent, project) for agent in dict.fromkeys(agents or AGENTS)]
    setups = [setup for setup in setups if agents or setup.is_present]
    if not setups:
        raise EarmarkError("Found no agent on this machine", way_out=f"Name one of {', '.join(AGENTS)}")
    hollow, program = _hollow(), this_program()
    edits = {setup: GuestFiles(hollow) for setup in setups}
    for setup, files in edits.items():
        for piece in setup.pieces(program):
            change = piece.add_to if setup.is_wanted(piece, files) else piece.remove_from
            change(files[piece.path])
        for file in files.changed:
            file.note_hollow_folder()
    _refuse_links_out(edits, project)
    if not dry_run:
        _keep(hollow)  # First, so that an uninstall after a killed install knows as much.
        _save(edits, project)
    return [
        Outcome(
            agent=setup.agent,
            changes=list(map(_change, files.changed)),
            notice=setup.notice,
            to_do=[*([f"Restart {AGENTS[setup.agent]}"] if files.changed else []), *setup.to_do(files)],
            commands={
                skill: f"{setup.command_prefix}earmark-{skill}" for skill in ("pause", "resume", "wrapup")
            },
        )
        for setup, files in edits.items()
    ]


def uninstall(agents: Sequence[str], project: Path | None, *, dry_run: bool = False) -> list[Outcome]:
    """Only what `install` added. Saved work stays."""
    hollow = _hollow()
    edits = {setup_of(agent, project): GuestFiles(hollow) for agent in dict.fromkeys(agents or AGENTS)}
    outcomes = []
    for setup, files in edits.items():
        for piece in reversed(setup.pieces(this_program())):
            if files[piece.path].mentions_earmark:
                piece.remove_from(files[piece.path])
        to_do = (
            [f"Its own plugin is still there: `{setup.plugin_removal}`"] if setup.has_plugin(files) else []
        )
        if agents or files.changed or to_do:
            outcomes.append(
                Outcome(agent=setup.agent, changes=list(map(_change, files.changed)), to_do=to_do)
            )
    _refuse_links_out(edits, project)
    if not dry_run:
        _save(edits, project)
        _keep(hollow)
    return outcomes


def this_program() -> list[str]:
    """By its full path, since an agent's PATH is often not the terminal's.

    Links are left as they are: the one that pipx or uv puts on PATH outlives an upgrade.
    """
    started = shutil.which(os.path.abspath(sys.argv[0])) if Path(sys.argv[0]).stem == "earmark" else None
    script = started or shutil.which("earmark", path=os.path.dirname(sys.executable))
    return [script] if script else [sys.executable, "-P", "-m", "earmark"]


def _refuse_links_out(edits: dict[Setup, GuestFiles], project: Path | None) -> None:
    """A user's own settings may be links, but a project's may have come with a clone."""
    for file in (file for files in edits.values() for file in files.changed):
        if project and not real(file.path).is_relative_to(project):
            raise EarmarkError(
                f"{file.path} leads outside the project", way_out="Remove the link, or leave out --project"
            )


def _save(edits: dict[Setup, GuestFiles], project: Path | None) -> None:
    for setup, files in edits.items():
        roots = {project} if project else {Path.home(), setup.home().parents[-1]}
        for file in files.changed:
            file.save(0o644 if project else 0o600, roots)


def _change(file: GuestFile) -> Change:
    """Settings hold keys, so the diff is redacted."""
    before, after = ((text or "").splitlines() for text in (file.before, file.after))
    old, new = (os.devnull if text is None else str(file.path) for text in (file.before, file.after))
    return Change(str(file.path), redact("\n".join(unified_diff(before, after, old, new, n=2, lineterm=""))))


def _receipt() -> Path:
    return Path(paths.data_folder(), "installed.json")


def _hollow() -> set[str]:
    return (_receipt().is_file() and decode(_receipt().read_bytes(), set[str])) or set()


def _keep(hollow: set[str]) -> None:
    if not hollow:
        _receipt().unlink(missing_ok=True)
    elif hollow != _hollow():
        write_atomic(_receipt(), msgspec.json.encode(sorted(hollow)))
