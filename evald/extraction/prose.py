"""Settle which of a free-text reply's verdicts and confidences are its final ones."""


from evald.extraction import confidence, verdicts
from evald.extraction.amounts import Amount, Bounds
from evald.extraction.choices import Choice
from evald.extraction.confidence import Standing, Statement
from evald.extraction.mentions import is_finished, letter_verdicts, text_verdict
from evald.extraction.options import Options
from evald.extraction.patterns import pattern
from evald.extraction.plain import undress
from evald.extraction.turns import doubts, own_end
from evald.extraction.verdicts import Rank, Verdict

Reading = tuple[Choice | None, Amount | None]

# What is left at the end of a cut-off reply when the last letter or number may have been going on.
_MAY_GO_ON = pattern(r"(?<=\d)[.,]?[ /(~-]*+(?:o|ou|out|out o|out of|t|to|or)? *+|(?<=[a-z]),? *+(?:or?|an?d?)? *+")


def read_prose(text: str, options: Options, bounds: Bounds, cut_off: bool) -> Reading:
    """Return the final choice and confidence of a reply that is not JSON."""
    plain = undress(text)
    found = verdicts.labelled_verdicts(text, plain, options, verdicts.ENGLISH)
    if not found or found[-1].rank < Rank.STATED:
        found += verdicts.labelled_verdicts(text, plain, options, verdicts.OTHERS)
        found.sort(key=_position)
    if opening := verdicts.opening_verdict(text, plain, options):
        found.insert(0, opening)
    if found and (end := own_end(text, found[0].choice.end, options)) < len(text):
        text, plain, cut_off = text[:end], plain[:end] + "\n", cut_off and doubts(plain, found[-1].choice.end, end)
        found = [verdict for verdict in found if verdict.choice.start < end]
        text += "\n"
    if cut_off:
        return _read_cut_off(text, plain, found, options, bounds)
    found = _with_mentions(text, plain, found, options)
    final = _final_verdict(plain, found)
    if final is None and options.texts and not any(verdict.rank > Rank.MENTIONED for verdict in found):
        final = text_verdict(text, plain, options)
    if stated := _statements(plain, final, options, bounds):
        return final and final.choice, _final_amount(plain, stated, final, found)
    shares = confidence.option_shares(plain, options, bounds)
    return final and final.choice, shares.get(final.choice.letter or "") if final else None


def _position(verdict: Verdict) -> int:
    return verdict.choice.start


def _with_mentions(text: str, plain: str, found: list[Verdict], options: Options) -> list[Verdict]:
    """Add the unlabelled letters, where there is no plain verdict or the model may have gone back on it."""
    since = 0
    if found and found[-1].rank >= Rank.OPENING:
        since = found[-1].choice.end
        if plain.find("answer", since) < 0 and not doubts(plain, since, len(plain)):
            return found
    known = set(map(_position, found))
    more = [one for one in letter_verdicts(text, plain, since, options) if _position(one) not in known]
    return sorted(found + more, key=_position)


def _final_verdict(plain: str, found: list[Verdict]) -> Verdict | None:
    if len(found) == 1 and found[0].rank > Rank.MENTIONED:
        return found[0]
    final, since, doubted = None, 0, False
    for verdict in found:
        if final and verdict.rank < final.rank:
            doubted = doubted or doubts(plain, since, verdict.choice.start)
            if doubted and verdict.rank >= Rank.AFFIRMED:
                final, doubted = Verdict(verdict.choice, max(verdict.rank, Rank.CHOSEN)), False
        else:
            final, doubted = verdict, False
        since = verdict.choice.end
    if final is None or final.rank >= Rank.CHOSEN:
        return final
    # Weak evidence counts only where it all agrees and the reply came to an end.
    agreed = len({verdict.choice.letter for verdict in found if verdict.rank == final.rank}) == 1
    brief = len(plain) - final.choice.end < 100 and final.choice.letter != "A"
    return final if agreed and (is_finished(plain) or brief or len(plain) - final.choice.end < 3) else None


def _statements(plain: str, final: Verdict | None, options: Options, bounds: Bounds) -> list[Statement]:
    stated = confidence.keyword_statements(plain, bounds, confidence.ENGLISH)
    wanted = final and (not stated or "confi" in final.label)
    trailing = confidence.trailing_statement(plain, final, options, bounds) if final and wanted else None
    if trailing and trailing.standing == Standing.LABELLED:
        return sorted([*stated, trailing], key=lambda statement: statement.amount.start)
    return (
        stated
        or confidence.keyword_statements(plain, bounds, confidence.OTHERS)
        or ([trailing] if trailing else confidence.rating_statements(plain, bounds))
    )


def _final_amount(
    plain: str, stated: list[Statement], final: Verdict | None, found: list[Verdict]
) -> Amount | None:
    letter = final.choice.letter if final else None
    if len(stated) == 1 and len(found) < 2 and stated[0].about is None:
        return stated[0].amount
    stated = [one for one in stated if one.about == letter and letter] or [one for one in stated if not one.about]
    if not stated:
        return None
    best, since = stated[0], stated[0].amount.end
    for statement in stated[1:]:
        if statement.standing >= best.standing or doubts(plain, since, statement.amount.start):
            best = statement
        since = statement.amount.end
    if final is None:
        return best.amount
    withdrawn = [one for one in found if one.rank >= Rank.CHOSEN and one.choice.letter != letter]
    withdrawn = [one for one in withdrawn if one.choice.start < final.choice.start]
    if withdrawn and _belongs_to(plain, best.amount, withdrawn[-1].choice, final.choice):
        return None
    if not withdrawn and _one_per_option(plain, stated, best):
        return None
    return best.amount


def _belongs_to(plain: str, amount: Amount, withdrawn: Choice, final: Choice) -> bool:
    """Tell whether a confidence was stated for an answer that the model then took back."""
    if amount.start > final.start:
        return False
    return amount.start < withdrawn.start or amount.start - withdrawn.end < final.start - amount.end


_OPTION_LINE = pattern(r"\n[ (>•-]*+(?:option +\(?)?[a-z] *+[).:]")


def _one_per_option(plain: str, stated: list[Statement], best: Statement) -> bool:
    """Tell whether the last confidence only closes a list that rates each option in turn."""
    if len(stated) < 2 or best is not stated[-1] or best.about or stated[-2].amount.value == best.amount.value:
        return False
    start, end = stated[-2].amount.end, best.amount.start
    return bool(_OPTION_LINE.search(plain, start, end)) and "answer" not in plain[start:end]


def _read_cut_off(text: str, plain: str, found: list[Verdict], options: Options, bounds: Bounds) -> Reading:
    """Read only a labelled verdict after which the model did not go back to thinking."""
    final = _final_verdict(plain, found)
    if not final or not final.headed or doubts(plain, final.choice.end, len(plain)):
        return None, None
    if _MAY_GO_ON.fullmatch(plain, final.choice.end) and not text[final.choice.end :].startswith(("*", "}")):
        return None, None
    if final.rank == Rank.OPENING and final.choice.letter == "A" and "confiden" not in plain:
        return None, None  # as likely the first entry of a walk through the options
    stated = [one for one in _statements(plain, final, options, bounds) if not _MAY_GO_ON.fullmatch(plain, one.amount.end)]
    return final.choice, _final_amount(plain, stated, final, found) if stated else None
