import os
import sys

import pytest

from earmark.model.errors import EarmarkError
from earmark.model.sessions import Cursor
from earmark.sessions import find, read_ahead
from tests.transcripts import start

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux reads ahead")


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini"])
def test_reading_ahead_gives_the_same_items_warnings_and_place(repo, earmark, monkeypatch, agent):
    session = start(agent, repo).prompt("Round VAT. Never touch migrations/.").write(b'{"type":"user",{\n')
    session.reply("It rounds now.").prompt("Always run the linter.").reply("Understood.")

    def paused_in(store):
        monkeypatch.setenv("EARMARK_DIR", str(repo.with_name(store)))
        return earmark("pause", "vat").stderr, earmark.json("show")

    alone = paused_in("alone")
    monkeypatch.setattr(find, "_LONG_READ", 0)
    monkeypatch.setattr(read_ahead, "can_read_ahead", lambda: True)
    monkeypatch.setattr(read_ahead, "_WELL_AHEAD", -1)
    assert paused_in("ahead") == alone and "damaged" in alone[0].lower()
    session.prompt("Never add a dependency.").reply("Understood.")
    assert not earmark("pause").stderr
    session.rewind(2).prompt("Add a test.").reply("Added.")
    earmark("pause")
    assert earmark.texts(kind="rule") == ["Never touch migrations/."]


def refuse(warn):
    raise EarmarkError("The database is locked", way_out="Close it")


@pytest.mark.parametrize(
    ("read", "error", "said"),
    [
        (refuse, EarmarkError, "is locked. Close it"),
        (lambda warn: os.stat("absent"), FileNotFoundError, "absent"),
        (lambda warn: os._exit(1), EarmarkError, "ended early"),
    ],
)
def test_what_goes_wrong_in_the_second_process_is_raised_in_the_first(read, error, said):
    with pytest.raises(error, match=said):
        list(read_ahead.read_ahead(read, Cursor(), print))
