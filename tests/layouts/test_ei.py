import json
import shutil

from tests.layouts.support import FIXTURES

EI = ("--layout", "ei")
SYSTEM, HISTORY = "personas/mira/system.jsonc", "personas/mira/history.jsonc"


def state(project, name="mira"):
    (thread,) = [thread for thread in project.run.json("list") if thread["thread"] == name]
    return thread["held"], thread["held_until"] and thread["held_until"][:4], thread["queued"]


def unread(project, path=HISTORY):
    messages = json.loads(project.read(path))["messages"]
    return [message["content"] for message in messages if message["role"] == "human" and not message["read"]]


def test_a_paused_persona_becomes_a_held_thread_with_its_queue(project):
    project.has("ei").run("import")
    project.run("import")
    assert state(project) == (True, "2099", 2)
    assert project.texts("gardener")[-2:] == ["When do I sow beans?", "After the last frost."]


def test_a_pause_with_no_time_is_indefinite(project):
    project.has("ei").edit(SYSTEM, '  "pauseUntil": "2099-01-01T10:00:00.000Z",\n', "")
    project.run("import")
    assert state(project) == (True, None, 2)


def test_resume_delivers_the_queue_as_imported_and_tells_ei(project):
    system = project.has("ei", keep=True).read(SYSTEM)
    delivered = project.run("resume", "gardener").stdout
    assert delivered.index("And peas?") < delivered.index("And leeks?") and HISTORY in delivered
    lifted = system.replace("true", "false").replace('  "pauseUntil": "2099-01-01T10:00:00.000Z",\n', "")
    assert project.read(SYSTEM) == lifted
    assert unread(project) == [] and "Did you sow them?" in project.read(HISTORY)
    assert "And peas?" not in project.run("resume", "mira").stdout.partition("queue")[2] and state(
        project
    ) == (False, None, 0)


def test_a_hold_and_its_queue_are_written_for_ei(project):
    project.pause("mira", *EI, "--for", "2h", stopped="Sowing")
    project.run("send", "mira", "And peas?")
    project.run("export", "mira", *EI)
    system = json.loads(project.read(SYSTEM))
    assert (
        system["isPaused"] is True and system["pauseUntil"].endswith("Z") and unread(project) == ["And peas?"]
    )
    project.run("import")
    assert state(project)[2] == 1


def test_what_ei_did_meanwhile_is_followed(project):
    project.has("ei").run("import")
    project.edit(SYSTEM, '"isPaused": true', '"isPaused": false')
    project.edit(HISTORY, '08:00:00.000Z", "state": "queued", "read": false', '08:00:00.000Z", "read": true')
    project.run("import")
    assert state(project) == (False, None, 1) and "And peas?" in project.texts("mira", "remark")


def test_an_export_never_drops_a_queue_that_it_has_not_seen(project):
    project.has("ei").pause("mira", *EI, stopped="Sowing")
    assert unread(project) == ["And peas?", "And leeks?"] and '"isPaused": true' in project.read(SYSTEM)


def test_eis_own_folder_is_used_but_a_projects_settings_cannot_reach_it_alone(project, tmp_path, monkeypatch):
    shutil.copytree(FIXTURES / "ei", tmp_path / "data")
    monkeypatch.setenv("EI_DATA_PATH", str(tmp_path / "data"))
    project.keeps("ei").run("resume", "mira", code=1)
    project.pause("notes", stopped="One")
    assert not (tmp_path / "data/personas/notes").exists()
    project.run("import")
    project.pause("notes", stopped="Two")
    assert state(project)[0] and (tmp_path / "data/personas/notes/system.jsonc").exists()


def test_broken_json_is_reported_and_never_replaced(project):
    project.has("ei").write(SYSTEM, '{"isPaused": tru')
    assert "system.jsonc" in project.run("import", code=1).stderr and state(project)[2] == 2
    project.run("export", "mira", *EI, code=1)
    assert project.read(SYSTEM) == '{"isPaused": tru'
