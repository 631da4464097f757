"""Find the confidences that a reply states without naming them."""

from evald.extraction.amounts import Amount, Bounds, read_amount
from evald.extraction.confidence import GAP, OTHER_SCORES, SCALE_SAID, Standing, Statement
from evald.extraction.options import Options
from evald.extraction.patterns import pattern
from evald.extraction.plain import REACH, find_all, sentence_start, skip
from evald.extraction.verdicts import Verdict

_RATING_WORDS = ("/10", "/ 10", "out of", "scale")
_RATES = pattern(
    r"(?:\bi(?:'d|'ll|'m| would| will| am)? (?:say|put|estimate|rate|give|score|assign)"
    r"(?: (?:my|this|the) (?:answer|choice|response|diagnosis)| myself)?\b"
    rf"|^[ (\[-]*+(?:(?:score|rating) *+:|{SCALE_SAID} *+[,:]|(?=\d))){GAP}*+"
)
_NEXT_NUMBER = pattern(r"[ )\].]*+(?:[,;:|(\[—\n-][\s(\[]*+)?(?=\.?\d)")
_LAST_NUMBER = pattern(r"(?:[,.:;] ++|\()(?=\d[\d./% ]{0,8}\)? *+$)")
_LINE_END = pattern(r"[ )\].|]*+(?:\n|$)")
_OPTION_SHARE = pattern(r"[:=)|(-](?:(?<=\b[a-z].)|(?<=\b[a-z][ )\]'].))[ ':]*+(?=\.?\d)")


def trailing_statement(plain: str, verdict: Verdict, options: Options, bounds: Bounds) -> Statement | None:
    """Return the number that closes a verdict's line: "B, 80%", "Answer: B (8/10)"."""
    choice, asked = verdict.choice, "confi" in verdict.label
    quoted = None
    for marks in (" )].:", " )].:-"):
        quoted = quoted or options.quoted_end(choice.letter or "?", plain, skip(plain, choice.end, marks))
    at = quoted or choice.end
    gap = _NEXT_NUMBER.match(plain, at, at + REACH)
    amount = _closing_amount(plain, gap.end(), bounds, verdict.label) if gap else None
    if not amount and verdict.headed:
        line_end = at + len(plain[at : at + REACH].partition("\n")[0])
        gap = _LAST_NUMBER.search(plain, at, line_end)
        amount = _closing_amount(plain, gap.end(), bounds, verdict.label) if gap else None
        if amount and not asked and not (amount.has_scale and _is_on_scale(plain, amount, bounds)):
            return None
    if not (gap and amount):
        return None
    if asked:
        return Statement(amount, Standing.LABELLED)
    # The number may be the option's own text, unless something sets it apart.
    apart = "," in gap[0] or "\n" in gap[0] or (quoted and gap[0].strip(" .") and not amount.has_scale)
    if not (apart or quoted) and options.shortened_to(plain[amount.start : amount.end]):
        return None
    known = options.texts or "%" not in plain[amount.start : amount.end] or not verdict.label
    fits = _is_on_scale(plain, amount, bounds) and (quoted or (amount.has_scale and known))
    return Statement(amount, Standing.IMPLIED) if apart or fits else None


def _closing_amount(plain: str, at: int, bounds: Bounds, label: str) -> Amount | None:
    amount = read_amount(plain, at, bounds, label)
    return amount if amount and _LINE_END.match(plain, amount.end, amount.end + REACH) else None


def _is_on_scale(plain: str, amount: Amount, bounds: Bounds) -> bool:
    """Tell whether a number looks like what the prompt asked for, rather than a risk or a ratio."""
    spelling = plain[amount.start : amount.end]
    return bounds[1] == 100 if "%" in spelling else not amount.has_scale or spelling.endswith(str(bounds[1]))


def rating_statements(plain: str, bounds: Bounds) -> list[Statement]:
    """Return the ratings that the model gives itself: "I'd say 8 out of 10", or "8/10" on its own."""
    found = []
    for begin in dict.fromkeys(sentence_start(plain, at) for at in find_all(plain, _RATING_WORDS)):
        sentence = plain[begin : begin + REACH].partition("\n")[0]
        for rates in _RATES.finditer(sentence):
            label = sentence[: rates.end()]
            amount = read_amount(plain, begin + rates.end(), bounds, label)
            if not amount or not amount.has_scale or OTHER_SCORES.search(label):
                continue
            spelling = plain[amount.start : amount.end]
            alone = "10" in spelling and _LINE_END.match(plain, amount.end, amount.end + REACH)
            if label.strip(" ([-") or alone:
                found.append(Statement(amount, Standing.IMPLIED))
    return found


def option_shares(plain: str, options: Options, bounds: Bounds) -> dict[str, Amount]:
    """Return a probability per option, as in "A: 0.1, B: 0.7, C: 0.2", where the numbers add up to one."""
    places = {}
    for entry in _OPTION_SHARE.finditer(plain):
        letter = plain[entry.start() - 2 + plain[entry.start() - 1].isalpha()].upper()
        if letter in options.letters and not options.quoted_end(letter, plain, entry.end()):
            places[letter] = entry.end()
    for scale in (bounds, (0, 1)) if len(places) > 1 else ():
        shares = {letter: share for letter, at in places.items() if (share := read_amount(plain, at, scale))}
        values = [share.value for share in shares.values() if share.value is not None]
        if len(values) == len(places) and 0.85 < sum(values) < 1.15:
            return shares
    return {}
