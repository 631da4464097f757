"""Find the confidences that a reply states without naming them."""

from evald.extraction.amounts import SHARES, Amount, Bounds, read_amount
from evald.extraction.choices import Choice
from evald.extraction.confidence import GAP, OTHER_SCORES, SCALE_SAID, Standing, Statement
from evald.extraction.options import Options
from evald.extraction.patterns import pattern
from evald.extraction.plain import REACH, find_all, sentence_start, skip
from evald.extraction.verdicts import Verdict

_RATING_WORDS = ("/10", "/ 10", "out of", "scale", "d say", "d give", "d rate")
_RATES = pattern(
    r"(?:\bi(?:'d|'ll|'m| would| will| am)? (?:say|put|estimate|rate|give|score|assign)"
    r"(?: (?:my|this|the) (?:answer|choice|response|diagnosis)| myself)?\b"
    rf"|^[ (\[-]*+(?:(?:score|rating) *+:|{SCALE_SAID} *+[,:]|(?:maybe |about )?(?=\d))){GAP}*+"
)
_NEXT_NUMBER = pattern(r"[ )\].]*+(?:[,;:|(\[—\n-][\s(\[]*+)?(?=\.?\d)")
_LAST_NUMBER = pattern(r"(?:[,.:;] ++|\()(?=\d[\d./% ]{0,8}\)? *+$)")
_LINE_END = pattern(r"[ )\].|]*+(?:\n|$)")
_PAIR = pattern(r"\n {0,8}+([a-z])[,:] *+(?=\d{1,3}% *+(?:\n|$))")
_HALF_PAIR = pattern(r"answer and confidence[^\n:]{0,12}+:[^\n]{1,100}, (?=\d{1,3}%)")
_OPTION_ROW = pattern(r"\n[ |(-]{0,12}+([a-z])[).:] ++([^\n|:]{1,200}+)[|:] *+(?=\d[\d.%]*+[ |]*+(?:\n|$))")
_OPTION_SHARE = pattern(r"[:=)|(-](?:(?<=\b[a-z].)|(?<=\b[a-z][ )\]'].))[ ':]*+(?=\.?\d)")


def trailing_statement(plain: str, verdict: Verdict, options: Options, bounds: Bounds) -> Statement | None:
    """Return the number that closes a verdict's line: "B, 80%", "Answer: B (8/10)"."""
    choice, asked = verdict.choice, "confi" in verdict.label
    letter = choice.letter or "?"
    quoted = options.text_after(plain, choice.start) if choice.by_letter and choice.letter else None
    at = quoted or choice.end
    gap = _NEXT_NUMBER.match(plain, at, at + REACH)
    amount = _closing_amount(plain, gap.end(), bounds, verdict.label) if gap else None
    if asked:
        amount = amount or _last_amount(plain, at, bounds, verdict.label)
        if not amount and gap and "," in gap[0]:
            amount = read_amount(plain, gap.end(), bounds, verdict.label)
        return Statement(amount, Standing.LABELLED) if amount else None
    if not (gap and amount):
        amount = _last_amount(plain, at, bounds, verdict.label) if verdict.headed else None
        fits = amount is not None and amount.has_scale and _is_on_scale(plain, amount, bounds)
    elif "," in gap[0] or "\n" in gap[0]:
        fits = True
    else:
        # Only the option's text can show that the 8 of "B) 8" is no part of it.
        told = bool(options.texts) or (amount.has_scale and not verdict.label)
        fits = (told or "/" in plain[at : amount.end]) and _is_on_scale(plain, amount, bounds)
    if not (amount and fits) or (not quoted and _is_quote(plain, amount, letter, options)):
        return None
    return Statement(amount, Standing.IMPLIED)


def paired_amount(plain: str, letter: str, options: Options, bounds: Bounds) -> Amount | None:
    """Return the number on the last line that holds only the chosen letter and a percentage: "B, 80%"."""
    pairs = [pair for pair in _PAIR.finditer(plain) if pair[1].upper() == letter]
    amount = read_amount(plain, pairs[-1].end(), bounds) if pairs else None
    return amount if amount and not _is_quote(plain, amount, letter, options) else None


def _is_quote(plain: str, amount: Amount, letter: str, options: Options) -> bool:
    return options.holds_number(letter, plain[amount.start : amount.end])


def lone_amount(plain: str, bounds: Bounds) -> Amount | None:
    """Return the confidence of a reply with no choice: all that it says, or its half of an asked-for pair."""
    if pair := _HALF_PAIR.search(plain):
        return _closing_amount(plain, pair.end(), bounds, "")
    amount = read_amount(plain, skip(plain, 0, " \n(["), bounds)
    return amount if amount and not plain[amount.end :].strip(" \n)].") else None


def _last_amount(plain: str, at: int, bounds: Bounds, label: str) -> Amount | None:
    line_end = at + len(plain[at : at + REACH].partition("\n")[0])
    gap = _LAST_NUMBER.search(plain, at, line_end)
    return _closing_amount(plain, gap.end(), bounds, label) if gap else None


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
            if not amount or OTHER_SCORES.search(label):
                continue
            if not (amount.has_scale or (label.strip() and "confiden" in plain[max(begin - 80, 0) : begin])):
                continue
            spelling = plain[amount.start : amount.end]
            alone = "10" in spelling and _LINE_END.match(plain, amount.end, amount.end + REACH)
            if label.strip(" ([-") not in ("", "maybe", "about") or alone:
                found.append(Statement(amount, Standing.IMPLIED))
    return found


def option_shares(plain: str, options: Options, bounds: Bounds) -> dict[str, tuple[Choice, Amount]]:
    """Return a probability per option, as in "A: 0.1, B: 0.7, C: 0.2", where the numbers add up to one."""
    places = {}
    for entry in _OPTION_SHARE.finditer(plain):
        at = entry.start() - 2 + plain[entry.start() - 1].isalpha()
        letter = plain[at].upper()
        if letter in options.letters and not options.quoted_end(letter, plain, entry.end()):
            places[letter] = Choice(letter, at, at + 1), entry.end()
    for row in _OPTION_ROW.finditer(plain) if not places and ("%" in plain or "|" in plain) else ():
        if (letter := row[1].upper()) in options.letters and options.quoted_end(letter, plain, row.start(2)):
            places[letter] = Choice(letter, *row.span(1)), row.end()
    for scale in (bounds, *SHARES) if len(places) > 1 else ():
        shares = {
            letter: (choice, share)
            for letter, (choice, at) in places.items()
            if (share := read_amount(plain, at, scale)) and share.value is not None
        }
        if len(shares) == len(places) and 0.85 < sum(share.value or 0 for _, share in shares.values()) < 1.15:
            return shares
    return {}


def likeliest(shares: dict[str, tuple[Choice, Amount]]) -> tuple[Choice | None, Amount | None]:
    """Return the option with the greatest share, unless it ties."""
    *_, second, first = sorted(shares.values(), key=lambda share: share[1].value or 0)
    return first if first[1].value != second[1].value else (None, None)
