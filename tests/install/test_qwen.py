"""Qwen Code's settings."""

import json

import pytest


@pytest.fixture
def settings(home):
    (home / ".qwen").mkdir()
    return home / ".qwen/settings.json"


def change(settings, **values):
    settings.write_text(json.dumps(json.loads(settings.read_text()) | values))


def test_a_file_that_earmark_made_goes_though_qwen_code_added_its_version(earmark, settings):
    earmark("install", "qwen")
    change(settings, **{"$version": 4})
    earmark("uninstall", "qwen")
    assert not settings.exists()


def test_a_file_that_had_only_its_version_stays(earmark, settings):
    settings.write_text(original := '{\n  "$version": 4\n}')
    earmark("install", "qwen")
    earmark("uninstall", "qwen")
    assert settings.read_text() == original


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"disableAllHooks": True}, "disableAllHooks"),
        ({"mcp": {"excluded": ["ear*"]}}, "mcp.excluded"),
        ({"mcp": {"allowed": ["github"]}}, "mcp.allowed"),
    ],
)
def test_doctor_names_a_setting_that_switches_earmark_off(earmark, settings, values, named):
    earmark("install", "qwen")
    earmark("doctor", "qwen")
    change(settings, **values)
    assert named in earmark("doctor", "qwen", code=1).stdout
