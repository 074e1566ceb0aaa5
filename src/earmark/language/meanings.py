"""What a phrase can hint that its sentence does."""

from typing import Literal

Cue = Literal[
    # What a user's sentence does.
    "forbid",
    "joins",  # a word between two clauses
    "conjoins",  # forbids, if an imperative comes before it: "and don't"
    "require",
    "guide",  # says how to work, but perhaps only this once
    "habit",  # an imperative that is a rule when it is `general` too
    "general",
    "universal",  # opens a rule when it says what `ought` to be: "every"
    "ought",
    "negates",  # far from its verb, as in German
    "particular",  # points at the matter in hand: "this", "here"
    "harmless",  # looks like a rule and is none: "don't worry"
    "permit",
    "lift",
    "moment",  # binds a rule to a time: "for now"
    "today",
    "instead",
    "drops",  # what follows is given up: "instead of"
    "ask",
    "act",  # an errand, too small to be a goal
    "wish",
    "chore",
    "switch",  # leaves the goal behind
    "complain",
    "dispute",
    "persists",  # the fix did not work
    "agree",
    "refuse",
    "praise",
    "proceed",
    "choose",
    "draft",
    "insists",  # says it for the second time
    "charter",  # heads a list of rules
    "pastes",  # introduces someone else's words
    "wonder",  # opens a question, with or without its mark
    # What an agent's sentence does.
    "narrate",
    "looks",  # narration of mere reading
    "cause",
    "reason",
    "finding",
    "learned",  # a finding that is worth more than its turn
    "obstacle",
    "remedy",
    "decide",
    "intend",  # "on purpose"
    "advise",
    "contrast",
    "dead_end",
    "next",
    "undone",
    "done",
    "shipped",
    "checked",
    "fleeting",  # true only for the moment: "the server is running"
    "meanwhile",  # of work under way: "still", "now"
    "invite",  # asks the user to try it
    "hedge",
    "courtesy",
    "concede",
    "upshot",
    "aside",
    "label",  # a heading that says nothing: "Summary"
    "lore",  # heads what a summary holds for lasting knowledge
    "hearsay",  # a summary's account of the user
    "setting",  # of the machine and its tools
    "dangles",  # a lead-in that ends in its verb
    "leans",  # makes no sense without the sentence before
]
