import pytest

from earmark.model.titles import is_request, name_of_request, name_of_title, title_of_branch


@pytest.mark.parametrize(
    "prompt",
    ["", "12", "/review", "/plan 12", "Hi there!", "Good morning, how are you?", "ok, continue", "你好"],
)
def test_a_command_a_number_or_a_greeting_is_no_request(prompt):
    assert not is_request(prompt)


@pytest.mark.parametrize(
    "prompt", ["Fix login", "hi, round the totals", "/quick round the totals", "修复登录错误", "Почини вход"]
)
def test_a_few_words_in_any_script_are_a_request(prompt):
    assert is_request(prompt)


@pytest.mark.parametrize(
    ("request_", "name"),
    [
        ("OK, can you fix the rounding of the totals? They are off.", "fix-rounding-of-totals"),
        ("I think we should move the invoices to a queue for the night", "move-invoices-to-queue"),
        ("Don't round twice", "dont-round-twice"),
        ("Read https://example.com/a/b and fix the export", "read-and-fix-export"),
        ("Corrige el redondeo de los totales, por favor", "corrige-el-redondeo-de-los"),
        ("Почини округление итогов, пожалуйста", "почини-округление-итогов"),
        ("修复总额的舍入错误，然后运行全部测试", "修复总额的舍入错误"),
        ("कुल राशि ठीक करो", "कुल-राशि-ठीक-करो"),
    ],
)
def test_a_name_keeps_the_telling_words_of_a_request(request_, name):
    assert name_of_request(request_) == name


def test_a_name_is_not_cut_after_a_joining_word():
    assert name_of_title("Round VAT per line for the credit notes") == "round-vat-per-line"
    assert name_of_title("Fix sign in") == "fix-sign-in"


@pytest.mark.parametrize(("branch", "title"), [("fix/round_vat", "Round vat"), ("issue/12", "issue/12")])
def test_a_branch_reads_as_words(branch, title):
    assert title_of_branch(branch) == title
