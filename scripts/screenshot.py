"""Draw docs/browse.svg from the recorded sessions in tests/fixtures: `python -m scripts.screenshot`."""

import asyncio
import os
import re
import time
from datetime import timedelta
from pathlib import Path

from benchmarks.timing import scratch
from earmark.holds import hold, queue
from earmark.model.notes import notes_from
from earmark.pause import PauseRequest, pause
from earmark.project import Project
from earmark.sessions.find import transcript_in
from earmark.sessions.peek import session_status
from earmark.tui.browser import Browser

ROOT = Path(__file__).parents[1]
SESSIONS = ROOT / "tests/fixtures/transcripts"
SIZE = (146, 30)
THREADS = [
    ("kiosk", "large-fonts", 9, "done", "Make the board readable from across the hall.", []),
    ("tickets", "fares", 4, "parked", "Show the fare beside each sailing.", ["Wait for the new tariff."]),
    ("kiosk", "offline-mode", 3, "active", "Keep the board up without a network.", ["Cache the last day."]),
    ("tickets", "refunds", 2, "active", "Refund a cancelled sailing.", ["Handle return tickets."]),
    ("timetable", "tide-warnings", 1, "active", "Warn of low tides.", ["Ask the harbour for its tables."]),
]


def main() -> None:
    with scratch() as folder:
        os.environ["TZ"] = "UTC"
        time.tzset()
        transcript = transcript_in(SESSIONS / "claude.jsonl")
        now = session_status(Project(folder), transcript).updated + timedelta(minutes=20)

        def at(name: str, **before: int) -> Project:
            (root := Path.home() / name).mkdir(exist_ok=True)
            return Project(root, now=lambda: now - timedelta(**before))

        for project_name, name, days, status, goal, step in THREADS:
            notes = notes_from({"goal": goal, "next": step})
            request = PauseRequest(thread=name, notes=notes, status=status, guess_session=False)
            pause(at(project_name, days=days), request)
        project = at("timetable", minutes=15)
        thread = pause(project, PauseRequest(thread="night-ferries", transcript=transcript)).thread
        hold.place(project, thread, hold.Terms(now + timedelta(minutes=90)))
        queue.add(project, thread, "Then add the test for the night the clocks change.")
        picture = asyncio.run(_picture(Browser(lambda _: at("timetable"))))
    (ROOT / "docs/browse.svg").write_text(self_contained(picture), encoding="utf-8")


def self_contained(picture: str) -> str:
    """Without the fonts that would be fetched from the web. Each run of text has its width set anyway."""
    picture = re.sub(r"@font-face \{.*?\}|<!--.*?-->", "", picture, flags=re.DOTALL)
    picture = picture.replace("Fira Code, monospace", "Menlo, Consolas, DejaVu Sans Mono, monospace")
    return "".join(f"{line.rstrip()}\n" for line in picture.splitlines() if line.strip())


async def _picture(browser: Browser) -> str:
    async with browser.run_test(size=SIZE) as pilot:
        await pilot.pause(1)
        await browser.workers.wait_for_complete()
        await pilot.pause()
        return browser.export_screenshot(title="earmark browse", simplify=True)


if __name__ == "__main__":
    main()
