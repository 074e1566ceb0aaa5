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
from earmark.sessions.status import session_status
from earmark.tui.browser import Browser

ROOT = Path(__file__).parents[1]
SESSIONS = ROOT / "tests/fixtures/transcripts"
SIZE = (146, 34)


def main() -> None:
    with scratch() as folder:
        os.environ["TZ"] = "UTC"
        time.tzset()
        transcript = transcript_in(SESSIONS / "claude.jsonl")
        now = session_status(Project(folder), transcript).updated + timedelta(minutes=20)

        def at(**before: int) -> Project:
            return Project(folder, now=lambda: now - timedelta(**before))

        for name, days, status, goal in [
            ("kiosk-fonts", 9, "done", "Make the board readable from across the hall."),
            ("ticket-prices", 4, "parked", "Show the fare beside each sailing."),
            ("tide-warnings", 1, "exploring", "Warn when a low tide may cancel a sailing."),
        ]:
            notes = notes_from({"goal": goal})
            pause(at(days=days), PauseRequest(thread=name, notes=notes, status=status, guess_session=False))
        project = at(minutes=15)
        thread = pause(project, PauseRequest(thread="night-ferries", transcript=transcript)).thread
        hold.place(project, thread, hold.Terms(now + timedelta(minutes=90)))
        queue.send(project, thread, "Then add the test for the night the clocks change.")
        picture = asyncio.run(_picture(Browser(lambda _: at())))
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
