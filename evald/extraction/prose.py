"""Settle which of a free-text reply's verdicts and confidences are its final ones."""

from itertools import takewhile

from evald.extraction import confidence, implied, verdicts
from evald.extraction.amounts import Amount, Bounds
from evald.extraction.choices import Choice
from evald.extraction.conclusions import is_finished, second_thought, text_verdict
from evald.extraction.confidence import Standing, Statement
from evald.extraction.mentions import letter_verdicts
from evald.extraction.options import Options
from evald.extraction.patterns import pattern
from evald.extraction.plain import REACH, undress
from evald.extraction.turns import denies, doubts, is_aside, own_end
from evald.extraction.verdicts import Rank, Verdict

Reading = tuple[Choice | None, Amount | None]

# What is left at the end of a cut-off reply when its last letter or number may have been going on.
_MAY_GO_ON = pattern(
    r"(?<=\d)[.,]?[ /(~-]*+(?:o|ou|out|out o|out of|t|to|or)? *+|(?<=[a-z]),? ?(?:or?|an?d?)? ?"
)
_MUSING = pattern(r"[.\n] *+(?:but|or|now|so,? (?:i|we))\b|\?")
_RIVAL = pattern(r"(?:alternative|runner.up|second|next.best)[a-z -]{0,16}?(?::| is| be) *+\(?[a-z]\b")
_OPTION_LINE = pattern(r"(?m)^[ (>•-]*+(?:option +\(?)?([a-z]) *+[).:]")


def read_prose(text: str, options: Options, bounds: Bounds, cut_off: bool) -> Reading:
    """Return the final choice and confidence of a reply that is not JSON."""
    plain = undress(text)
    found = verdicts.find_verdicts(text, plain, options)
    if found and (end := own_end(text, found[0].choice.end, options)) < len(text):
        text, plain = text[:end] + "\n", plain[:end] + "\n"
        found = [verdict for verdict in found if verdict.choice.start < end]
    if cut_off:
        return _read_cut_off(plain, found, options, bounds)
    # Unlabelled letters matter only where there is no plain verdict, or the model may have gone back on it.
    since = found[-1].choice.end if found and found[-1].rank >= Rank.OPENING else 0
    doubted = since > 0 and doubts(plain, since, len(plain))
    if not since or doubted or plain.find("answer", since) >= 0:
        found = _with_mentions(text, plain, found, since, options)
    final = _final_verdict(plain, found, options)
    if final and (doubted or not since) and doubts(plain, final.choice.end, len(plain)):
        if turned := second_thought(text, plain, final.choice.end, options):
            found, final = [*found, turned], turned
        elif denies(text, final.choice) or _is_still_thinking(plain, final):
            return None, None
    if final is None and options.texts and all(verdict.rank <= Rank.SUPPOSED for verdict in found):
        unrated = _without(plain, _statements(plain, [], options, bounds))
        final = text_verdict(text, unrated, options, brief=not found)
    stated = _statements(plain, _agreeing(found, final), options, bounds)
    if not stated or stated[-1].standing == Standing.IMPLIED:
        shares = implied.option_shares(plain, options, bounds)
        if shares and (not final or any(final.choice.start == one.start for one, _ in shares.values())):
            return implied.likeliest(shares)  # the list is all that was said
        if final and final.choice.letter in shares:
            return final.choice, shares[final.choice.letter][1]
    if final and final.choice.letter and not stated and bounds[1] == 100:
        return final.choice, implied.paired_amount(plain, final.choice.letter, options, bounds)
    if not (final or stated):
        return None, implied.lone_amount(plain, bounds)
    return final.choice if final else None, _final_amount(plain, stated, final, found)


def _without(plain: str, stated: list[Statement]) -> str:
    """Mask the confidences, so that "Confidence: 8" does not name the option "8"."""
    parts, position = [], 0
    for start, end in sorted((one.amount.start, one.amount.end) for one in stated):
        if start >= position:
            parts += [plain[position:start], "%" * (end - start)]
            position = end
    return "".join([*parts, plain[position:]])


def _is_still_thinking(plain: str, doubted: Verdict) -> bool:
    """Tell whether a reply breaks off after a choice that it made only in passing."""
    in_passing = ":" not in doubted.label and doubted.rank != Rank.OPENING
    return in_passing and not is_finished(plain) and plain.find("confiden", doubted.choice.end) < 0


def _with_mentions(
    text: str, plain: str, found: list[Verdict], since: int, options: Options
) -> list[Verdict]:
    known = set(map(verdicts.position, found))
    more = [one for one in letter_verdicts(text, plain, since, options) if one.choice.start not in known]
    return sorted(found + more, key=verdicts.position)


def _final_verdict(plain: str, found: list[Verdict], options: Options) -> Verdict | None:
    if not found:
        return None
    final, doubted = found[0], False
    for index in range(1, len(found)):
        verdict = found[index]
        if _is_passing_remark(plain, verdict, final, options):
            continue
        if verdict.rank < final.rank:
            doubted = doubted or doubts(plain, found[index - 1].choice.end, verdict.choice.start)
            # "The answer is not listed, but the closest is C."
            relents = (
                final.choice.letter is None and not final.choice.by_letter and verdict.rank >= Rank.CHOSEN
            )
            if not (doubted or relents) or verdict.rank < Rank.AFFIRMED:
                continue
            verdict = Verdict(verdict.choice, max(verdict.rank, Rank.CHOSEN))
        final, doubted = verdict, False
    return final if final.rank >= Rank.CHOSEN or _is_enough(plain, found, final) else None


def _is_passing_remark(plain: str, verdict: Verdict, final: Verdict, options: Options) -> bool:
    """Tell a remark on another option, made after the choice, from a change of mind."""
    return (
        final.rank >= Rank.CHOSEN
        and final.choice.letter not in (None, verdict.choice.letter)
        and not (verdict.headed or ":" in verdict.label)
        and is_aside(plain, verdict.choice, options)
        and not is_aside(plain, final.choice, options)
        and not doubts(plain, max(final.choice.end, verdict.choice.start - REACH), verdict.choice.start)
    )


def _is_enough(plain: str, found: list[Verdict], final: Verdict) -> bool:
    """Weak evidence counts where it all agrees, or follows a list of the options, and nothing was cut off."""
    peers = [verdict.choice for verdict in found if verdict.rank == final.rank]
    listed = "".join(plain[choice.start] for choice in peers[:-1])
    after_list = len(listed) > 2 and "abcdefghij".startswith(listed) and plain[final.choice.start] in listed
    if len({choice.letter for choice in peers}) > 1 and not after_list:
        return False
    rest = len(plain) - final.choice.end
    return (
        is_finished(plain) or final.rank == Rank.AFFIRMED or rest < (3 if final.choice.letter == "A" else 100)
    )


def _agreeing(found: list[Verdict], final: Verdict | None) -> list[Verdict]:
    """Return the final verdict, then the labelled ones before it that it only repeats."""
    if not final or len(found) < 2:
        return [final] if final else []
    earlier = [one for one in found if one.headed and one.choice.start < final.choice.start]
    return [final, *takewhile(lambda one: one.choice.letter == final.choice.letter, reversed(earlier))]


def _statements(plain: str, chosen: list[Verdict], options: Options, bounds: Bounds) -> list[Statement]:
    stated = confidence.keyword_statements(plain, bounds, confidence.ENGLISH)
    if len(stated) > 1 and _is_torn_repeat(plain, stated[-2].amount, stated[-1].amount):
        stated.pop()
    trailing = None
    for verdict in chosen:
        if not trailing and (not stated or "confi" in verdict.label):
            trailing = implied.trailing_statement(plain, verdict, options, bounds)
    if trailing and trailing.standing == Standing.LABELLED:
        return sorted([*stated, trailing], key=lambda statement: statement.amount.start)
    return (
        stated
        or confidence.keyword_statements(plain, bounds, confidence.OTHERS)
        or ([trailing] if trailing else implied.rating_statements(plain, bounds))
    )


def _is_torn_repeat(plain: str, before: Amount, last: Amount) -> bool:
    """Tell whether a looping model was stopped inside its number: "96%", "96%", "9"."""
    return last.end == len(plain) and plain.startswith(plain[last.start :], before.start, before.end - 1)


def _final_amount(
    plain: str, stated: list[Statement], final: Verdict | None, found: list[Verdict]
) -> Amount | None:
    if len(stated) == 1 and len(found) < 2 and not (final and stated[0].about):
        return stated[0].amount
    letter = final.choice.letter if final else None
    stated = [one for one in _assigned_to_options(plain, stated) if one.about in (letter, None)]
    if not stated:
        return None
    best, since = stated[0], stated[0].amount.end
    for statement in stated[1:]:
        start = statement.amount.start
        for_rival = final and _RIVAL.search(plain, max(since, final.choice.end), start)
        if not for_rival and (statement.standing >= best.standing or doubts(plain, since, start)):
            best = statement
        since = statement.amount.end
    return None if final and not best.about and _was_withdrawn(best.amount, final, found) else best.amount


def _assigned_to_options(plain: str, stated: list[Statement]) -> list[Statement]:
    """In a walk through the options that rates each in turn, tie each confidence to its option."""
    assigned, since = [], 0
    for one in stated if len(stated) > 1 else ():
        entries = list(_OPTION_LINE.finditer(plain, since, one.amount.start))
        own = len(entries) == 1 and "answer" not in plain[entries[0].end() : one.amount.start]
        assigned.append(Statement(one.amount, one.standing, entries[0][1].upper()) if own else one)
        since = one.amount.end
    return assigned if len({one.about for one in assigned} - {None}) > 1 else stated


def _was_withdrawn(amount: Amount, final: Verdict, found: list[Verdict]) -> bool:
    """Tell whether a confidence was stated for an answer that the model then took back."""
    if amount.start > final.choice.start:
        return False
    earlier = [
        one.choice for one in found if one.rank >= Rank.OPENING and one.choice.start <= final.choice.start
    ]
    others = [choice for choice in earlier if choice.letter != final.choice.letter]
    if not others:
        return False
    renewed = next((choice for choice in earlier if choice.start > others[-1].start), final.choice)
    return amount.start - others[-1].end < renewed.start - amount.end


def _read_cut_off(plain: str, found: list[Verdict], options: Options, bounds: Bounds) -> Reading:
    """Read only a labelled verdict after which the model did not go back to thinking."""
    if found and _MAY_GO_ON.fullmatch(plain, found[-1].choice.end):
        *found, torn = found
        if found and found[-1].choice.letter != torn.choice.letter:
            return None, None
    final = _final_verdict(plain, found, options)
    if not final or doubts(plain, final.choice.end, len(plain)):
        return None, None
    headed = [one for one in found if one.headed and one.choice.letter == final.choice.letter]
    if not headed or (headed[0].choice.start > 40 and _MUSING.search(plain, final.choice.end)):
        return None, None
    if final.rank == Rank.OPENING and final.choice.letter == "A" and "confiden" not in plain:
        return None, None  # as likely the first entry of a walk through the options
    stated = _statements(plain, _agreeing(found, final), options, bounds)
    whole = [one for one in stated if not _MAY_GO_ON.fullmatch(plain, one.amount.end)]
    return final.choice, _final_amount(plain, whole, final, found)
