import json
import re

from tests.transcripts import start


def long_thread(earmark, repo):
    session = start("claude", repo)
    for number in range(12):
        session.prompt(f"Request number {number}.").reply(f"Reply number {number}.")
    rules = [f"Rule number {number}" for number in range(40)]
    earmark("pause", "vat", "--notes", "-", stdin=json.dumps({"rules": rules}))


def test_a_thread_is_shown_with_every_rule_and_its_latest_messages(earmark, repo):
    long_thread(earmark, repo)
    shown = earmark("show", "vat").stdout
    assert shown.count("Rule number") == 40
    assert re.findall(r"Request number (\d+)", shown) == ["7", "8", "9", "10", "11"]
    assert "Remark (5 of 12)" in shown and shown.endswith("14 more items: `earmark show vat --full`\n")


def test_full_all_and_json_leave_nothing_out(earmark, repo):
    long_thread(earmark, repo)
    for flag in ("--full", "--all", "--json"):
        shown = earmark("show", "vat", flag).stdout
        assert shown.count("Request number") == 12 and "more item" not in shown
