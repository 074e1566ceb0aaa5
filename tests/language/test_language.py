from importlib import import_module
from typing import get_args

import pytest

from earmark.language.cues import cues_in, dropped_terms
from earmark.language.meanings import Cue
from earmark.language.passages import passages
from earmark.language.words import terms


@pytest.mark.parametrize("language", ["en", "es", "pt", "fr", "de", "ru", "zh", "ja", "th"])
def test_every_phrase_of_a_language_can_be_found(language):
    for cue, phrases in import_module(f"earmark.language.{language}").CUES.items():
        assert cue in get_args(Cue)
        for phrase in phrases.split(","):
            words = [word.split("/")[0] for word in phrase.split() if word not in "^$"]
            unspaced = {"zh": "", "ja": "あ、", "th": ""}
            text = unspaced[language] + "".join(words) if language in unspaced else " ".join(words)
            assert cue in cues_in(text), phrase


@pytest.mark.parametrize(
    ("text", "found"),
    [
        (
            "It is in v1.2, e.g. in a.py. Run `a. b` now! Fine",
            ["It is in v1.2, e.g. in a.py.", "Run `a. b` now!", "Fine"],
        ),
        (
            'It shows "Loading..." forever. It says "Done." Then it stops.',
            ['It shows "Loading..." forever.', 'It says "Done."', "Then it stops."],
        ),
        (
            "See Fig. 3 (approx. 5 rows) in the config. 2 are new.",
            ["See Fig. 3 (approx. 5 rows) in the config.", "2 are new."],
        ),
        ("第一句话。第二句话！", ["第一句话。", "第二句话！"]),
        ("# Title\n- one\n\n```\ncode\n```\n> said\n---", ["one", "said"]),
        ("| a | b |\n|-|-|\n| 1 | 2 |", [" 1 | 2 |"]),
        (f"{'word ' * 14}and\nso on.\nNext line", [f"{'word ' * 14}and\nso on.", "Next line"]),
    ],
)
def test_passages_are_sentences_at_their_offsets(text, found):
    assert [text[passage.start : passage.end] for passage in passages(text)] == found


def test_terms_ignore_endings_and_common_words():
    assert terms("The migrations are failing") == terms("a migration failed")


def test_what_is_given_up_follows_instead_of():
    assert dropped_terms("Use pnpm instead of npm, everywhere.") == terms("npm")
