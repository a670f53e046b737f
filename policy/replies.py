"""What customers are told. Every amount, date and claim comes from the record."""

from collections.abc import Sequence
from datetime import datetime

from policy.account import Account, Charge, Refund, Subscription
from policy.limits import Policy
from policy.money import Money
from policy.proposal import Answer
from policy.rules import Rule

# One wording for billing and risk, verified or not: the difference is nobody's business.
WITH_BILLING = (
    "Thank you for writing. I have passed your request to our billing team, who will review it"
    " and reply here."
)
STILL_WITH_BILLING = "Your request is with our billing team, who will reply here once they decide."
WITH_SPECIALIST = "I have passed your question to a support specialist, who will reply here."
WITH_ONCALL = (
    "I am sorry for the disruption. Your report has gone to our on-call engineers, who will update"
    " you here."
)
WITH_OPERATOR = "I have passed your request to a member of our team, who will reply here."
WITHDRAWN = "Understood. I have closed this request."
REFUND_WITHDRAWN = f"{WITHDRAWN} Nothing has been refunded for it."
EARLIER_REQUEST_CLOSED = (
    "I have taken this in place of your earlier request, which is now closed with nothing refunded."
    " If you meant both, reply here."
)
REJECTED = (
    "Our billing team has reviewed your request and is not able to refund this payment. If there"
    " is something they should know, reply here."
)
PAYMENT_DELAYED = (
    "We are still waiting for our payment provider to confirm the outcome of your request. We will"
    " write here as soon as we know."
)
PAYMENT_FAILED = (
    "I am sorry: the refund you asked for did not go through. I have passed this to a member of"
    " our team, who will reply here."
)
ROTATE_KEY = (
    "Your message contained what looks like a live API key. Please treat it as exposed and rotate"
    " it now."
)
FROM_THE_DOCS = (
    "Below is what our documentation says. If it does not help, reply here and a specialist will"
    " take over."
)
ASK_WHAT_IS_WRONG = (
    "Could you tell me a little more about what you need? If you would like a refund, tell me"
    " which payment, by its amount or date."
)
NO_PAYMENTS = "I found no completed payment on your account, so there is nothing to refund."
NO_REFUNDS = "I found no refund on your account. If you would like one, tell me for which payment."
NO_SUBSCRIPTION = "I found no running subscription on your account, so there is nothing to cancel."
SUBSCRIPTION_RUNS = (
    "Your subscription is still active and will renew as usual. If you would like to cancel it,"
    " reply here."
)
SUBSCRIPTION_ENDED = "Your subscription is cancelled as of today and will not renew."
CANCELLATION_WAITS = "You have more than one subscription, so none is cancelled yet."
CANCELLATION_WITH_TEAM = (
    "No subscription is cancelled yet. I have passed that to our team, who will reply here."
)
CANCELLATION_UNCONFIRMED = (
    "I could not confirm the change to your subscription, so it may still renew. I have passed"
    " that to our team, who will reply here."
)

_ARRIVAL = "It usually reaches your statement within 5 to 10 business days."


def day(moment: datetime) -> str:
    return f"{moment.day} {moment:%B %Y}"


def _payment(charge: Charge) -> str:
    name = f" ({charge.description})" if charge.description else ""
    return f"payment of {charge.amount} on {day(charge.created)}{name}"


def refunded(amount: Money, charge: Charge, *, pending: bool, discreet: bool) -> str:
    """`discreet` is for a writer who is not provably the customer."""
    what = (
        "The refund you asked for"
        if discreet
        else f"A refund of {amount} for your {_payment(charge)}"
    )
    if pending:
        return f"{what} is pending with our payment provider. We will write here when it completes."
    return f"{what} has been issued to the original payment method. {_ARRIVAL}"


def declined(charge: Charge, rules: Sequence[Rule], policy: Policy) -> str:
    reasons = {
        Rule.TOO_OLD: f"it is outside our {policy.refund_window_days}-day refund window",
        Rule.TOO_USED: f"{policy.api_call_limit} or more API calls have been made since then",
    }
    because = " and ".join(reason for rule, reason in reasons.items() if rule in rules)
    return (
        f"I am sorry, but I cannot refund your {_payment(charge)}, because {because}."
        " If you think we should look again, reply here and a person will review it."
    )


def which_charge(charges: Sequence[Charge]) -> str:
    listed = "\n".join(f"{n}. The {_payment(charge)}" for n, charge in enumerate(charges, 1))
    return f"Which payment would you like refunded? Its amount, date or name will do.\n{listed}"


def offer_refund(charge: Charge) -> str:
    return (
        f"I can see your {_payment(charge)}. Are you asking for a refund of that payment?"
        " Reply yes, or tell me what you need."
    )


def nothing_to_refund(charge: Charge) -> str:
    if charge.status == "failed":
        return f"The {_payment(charge)} did not go through, so there is nothing to refund."
    if charge.status != "captured":
        return f"The {_payment(charge)} has not been collected, so there is nothing to refund yet."
    live = [refund for refund in charge.refunds if refund.status != "failed"]
    if not live:
        return f"Your {_payment(charge)} has already been refunded."
    return " ".join(
        [*(_refund_status(charge, r) for r in live[:3]), "Nothing more is left to refund."]
    )


def no_duplicate(account: Account) -> str:
    lines = "\n".join(f"- The {_payment(c)}: {_standing(c)}" for c in account.charges[:5])
    return (
        "I found no duplicate payment left to refund on your account. A failed attempt or a hold"
        " can show on a statement for a few days. If something still looks wrong, reply here."
        + (f" These are your latest payments:\n{lines}" if lines else "")
    )


def _standing(charge: Charge) -> str:
    if charge.status != "captured":
        return "failed" if charge.status == "failed" else "not collected"
    if any(refund.status in ("pending", "unconfirmed") for refund in charge.refunds):
        return "refund not completed yet"
    return f"{charge.money(charge.refunded_minor)} refunded" if charge.refunded_minor else "paid"


def refund_statuses(refunds: Sequence[tuple[Charge, Refund]]) -> str:
    return "\n".join(_refund_status(charge, refund) for charge, refund in refunds)


def _refund_status(charge: Charge, refund: Refund) -> str:
    what = f"A refund of {charge.money(refund.amount_minor)} for your {_payment(charge)}"
    if refund.status == "succeeded":
        return f"{what} was issued on {day(refund.created)}. {_ARRIVAL}"
    if refund.status == "unconfirmed":
        return f"{what} is being arranged, and is not confirmed yet."
    return f"{what} {'is pending' if refund.status == 'pending' else 'did not go through'}."


def refund_terms(policy: Policy) -> str:
    usage = f", if fewer than {policy.api_call_limit} API calls were made since the payment"
    return (
        f"A refund can be asked for within {policy.refund_window_days} days of a payment"
        f"{usage if policy.check_usage else ''}. Duplicate payments are looked at whatever their"
        " age."
    )


def refund_policy(policy: Policy) -> str:
    return (
        f"{refund_terms(policy)} Some requests are reviewed by our billing team first."
        " If you would like a refund, tell me for which payment."
    )


def receipt(charge: Charge) -> str:
    return f"Here is the receipt for your {_payment(charge)}:\n{charge.receipt_url}"


def subscription_ending(subscription: Subscription) -> str:
    when = f"on {day(subscription.period_end)}" if subscription.period_end else "with this period"
    return f"Your subscription is set to end {when} and will not renew."


def which_subscription(subscriptions: Sequence[Subscription]) -> str:
    listed = "\n".join(
        f"{n}. {subscription.name or 'Subscription'} ({subscription.id})"
        for n, subscription in enumerate(subscriptions, 1)
    )
    return f"You have more than one subscription. Which would you like to cancel?\n{listed}"


def cited_answer(answer: Answer) -> str:
    sources = {
        passage.doc_id: " ".join(filter(None, [passage.title or passage.doc_id, passage.url]))
        for passage in answer.cited
    }
    return "\n".join([f"{answer.text}\n", *(f"Source: {source}" for source in sources.values())])
