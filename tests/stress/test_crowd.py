import re
from collections import Counter

from earmark.store.store import Store
from tests.stress.processes import THOROUGH, Child, needs_fork, preload
from tests.support import git, store_of
from tests.transcripts import start


@needs_fork
def test_many_processes_at_once_lose_nothing_and_repeat_nothing(repo, earmark):
    crowd, rounds = (50, 3) if THOROUGH else (9, 1)
    worktrees = [repo, repo.with_name("second"), repo.with_name("third")]
    for folder in worktrees[1:]:
        git(repo, "worktree", "add", "-q", folder)
    shared = start("codex", repo).prompt("Never touch the shared files.").reply("Understood.")
    preload()

    def commands(number):
        folder = worktrees[number % 3]
        own = start("claude", folder).prompt(f"Never touch folder{number}x.").reply("Understood.")
        steps = [["pause", "vat", "--session", own.id], ["pause", "vat", "--session", shared.id]]
        for turn in range(rounds):
            steps += [
                ["note", "decision", f"Decision {number}.{turn}", "--thread", "vat"],
                ["send", "vat", f"Message {number}.{turn}!"],
                ["resume", "vat"],
            ]
        return [["-C", folder, *step] for step in steps]

    scripts = [commands(number) for number in range(crowd)]
    ended = [child.wait() for child in [Child(*script, seconds=900) for script in scripts]]
    assert [(one.code, one.stderr) for one in ended if one.code or "Skipping" in one.stderr] == []

    every = [f"{number}.{turn}" for number in range(crowd) for turn in range(rounds)]
    printed = "".join(one.stdout for one in ended) + earmark("resume", "vat").stdout
    # A delivered message starts a line. Later briefs quote it after "User:".
    assert Counter(re.findall(r"(?m)^Message ([\d.]+)!", printed)) == Counter(every)
    decisions = [item for item in earmark.json("show", "vat", "--all")["items"] if item["kind"] == "decision"]
    assert sorted(item["text"] for item in decisions) == sorted(f"Decision {name}" for name in every)
    assert sorted(item["label"] for item in decisions) == [f"DEC-{n + 1:03}" for n in range(len(every))]
    prompts = [text for text in earmark.texts("vat", "--all", kind="remark") if text.startswith("Never")]
    assert len(prompts) == len(set(prompts)) == crowd + 1
    assert sum(entry["agent"] == "codex" for entry in earmark.json("log", "vat")) == 1
    assert earmark.threads() == ["vat"] and not Store(store_of(repo), print).verify()
