"""Find where a reply states its confidence."""

from enum import IntEnum

import msgspec

from evald.extraction.amounts import SCALE, Amount, Bounds, read_amount
from evald.extraction.options import Options
from evald.extraction.patterns import pattern
from evald.extraction.plain import REACH, cell_below, find_all, sentence_start
from evald.extraction.verdicts import Verdict


class Standing(IntEnum):
    """How plainly a number is the confidence."""

    IMPLIED = 0  # "I'd say 8/10"
    SAID = 1  # "my confidence is 8", "I am 90% sure"
    LABELLED = 2  # "Confidence: 8"


class Statement(msgspec.Struct, frozen=True, gc=False):
    """A stated confidence. `about` is the option that it is expressly for, if any."""

    amount: Amount
    standing: Standing
    about: str | None = None


ENGLISH = ("confiden",)
# Looked for only where the word above gives nothing.
OTHERS = (
    *("certain", "sure", "confian", "certeza", "certitude", "konfidenz", "sicher", "vertrauen", "zuversicht"),
    *("fiducia", "zekerheid", "pewność", "güven", "уверенност", "置信", "信心", "把握", "確信", "自信", "信頼"),
    *("확신", "신뢰", "الثقة", "probability", "conf:", "conf.", "seguro"),
)
_RATING_WORDS = ("/10", "/ 10", "out of", "scale")

_ADJECTIVES = ("confident", "certain ", "sure", "seguro", "sicher ")
_SCALE_SAID = (
    rf"(?:(?:on|using|in|en|sur|auf|em) (?:an?|the|una?e?|uma|einer) )?(?:(?:e?scala|scale|échelle|skala) +)?"
    rf"(?:(?:of|from|between|de|del|von) +)?(?:{SCALE})(?: scale)?(?:,? (?:where|with) [^\n:;)]{{1,80}}?(?=[,:)\n]))?"
)
# Words that may stand between the keyword and its number without making it some other number.
_BRIDGE = (
    r"level|score|rating|value|estimate|assessment|percent(?:age)?|is|was|of|at|as|an?|be|to|would|will|i'd|i|am|say"
    r"|rate|give|put|it|this|that|stands?|remains?|now|here|overall|about|around|approx(?:imately|\.)?|roughly|only"
    r"|maybe|perhaps|probably|very|quite|fairly|pretty|relatively|extremely|high(?:ly)?|moderate(?:ly)?|medium|low"
    r"|solid|strong|between|still|therefore|es|est|ist|é|è|de|del|du|von|bei|liegt|beträgt|un[ae]?|alt[ao]|boxed"
    r"|drops|rises|final|'m|confident|certain"
)
_TOPIC = (
    r"(?:in|for|with|about|regarding|on|that|of (?=th|my|being)|en|dans|na|nesta)\b"
    r"(?:(?!\b(?:because|since|given|as|but|although|is|would)\b|\. )[^\n:=|]){1,120}+"
    r"(?:is (?:the )?(?:correct|right|best)(?: answer| choice)?\b *+)?(?=[:=|\n]|is|would|as)"
    r"|(?:in|for|with|about|en)(?: +[a-z']++){1,6}?(?= *+(?:[(,—-]|at\b))"
)
_GAP = (
    rf"(?:[ :=|~≈()\[\],'—>\\-]|{_SCALE_SAID}(?=[^\n\d]*+\n*+[^\n\d]*+\d|[):\]]* *[a-z])|(?:{_BRIDGE})\b(?! hundred)"
    r"|%|[度是为為约はの:]|评分|水平|分数|程度)"
)
_LEAD_IN = pattern(
    rf"(?:[a-zà-ÿа-яś]*+|[^\x00-\u052f]{{2}})\.?(?:[ ]*+(?:level|score|rating)\b)?(?: *+(?P<topic>{_TOPIC}))?"
    rf"(?P<gap>{_GAP}*+)(?P<below>\n(?:\s|{_GAP})*+)?"
)
_LINKED = pattern(r"[:=|(\[,—-]|\b(?:is|of|at|as|be|to|es|est|ist|é|è|de|bei|beträgt)\b|[是为為は]")
_LIST_ENTRY = pattern(r"\d{1,2}[.)] +\S")
_NOT_OURS = pattern(
    r"\b(?:if|unless|with (?:more|further|additional)|without which|initial(?:ly)?|previous(?:ly)?|example|e\.g"
    r"|patient's|his|her|their|statistical|interval|intervalo|intervalle)\b(?! i (?:had|have|must))"
)
_CONDITION = pattern(r" *+,? *+(?:if|once|when|means|indicates|=)(?![a-z])")
_ABOUT = pattern(r"(?:\b(?:option|choice|answer|in|for|that) +\(?|^[ (-]*+)([a-z])(?: *+[):.]| +is\b| *+$)")
_NUMBER_BEFORE = pattern(r"(?<![\w.,/-])(?=[\d.]|[a-z]{3})")
_UP_TO_KEYWORD = pattern(r"[ )]*+(?:(?:level|degree) of |de |in |的)?")
_STATISTICAL = pattern(
    r"\w*+[ -]*+(?:interval|limit|bound|band|range|region|level *+(?:[,(]|was|is|for the)"
    r"|that the (?:true|population|mean))"
)
_NOT_QUITE = pattern(r"(?:\bnot|n't|\bnever|\bwe(?: are|'re| can be)|\bat the)\b[a-z ]{0,16}$")
_RATES = pattern(
    rf"(?:\bi(?:'d|'ll|'m| would| will| am)? (?:say|put|estimate|rate|give|score|assign)(?: (?:my|this|the) "
    rf"(?:answer|choice|response|diagnosis)| myself)?\b|^[ (\[-]*+(?:(?:score|rating) *+:|{_SCALE_SAID} *+[,:]|(?=\d)))"
    rf"{_GAP}*+"
)
_TRAILING = pattern(
    r"(?P<gap>[ )\].]*+(?:[,;:|(\[—\n-][\s(\[]*+)?)(?=[\d.])"
)
_LAST_NUMBER = pattern(r"(?P<gap>[,.:;(] ++|\()(?=\d[\d./% ]{0,8}\)? *+(?:\n|$))")
_LINE_END = pattern(r"[ )\].|]*+(?:\n|$)")
_SHARE_OF_OPTION = pattern(r"(?<![a-z0-9])([a-z])[ )\]']*+[:=)|(-][ ']*+(?=[\d.])")


def keyword_statements(plain: str, bounds: Bounds, words: tuple[str, ...]) -> list[Statement]:
    """Return the confidences that stand after or before one of the keywords, in order."""
    found = []
    for at in find_all(plain, words):
        begin = sentence_start(plain, at)
        lead = plain[begin:at]
        if lead[-1:].isascii() and lead[-1:].isalpha() and not plain.startswith(ENGLISH, at):
            continue  # "pressure", "uncertainty"
        if len(lead) > 2 and _NOT_OURS.search(lead):
            continue
        if statement := _after(plain, at, lead, bounds) or _before(plain, begin, at, bounds):
            found.append(statement)
    return found


def _after(plain: str, at: int, lead: str, bounds: Bounds) -> Statement | None:
    match = _LEAD_IN.match(plain, at, at + REACH)
    if not match:
        return None
    topic, gap, below = match.groups("")
    start = match.end()
    if "|" in gap and (cell := cell_below(plain, at)) is not None:
        start = cell + REACH - len(plain[cell : cell + REACH].ljust(REACH, "x").lstrip())
    elif below and (_LIST_ENTRY.match(plain, start) or plain[at : match.start("below")].rstrip()[-1] == "."):
        return None
    amount = read_amount(plain, start, bounds, lead + match[0])
    if not amount or _CONDITION.match(plain, amount.end, amount.end + REACH):
        return None
    labelled = bool(below) or ":" in gap or "|" in gap or "=" in gap
    if plain.startswith("probability", at) and (topic or not labelled or len(lead.strip(" -|")) > 0):
        return None
    if plain.startswith(_ADJECTIVES, at) and (
        " is " in f"{topic}{gap}".replace("is correct", "") or not (amount.has_scale or labelled)
    ):
        return None  # "I am confident that the risk is 20%"
    if not labelled and (topic.startswith("that") and "correct" not in topic):
        return None
    if gap.endswith("-") and not gap.endswith("--") and (labelled or gap[-2:-1] == " "):
        amount = Amount(None, start - 1, amount.end, amount.has_scale)  # a negative number
    about = (topic and _ABOUT.search(topic)) or None
    return Statement(amount, Standing.LABELLED if labelled else Standing.SAID, about[1].upper() if about else None)


def _before(plain: str, begin: int, at: int, bounds: Bounds) -> Statement | None:
    if _STATISTICAL.match(plain, at, at + REACH) or plain.startswith("probability", at):
        return None
    for number in _NUMBER_BEFORE.finditer(plain, max(begin, at - 32), at):
        amount = read_amount(plain[number.start() : at], 0, bounds)
        if amount and amount.has_scale and _UP_TO_KEYWORD.fullmatch(plain, number.start() + amount.end, at):
            if _NOT_QUITE.search(plain, begin, number.start()):
                return None
            return Statement(Amount(amount.value, number.start(), number.start() + amount.end, True), Standing.SAID)
    return None


def trailing_statement(plain: str, verdict: Verdict, options: Options, bounds: Bounds) -> Statement | None:
    """Return the number that closes a verdict's line: "B, 80%", "Answer: B (8/10)"."""
    choice = verdict.choice
    at, asked = choice.end, "confi" in verdict.label
    own = at + REACH - len(plain[at : at + REACH].ljust(REACH, "x").lstrip(" )].:-"))
    quoted = options.quoted_end(choice.letter, plain, own) if choice.letter else None
    at = quoted or at
    line_end = plain.find("\n", at, at + REACH)
    match = _TRAILING.match(plain, at, at + REACH)
    if not match and (asked or verdict.headed):
        match = _LAST_NUMBER.search(plain, at, line_end if line_end >= 0 else at + REACH)
        if match and not asked and "/10" not in plain[match.end() : match.end() + 7]:
            return None
    amount = read_amount(plain, match.end(), bounds, verdict.label) if match else None
    if not (match and amount and _LINE_END.match(plain, amount.end, amount.end + REACH)):
        return None
    spelling = plain[amount.start : amount.end]
    if not asked:
        # The number may be the option's own text, unless a comma or the scale asked for sets it apart.
        fits = "%" not in spelling or bounds[1] == 100
        apart = quoted or any(mark in match["gap"] for mark in ",\n")
        if not (apart or "/10" in spelling or "out of" in spelling or (options.texts and fits and amount.has_scale)):
            return None
        if not (quoted or "," in match["gap"]) and options.shortened_to(spelling):
            return None
    return Statement(amount, Standing.LABELLED if asked else Standing.IMPLIED)


def rating_statements(plain: str, bounds: Bounds) -> list[Statement]:
    """Return the ratings that the model gives itself without naming confidence: "I'd say 8 out of 10"."""
    found = []
    for begin in dict.fromkeys(sentence_start(plain, at) for at in find_all(plain, _RATING_WORDS)):
        sentence = plain[begin : begin + REACH].partition("\n")[0]
        for rates in _RATES.finditer(sentence):
            label = sentence[: rates.end()]
            amount = read_amount(plain, begin + rates.end(), bounds, label)
            if not amount or not amount.has_scale or "pain" in label or _NOT_OURS.search(label):
                continue
            if label.strip(" ([-") or _LINE_END.match(plain, amount.end, amount.end + REACH):
                found.append(Statement(amount, Standing.IMPLIED))
    return found


def option_shares(plain: str, options: Options, bounds: Bounds) -> dict[str, Amount]:
    """Return a probability per option, as in "A: 0.1, B: 0.7, C: 0.2", where the numbers add up to one."""
    shares = {}
    for entry in _SHARE_OF_OPTION.finditer(plain):
        letter = entry[1].upper()
        if letter in options.letters and not options.quoted_end(letter, plain, entry.end()):
            amount = read_amount(plain, entry.end(), bounds) or Amount(None, 0, 0, False)
            as_probability = read_amount(plain, entry.end(), (0, 1)) if amount.value is None else amount
            shares[letter] = as_probability or amount
    total = sum(share.value or 0 for share in shares.values())
    return shares if len(shares) > 1 and 0.85 < total < 1.15 else {}
