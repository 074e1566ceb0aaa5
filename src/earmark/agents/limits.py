"""Recognising a usage limit in an error's message.

Only for records that the agent marks as errors: people quote these messages in chat too.
"""

import re
from datetime import datetime, timedelta

from earmark.agents.reset_times import reset_time, wait_in
from earmark.model.events import Limit

THROTTLE = timedelta(minutes=2)
"""A wait no longer than this is the agent's to retry."""
_LONGEST_MESSAGE = 2000

_LIMIT_CODES = (
    r"(?:usage|spend|credit|billing_hard)_limit_(?:reached|exceeded)|UsageLimitError"
    r"|insufficient_(?:user_quota|balance|credits)|credits_depleted|billing_error|budget_exceeded"
    r"|QUOTA_EXHAUSTED|AccountQuotaExceeded|Payment Required"
)
_ALLOWANCE_USED_UP = (
    r"(?:usage|hour|weekly|daily|monthly|session|opus|sonnet|spend|spending|credit|billing|key) "
    r"(?:hard )?(?:limit|cap|quota)s? (?:has been |is |was )?(?:reached|exceeded|exhausted)"
    r"|(?:hit|reached|exceeded|exhausted) (?:your|the|its) [\w '’.-]{0,40}"
    r"(?:usage|hour|weekly|daily|monthly|spend|spending|credit) (?:limit|cap|quota)"
    r"|approaching your [\w -]{0,20}usage limit|free usage exceeded|used your included [\w .]{0,20}usage"
    r"|usage limit is set to \$0|usage allocation has been disabled"
)
_MONEY_USED_UP = (
    r"out of (?:extra )?(?:usage|credits)|insufficient (?:account )?(?:balance|credits?|funds)"
    r"|balance (?:is )?(?:too low|insufficient)|requires more credits"
    r"|credits (?:are |have been )?(?:depleted|exhausted|used up)"
    r"|budget (?:has been )?exceeded|ExceededBudget"
)
# Chinese, Japanese, Korean, Spanish and Portuguese, French, German, Italian, Russian.
_OTHER_LANGUAGES = (
    r"(?:使用|用量|额度|額度|费用|消费)(?:上限|限额)|已达.{0,8}(?:费用|用量|使用)限制"
    r"|(?:余额|餘額|额度|額度|配额).{0,4}(?:不足|用完|用尽|用盡|耗尽)"
    r"|(?:利用|使用量?)の?(?:上限|制限)に(?:達|到達)|(?:残高|クレジット)が?不足"
    r"|사용량? 한도|(?:잔액|크레딧)이? 부족"
    r"|l[ií]mite de uso|(?:saldo|créditos) insuficiente"
    r"|limite d['’]utilisation|(?:solde|crédits?) insuffisant"
    r"|Nutzungslimit|limite di utilizzo|лимита? использования|недостаточно средств"
)
_LIMIT = "|".join([_LIMIT_CODES, _ALLOWANCE_USED_UP, _MONEY_USED_UP, _OTHER_LANGUAGES])

# Providers use these words both for a limit and for a throttle.
_QUOTA = (
    r"you(?:['’]ve| have) (?:hit|reached) your [\w '’.-]{0,40}limit|exhausted your capacity"
    r"|insufficient_quota|(?<!disk )quota (?:has been |is )?(?:exceeded|exhausted)"
    r"|exceeded your (?:current )?quota"
)
_RATE_LIMIT = r"rate.?limit|too many requests|\b429\b"
_DAILY = r"per.?day"
_BRIEF = r"per.?(?:min|sec)|\b[RT]PM\b|concurren|(?:rate|context|context window) limit"


def usage_limit(text: str, *, id: str, at: datetime) -> Limit | None:
    """Return the limit that a message written `at` reports; None for a throttle or any other error."""
    message = text[:_LONGEST_MESSAGE]

    def says(pattern: str) -> bool:
        return re.search(pattern, message, re.IGNORECASE) is not None

    if says("not your usage limit"):
        return None
    if says(_LIMIT):
        return Limit(id, at, message, reset_time(message, at))
    if not says(_QUOTA) and not says(_RATE_LIMIT):
        return None
    resets = reset_time(message, at)
    if resets and resets - at > THROTTLE:
        return Limit(id, at, message, resets)
    if says(_DAILY):
        # Google suggests a retry within seconds even when the day's quota is gone.
        return Limit(id, at, message)
    wait = wait_in(message)
    is_throttle = not says(_QUOTA) or says(_BRIEF) or (wait is not None and wait <= THROTTLE)
    return None if is_throttle else Limit(id, at, message, resets)
