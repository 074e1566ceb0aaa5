"""What the agents' own installers read must say the same as `install`."""

import json
from importlib.metadata import version

import pytest

from earmark.agents.setup import setup_of
from earmark.agents.setup.base import SKILLS, skill_texts
from earmark.brief.tokens import estimate
from tests.support import ROOT

PLUGIN = SKILLS.parent / ".claude-plugin" / "plugin.json"


@pytest.mark.parametrize(
    ("agent", "manifest", "hooks"),
    [("claude", PLUGIN, PLUGIN), ("gemini", ROOT / "gemini-extension.json", ROOT / "hooks" / "hooks.json")],
)
def test_a_manifest_has_this_version_and_its_hooks(agent, manifest, hooks):
    groups = setup_of(agent).hook_table(hooks).groups
    assert json.loads(hooks.read_bytes())["hooks"] == {event: [group] for event, group in groups.items()}
    assert json.loads(manifest.read_bytes())["version"] == version("earmark")


def test_the_extensions_skills_are_a_true_copy():
    copies = {path.parent.name: path.read_text("utf-8") for path in ROOT.glob("skills/*/SKILL.md")}
    assert copies == skill_texts(), "Run: cp -r src/earmark/agents/plugin/skills ."


@pytest.mark.parametrize(("name", "text"), skill_texts().items(), ids=skill_texts())
def test_a_skill_is_short_and_marked_as_earmarks(name, text):
    _, front, body = text.split("---\n")
    assert front.startswith(f"name: {name}\ndescription: ")
    assert body.startswith(f'<earmark skill="{name.removeprefix("earmark-")}">')
    assert body.endswith("</earmark>\n")
    assert estimate(text) < (1000 if name == "earmark-pause" else 400)
