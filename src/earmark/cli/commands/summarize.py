"""`earmark summarize`."""

from collections import Counter

import click

from earmark import summarize as summarizing
from earmark.agents import agent_title
from earmark.cli.agent_name import AgentName
from earmark.cli.context import ask_if_ambiguous, open_project, thread_argument
from earmark.cli.output import complain, json_option, say, say_json
from earmark.model.text import counted, one_line
from earmark.threads.choose import choose
from earmark.threads.describe import tally

_NOTHING_TO_DO = "Notes cover all of that thread already."


@click.command()
@thread_argument
@click.option(
    "--in",
    "agent",
    metavar="AGENT",
    type=AgentName("writer"),
    help="The agent that writes them.",
)
@click.option(
    "--model", metavar="NAME", default="", help="As that agent names it; by default its own choice."
)
@click.option("--dry-run", is_flag=True, help="Print the exact prompt, and call nobody.")
@json_option
def summarize(thread: str | None, agent: str | None, model: str, dry_run: bool, as_json: bool) -> None:
    """Have one of your agents write a thread's notes.

    It makes one headless call, with no tools, on the turns that no notes cover; a very long conversation
    takes several. The notes are checked against the events, and then stand in for those turns. Without
    --in, the writer is `writer` under [notes] in the config, else the agent that did the work.

    \b
    Examples:
      earmark summarize
      earmark summarize checkout-vat --in codex
      earmark summarize --dry-run
    """
    project = open_project()
    choice = ask_if_ambiguous(lambda wanted: choose(project, wanted), thread)
    if dry_run:
        job = summarizing.plan(project, choice)
        if as_json:
            say_json({"thread": job.thread.name, "prompts": job.prompts})
        elif job.parts:
            say("\n\n".join(job.prompts))
        else:
            complain(_NOTHING_TO_DO)
        return
    summary = summarizing.summarize(
        project, choice, agent=agent or "", model=model, tell=lambda line: complain(f"{line}.")
    )
    if as_json:
        say_json(summary.report() if summary else summarizing.SummaryReport(thread=choice.thread.name))
    elif summary:
        _describe(summary)
    else:
        say(_NOTHING_TO_DO)


def _describe(summary: summarizing.Summary) -> None:
    name, notes = summary.thread.name, summary.notes
    written = tally(Counter(item.kind for item in notes.items))
    writer = agent_title(summary.agent)
    say(f"{writer} wrote the notes of {name}, using {summary.tokens_used:,} tokens: {written}.")
    for item in notes.dropped:
        say(f'  Dropped {item.kind}: "{one_line(item.text, 200)}"')
    for failure in notes.failures:
        say(f"  Check failed: {failure}")
    say(f"Its brief now takes {counted(summary.brief.tokens, 'token')}. Read it with: earmark brief {name}")
