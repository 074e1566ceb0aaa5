"""The walk-through is what earmark really prints, and the manual's links lead somewhere."""

import json
import re
import shlex
from datetime import timedelta

import time_machine

from earmark.holds import wake_permissions
from earmark.holds.wake import wake_due
from tests import holding, zones
from tests.support import ROOT, commit, git
from tests.transcripts import start

agents, host_zone = holding.agents, zones.host_zone
DOCS = ROOT / "docs"
MORNING = zones.utc("2026-03-03T09:00")
NOTES = {
    "goal": "Round VAT per line, so that invoices match the accounts.",
    "rules": ["Never touch the migrations."],
    "summary": "Orders now round VAT per line.",
    "decisions": [{"text": "Use Decimal", "why": "floats lose cents"}],
    "stopped": "Credit notes are still a cent off.",
    "next": ["Round credit notes"],
}
LAST_NOTES = NOTES | {
    "summary": "Orders, refunds and credit notes now round VAT per line.",
    "stopped": "Ready for review.",
    "next": [],
}


def new_project(folder):
    folder.mkdir(parents=True)
    git(folder, "init", "-q")
    commit(folder, "README.md")
    return folder


def earlier_work(blog, shop, earmark, clock):
    feed = start("codex", blog, at=MORNING - timedelta(hours=15), id="5d0c7e12-41b6-4c8a-9f3e-62b09aa728c1")
    feed.prompt("Move the feed to Atom.").edit("feed.py").reply("Shall I keep the old address?")
    pdf = start("gemini", shop, at=MORNING - timedelta(days=3), id="b83f20a4-7c19-4e55-8d02-91ce4be07d35")
    pdf.prompt("Why are invoice PDFs slow?").reply("The fonts are embedded again for each page.")
    git(shop, "switch", "-qc", "fix/vat")
    clock.move_to(MORNING - timedelta(hours=16))
    vat = start("claude", shop, branch="fix/vat", id="3c51d0e8-96af-4b27-a1d4-70e53c51d0e8")
    vat.title("Round VAT per line")
    vat.prompt("Round VAT per line. Never touch the migrations.").edit("vat.py")
    vat.run("pytest", "12 passed in 0.31s").reply("Orders are done. Credit notes are still a cent off.")
    earmark("-C", shop, "pause", "vat", "--notes", "-", stdin=json.dumps(NOTES))
    clock.move_to(MORNING)
    return vat


def examples(page):
    """Return each command of the page's console blocks, with the output that is shown for it."""
    blocks = "".join(re.findall(r"(?s)```console\n(.*?)```", page.read_text(encoding="utf-8")))
    return re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", blocks)


def test_the_walk_through_shows_what_its_commands_print(home, earmark, agents, host_zone, monkeypatch):
    host_zone("UTC")
    monkeypatch.setattr(wake_permissions, "start_waiter", lambda permission_id: None)
    monkeypatch.chdir(home)
    blog, shop = new_project(home / "code/blog"), new_project(home / "code/shop")
    with time_machine.travel(MORNING, tick=False) as clock:
        vat = earlier_work(blog, shop, earmark, clock)

        def work_until_lunch():
            vat.wait(hours=19).prompt("Refunds must round the same way.").edit("refunds.py")
            vat.reply("Refunds now round per line.")
            clock.move_to(MORNING + timedelta(hours=3))

        def meet_the_limit():
            vat.wait(hours=2).prompt("Now the credit notes.").limit(MORNING + timedelta(hours=8))
            clock.move_to(MORNING + timedelta(hours=5))

        def let_codex_work():
            clock.shift(timedelta(minutes=1))
            agents.set_clock(MORNING + timedelta(hours=5, minutes=2))
            wake_due()
            clock.move_to(MORNING + timedelta(hours=6))

        def write_the_last_notes():
            earmark("pause", "vat", "--notes", "-", stdin=json.dumps(LAST_NOTES))

        # What happens between the page's commands, by the start of the command that it follows.
        steps = [
            ("earmark resume", work_until_lunch),
            ("earmark pause", meet_the_limit),
            ("earmark pause", let_codex_work),
            ("earmark search", write_the_last_notes),
        ]
        for command, shown in examples(DOCS / "a-day.md"):
            program, *arguments = shlex.split(command)
            if program == "cd":
                monkeypatch.chdir(arguments[0].replace("~", str(home)))
                continue
            printed = earmark(*arguments).output
            pattern = "(?:.*\n)*".join(map(re.escape, shown.split("…\n")))
            assert re.fullmatch(pattern, printed), f"`{command}` printed:\n{printed}"
            if steps and command.startswith(steps[0][0]):
                steps.pop(0)[1]()
        assert not steps


def anchors(page):
    text = re.sub(r"(?s)```.*?```", "", page.read_text(encoding="utf-8"))
    headings = re.findall(r"(?m)^#+ (.*)", text)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in [*ROOT.glob("*.md"), *DOCS.glob("*.md")]:
        for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text(encoding="utf-8")):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
