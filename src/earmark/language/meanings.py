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
    "standing",  # says that it holds from here on, or everywhere: "in this repo"
    "bars",  # too weak to forbid alone: "no …"
    "once",  # holds for one turn: "don't change anything"
    "specifies",  # a "must" that may describe the thing to build
    "universal",  # opens a rule when it says what `ought` to be: "every"
    "ought",
    "negates",  # far from its verb, as in German
    "particular",  # points at the matter in hand: "this", "here"
    "harmless",  # looks like a rule and is none: "don't worry"
    "reports",  # someone else's words follow
    "permit",
    "lift",
    "moment",  # binds a rule to a time: "for now"
    "today",
    "instead",
    "drops",  # what follows is given up: "instead of"
    "ask",
    "act",  # an errand, too small to be a goal
    "wish",
    "purpose",  # says what the work is for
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
    "brings",  # may introduce them
    "wonder",  # opens a question, with or without its mark
    "explain",  # asks for words, not work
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
    "farewell",
    "concede",
    "upshot",
    "aside",
    "label",  # a heading that says nothing: "Summary"
    "lore",  # heads what a summary holds for lasting knowledge
    "hearsay",  # a summary's account of the user
    "setting",  # of the machine and its tools
    "dangles",  # a lead-in that ends in its verb
    "leans",  # opens with a word that stands for something said before: "it"
    "follows",  # opens with a word that ties it to the sentence before: "but"
    "awaits",  # a state that the next commit, review or merge ends
    "blocked",
    "merged",
    "condition",
    "past",
    "talk",  # of things in general, not of this work
    "offer",
    "guess",
    "propose",
    "corrects",  # overturns an earlier diagnosis
    "constraint",  # of the world, not of the work: "only", "has to"
]
