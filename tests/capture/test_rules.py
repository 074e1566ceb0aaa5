import pytest

from earmark.model.events import Answer, Compaction, Proposal
from tests.dialogue import Dialogue, busy, working

RULE = "Never edit the lock file by hand."

RULES = [
    RULE,
    "Don't touch anything under migrations/.",
    "Don’t add dependencies without asking.",
    "please do not push to main",
    "Ask me before you add a dependency.",
    "Always run the linter before committing.",
    "From now on, write commit messages in the imperative.",
    "Use pnpm, not npm.",
    "Keep all public names unchanged.",
    "I prefer small pull requests.",
    "The API must stay backwards compatible.",
    "If a test is flaky, don't delete it.",
    "Stop adding comments to every line.",
    "No new dependencies.",
    "Never use eval, which is unsafe here.",
    "Never touch the cache, I don't know why but it breaks.",
    "Leave the vendor folder alone.",
    "You must not log card numbers.",
    "No raw SQL in this project.",
    "The wire format has to stay as it is.",
    "Leave the lock file alone, the bot updates that.",
    "The baseline should not be edited, ever.",
    "Treat the archive as read only.",
    "Nunca uses tabuladores en este proyecto.",
    "Por favor, no toques la carpeta de migraciones.",
    "Usa siempre pnpm para instalar paquetes.",
    "Não altere os arquivos de migração.",
    "Sempre rode os testes antes de fazer commit.",
    "Ne modifie jamais le fichier de verrouillage.",
    "N'utilise pas de bibliothèque externe.",
    "Lance toujours les tests avant de valider.",
    "Ändere niemals die Migrationsdateien.",
    "Bitte keine neuen Abhängigkeiten hinzufügen.",
    "Fass den Ordner vendor nicht an.",
    "Verwende immer pnpm.",
    "Никогда не редактируй файл блокировки вручную.",
    "Пожалуйста, не трогай папку migrations.",
    "Всегда запускай тесты перед коммитом.",
    "不要修改 migrations 目录下的文件。",
    "提交之前必须运行测试。",
    "請不要使用全域變數。",
    "migrations フォルダは変更しないでください。",
    "コミットの前に必ずテストを実行してください。",
    "ห้ามแก้ไฟล์ในโฟลเดอร์ migrations",
    "อย่าใช้ตัวแปร global",
    "รันเทสต์ก่อน commit ทุกครั้ง",
]
NOT_RULES = [
    "I don't know why it fails.",
    "Don't worry about the warning.",
    "Why does it never finish?",
    "Should we always round up?",
    "The job never finishes on CI.",
    "It always crashes on the second run.",
    "You may force-push to this branch.",
    "Feel free to delete the old fixtures, but never mind the docs.",
    "Never mind, it was my cache.",
    "That must be a caching problem.",
    "Run the tests again.",
    "Use that one.",
    "Don't panic, I have a backup.",
    "dont want to break it before lunch",
    "Don't use that icon, try another.",
    "The form must show an error for an empty name.",
    "The docs say you must never reuse a nonce.",
    "the tab is empty, always has been",
    "Write tests for all the new endpoints.",
    "Run all the tests.",
    "The links break and don't open.",
    'The error says "never call this twice".',
    "No funciona el botón de pago.",
    "¿Por qué siempre falla?",
    "Não funciona em produção.",
    "Ça ne marche toujours pas.",
    "Das funktioniert immer noch nicht.",
    "Не работает кнопка оплаты.",
    "为什么测试总是失败？",
    "要不要先写测试？",
    "毎回失敗します。",
    "ทำอย่างไรถึงจะเร็วขึ้น",
]


@pytest.mark.parametrize("sentence", RULES)
def test_a_rule_is_kept_verbatim_in_any_of_the_languages(sentence):
    dialogue = working().user(sentence).agent("OK.")
    assert dialogue.texts("rule") == [sentence]
    assert f'- "{sentence}"' in dialogue.section("Rules")


@pytest.mark.parametrize("sentence", NOT_RULES)
def test_questions_complaints_errands_and_permissions_are_no_rules(sentence):
    assert working().user(sentence).agent("OK.").texts("rule") == []


@pytest.mark.parametrize(
    "say",
    [
        pytest.param(lambda d: d.run("cat NOTES", RULE, "failed"), id="in a tool's output"),
        pytest.param(lambda d: d.agent(RULE), id="in a reply"),
        pytest.param(lambda d: d.add(Compaction, f"Constraints:\n- {RULE}"), id="in a summary"),
        pytest.param(lambda d: d.add(Proposal, f"# Plan\n- {RULE}", "approved"), id="in a plan"),
        pytest.param(lambda d: d.add(Answer, "Which?", RULE), id="in an option that was picked"),
        pytest.param(lambda d: d.user(f"Look:\n```\n{RULE}\n```"), id="fenced"),
        pytest.param(lambda d: d.user(f"> {RULE}\n\nIs that so?"), id="quoted"),
        pytest.param(lambda d: d.user(f"The README says:\n\nWelcome.\n\n{RULE}"), id="introduced as pasted"),
        pytest.param(lambda d: d.user(f"It fails.\n2026-03-01 12:00:01 WARN {RULE}"), id="in a log"),
        pytest.param(lambda d: d.user(f"the vendor sent this\n\n{RULE}"), id="in another hand"),
        pytest.param(lambda d: d.user(f'"{RULE[:-1]}, for any reason at all." is that so'), id="in quotes"),
        pytest.param(lambda d: d.user(f"Sum it up.\n<page>\n{RULE}\n</page>"), id="wrapped in tags"),
    ],
)
def test_only_the_users_own_words_become_rules(say):
    dialogue = say(working())
    assert dialogue.texts("rule") == []
    assert f'"{RULE}"' not in dialogue.brief()


@pytest.mark.parametrize(
    ("prompt", "rules"),
    [
        ("Fix the login redirect, but don't touch the session code.", ["don't touch the session code."]),
        ("Update the docs,  never use emojis in them.", ["never use emojis in them."]),
        ("Add an export. Never overwrite a file. Then tell me.", ["Never overwrite a file."]),
        ("Rules:\n- Tabs for indentation\n- British spelling", ["Tabs for indentation", "British spelling"]),
        (f"I get this error:\nError: no such table\n\n{RULE}", [RULE]),
        (f"See this error:\nhttps://example.com/runs/1\n\n{RULE}", [RULE]),
        ("Arregla el redondeo y no toques las migraciones.", ["no toques las migraciones."]),
        ("ช่วยแก้บั๊กการปัดเศษหน่อย ห้ามแก้ไฟล์เก่า", ["ห้ามแก้ไฟล์เก่า"]),
        ("修复登录问题，不要修改数据库结构。", ["不要修改数据库结构。"]),
    ],
)
def test_a_rule_is_found_inside_a_request(prompt, rules):
    assert working().user(prompt).texts("rule") == rules


def test_the_reason_for_turning_down_a_call_can_be_a_rule():
    dialogue = working().user("Tidy up.").call("run", "rm -rf data").result("rejected", "Never delete data/.")
    assert dialogue.texts("rule") == ["Never delete data/."]


def test_a_listed_rule_keeps_its_condition():
    assert '"In the tests: Never use mocks."' in working().user("In the tests:\n- Never use mocks.").brief()


def test_a_rule_outlasts_three_compactions():
    dialogue = working().user(RULE)
    for _ in range(3):
        busy(dialogue, 30).add(Compaction, "Key concepts:\n- The exports are done.")
    assert f'"{RULE}"' in dialogue.section("Rules", budget=300)


def test_a_rule_from_the_first_of_fifty_sessions_is_still_there():
    dialogue = working().user(RULE)
    for _ in range(49):
        dialogue = busy(dialogue.next_session(), 3)
    assert f'"{RULE}"' in dialogue.section("Rules")


@pytest.mark.parametrize(
    ("rule", "later", "left"),
    [
        ("Never push to main.", "You can push to main now.", []),
        ("Don't touch the migrations.", "Forget what I said about the migrations.", []),
        ("Don't add dependencies.", "It's fine to add dependencies.", []),
        ("Always use npm.", "From now on use pnpm instead of npm.", ["From now on use pnpm instead of npm."]),
        (
            "Always use tabs.",
            "Actually, use spaces instead of tabs.",
            ["Actually, use spaces instead of tabs."],
        ),
        ("Always use semicolons.", "Never use semicolons.", ["Never use semicolons."]),
        ("Don't commit until I have reviewed it.", "I've reviewed it, go ahead and commit.", []),
        ("Don't write any code yet.", "Go ahead.", []),
        ("Don't push for now.", "Push it.", []),
        ("No toques las migraciones.", "Ya puedes tocar las migraciones.", []),
        ("不要修改数据库。", "现在可以修改数据库了。", []),
        ("Не трогай миграции.", "Теперь можно трогать миграции.", []),
        (RULE, RULE, [RULE]),
        ("Never push to main.", "You can push to the feature branch.", ["Never push to main."]),
        ("Never push to main.", "Push it.", ["Never push to main."]),
        ("Never push to main.", "Can I push to main now?", ["Never push to main."]),
        ("Don't touch the migrations.", "The migrations don't run anymore.", ["Don't touch the migrations."]),
        (
            "Don't commit until I have reviewed it.",
            "Now add the export.",
            ["Don't commit until I have reviewed it."],
        ),
        ("Always run the tests.", "No need to run the tests this time.", ["Always run the tests."]),
        ("Always run the tests.", "You don't need to run the tests anymore.", []),
        ("Always use pnpm.", "Use pnpm instead of npm here.", ["Always use pnpm."]),
    ],
)
@pytest.mark.parametrize("in_a_later_session", [False, True])
def test_a_rule_leaves_only_when_the_user_lifts_or_replaces_it(rule, later, left, in_a_later_session):
    dialogue = working().user(rule).agent("Understood.")
    dialogue = (dialogue.next_session() if in_a_later_session else dialogue).user(later).agent("OK.")
    assert dialogue.texts("rule") == left
    assert rule in [item.text for item in dialogue.items()]


@pytest.mark.parametrize(
    ("rule", "after_talk"), [("Don't change anything.", False), ("Don't change anything yet.", True)]
)
def test_a_rule_to_change_nothing_ends_when_the_work_moves_on(rule, after_talk):
    dialogue = working().user(f"Why is it slow? {rule}").agent("The cache is cold.")
    assert dialogue.texts("rule") == [rule]
    assert bool(dialogue.user("How cold is it?").agent("Very.").texts("rule")) is after_talk
    assert dialogue.user("Warm the cache.").edit("cache.py").agent("Done.").texts("rule") == []


def test_a_rule_bound_to_a_moment_shows_its_date():
    assert '"Don\'t push for now." (said 2026-03-0' in working().user("Don't push for now.").section("Rules")


def test_a_rule_for_today_is_gone_another_day():
    dialogue = working().user("Don't deploy today.").agent("OK.")
    assert "deploy today" in dialogue.section("Rules", now=dialogue.at)
    assert "deploy today" not in dialogue.brief()


def test_what_matters_but_is_not_plainly_a_rule_is_quoted_apart():
    said = "The accountant reads these, so the totals have to match the PDF to the cent."
    assert f'"{said}"' in working().user(said).agent("OK.").section("The user also said")


def test_a_language_without_cues_still_gets_a_brief():
    dialogue = Dialogue().user("Popraw zaokrąglanie podatku na fakturach.").edit("vat.py")
    dialogue.agent("Podatek jest teraz zaokrąglany dla każdej pozycji.").user("Nigdy nie zmieniaj migracji.")
    brief = dialogue.agent("Dobrze.").brief()
    assert '## Goal\n- "Popraw zaokrąglanie podatku na fakturach."' in brief
    assert all(part in brief for part in ('"Nigdy nie zmieniaj migracji."', "każdej pozycji", "vat.py"))
