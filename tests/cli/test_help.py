import pytest


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("resmue", "resume"),
        ("Pause", "pause"),
        ("sess", "sessions"),
        ("rm", "delete"),
        ("unpark", "park --status active"),
    ],
)
def test_a_mistyped_command_gets_a_suggestion(earmark, typed, meant):
    assert f"Did you mean `earmark {meant}`?" in earmark(typed, code=2).stderr
    assert f"Did you mean `earmark {meant}`?" in earmark("help", typed, code=2).stderr


def test_a_word_like_no_command_gets_no_suggestion(earmark):
    assert earmark("zzz", code=2).stderr.endswith("No such command 'zzz'.\n")


@pytest.mark.parametrize("command", [(), ("pause",), ("mcp",)])
def test_help_prints_what_the_flag_does(earmark, command):
    assert earmark("help", *command).stdout == earmark(*command, "--help").stdout
