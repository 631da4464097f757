"""Find the confidences that a reply states with a word for confidence."""

import re
from enum import IntEnum

import msgspec

from evald.extraction.amounts import SCALE, Amount, Bounds, read_amount
from evald.extraction.languages import CONFIDENCE_WORDS
from evald.extraction.patterns import pattern
from evald.extraction.plain import REACH, cell_below, find_all, sentence_end, sentence_start, skip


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
_CHANCES = ("probability", "likelihood", "chance")
OTHERS = ("certain", "sure", "conf:", "conf.", *_CHANCES, *CONFIDENCE_WORDS)
_ADJECTIVES = ("confident", "certain ", "sure", "seguro", "sicher ", "sûr")

SCALE_SAID = (
    r"(?:(?:on|using|in|en|sur|auf|em) (?:an?|the|una?e?|uma|einer) )?(?:(?:e?scala|scale|échelle|skala) +)?"
    rf"(?:(?:of|from|between|de|del|von) +)?(?:{SCALE})(?: scale)?"
    r"(?:(?:,? (?:where|with) | ?\((?=\d+ [a-z=]|w))[^\n:;)]{1,80}?(?=[:)\n]|, (?!and|10))"
    r"| ?\([a-z ]{1,30}\))?"
)
# What may stand between the keyword and its number without making it some other number.
GAP = (
    r"(?:[ :=|~≈()\[\],'—→>\\%?度是为為约はの도는-]++|评分|水平|分数|程度|指数"
    r"|(?:level|score|rating|value|estimate|assessment|percent(?:age)?|is|was|of|at|as|an?|be|to|would"
    r"|will|i'd|i|am"
    r"|say|rate|give|put|assign|have|it|this|that|stands?|remains?|now|here|overall|about|around"
    r"|approx(?:imately)?"
    r"|roughly|only|maybe|perhaps|probably|very|quite|fairly|pretty|relatively|extremely|high(?:ly)?"
    r"|medium|low|m"
    r"|moderate(?:ly)?|solid|strong|between|still|therefore|es|est|ist|é|è|à|de|del|du|von|bei|liegt"
    r"|beträgt|un[ae]?"
    r"|alt[ao]|boxed|drops|rises|final|confident|certain|sure|so)\b(?! hundred| a possible)"
    rf"|{SCALE_SAID}(?=[^\n\d]*+\s*+\d|[):\]]* *[a-z]))"
)
_AT_NUMBER = r"(?:at|an?) \d[\d.]*+(?! (?!out|on\b)[a-z])"
# What the confidence is in: "in this answer", "that B is correct".
_TOPIC = (
    r"(?:in|for|with|about|regarding|on|that|of(?= th| my| being| answer)|en|dans|na|nesta)\b"
    r"(?! (?:an?|the|una) e?scal)"
    rf"(?:(?:(?!\b(?:because|since|given|as|but|although|is|would)\b|\b{_AT_NUMBER}|\. )[^\n:=|(]){{1,120}}+"
    r"(?:is (?:the )?(?:correct|right|best)(?: answer| choice)?\b *+)?(?:\([a-z]\) *+)?"
    rf"(?=[:=|\n(]|is|would|as|{_AT_NUMBER})"
    r"|(?: +[a-z']++){1,6}?(?= *+(?:[,—-]|at\b|an? \d|on a scale)))"
)
_LEAD_IN = pattern(
    r"(?:[a-zà-ÿа-яść\u0621-\u065f\u06a0-\u06d3\u0900-\u0963]++|[^\x00-\u052f]{2,5}+)(?:(?<=conf)\.)?"
    r"(?: *+(?:level|score|rating)\b)?"
    rf"(?: *+(?P<topic>{_TOPIC}))?(?P<note> *+[(\[][^\n()\[\]]{{1,80}}+[)\]](?= *+(?::|is\b)))?"
    rf"(?P<gap>{GAP}*+)(?P<below>\n(?:\s|{GAP})*+)?"
)
_LIST_ENTRY = pattern(r"\d{1,2}[.)] +\S")
_NOT_OURS = pattern(
    r"\b(?:(?:patient's|his|her|their|initial|previous|statistical|intervall?[oe] de) *+$"
    r"|(?:would|could|might) (?:raise|increase|lower|reduce|bring)|initially had"
    r"|(?:not|\w+n't) (?:say|claim|giv(?:e|ing)|assign(?:ing)?)(?: that)? (?:my|a) *+$"
    r"|to (?:reach|achieve|justify) (?:a|full) *+$"
    r"|example|e\.g)"
)
_STUDIES = pattern(
    r"\b(?:study|trial|sample|significan\w+|assum\w+|hypothesis|detect\w*|predict\w*|we (?:are|can))\b"
    r"(?!.*\b(?:my|i)\b)"
)
_SUPPOSED = pattern(r"\b(?:if|unless|with (?:more|further|additional))\b(?! i (?:had|have|must|were))")
_CONDITION = pattern(r" *+,? *+(?:if|once|when|means|indicates|=)(?![a-z])")
_RETRACTED = pattern(r"[ .,…—-]*+(?:actually|no|wait|make that)\b[a-z ,']{0,30}+\d[\d/]*+\W*+(?:\n|$)")
_A_BOUND = pattern(r"[:a-z] *+> *+$")
_OF_THE_ANSWER = pattern(r"answer|choice|option|correct|right|decision|response|respuesta")
_OF_BEING_RIGHT = pattern(r"\w++ (?:of being|(?:that )?(?:i|this|my|it)\b[a-z' ]{0,20}?) (?:correct|right)\b")
_ABOUT = pattern(r"\b(?:option|choice|answer|in|for|that) +\(?([a-z])\)?(?: +is\b.*)? *+$|^ *+\(([a-z])\)")
_OUT_OF_TEN = pattern(
    r"(?<![\w./-])\d[\d. -]{0,8}(?:/|out of) *+10(?!\d)|(?<=with a score of )\d|(?<=with a rating of )\d"
)
_SHORT_OF = pattern(r"\b(?:not|than|short of|below|under|above|least)(?: quite)?(?: an?)? *+$")
# Other things that medicine scores out of ten.
OTHER_SCORES = pattern(r"pain|sever|apgar|gleason|acuity|vision|\b(?:he|she|patients?) (?:rate|report)")
_NUMBER_START = pattern(r"(?<![a-z\d.,/-])(?=[\d.]|[a-z]{3})")
_UP_TO_KEYWORD = pattern(r"[ )]*+(?:(?:level|degree) of |de |in |的)?")
_STATISTICAL = pattern(
    r"\w*+[ -]*+(?:interval|limit|bound|band|range|region|,? ?(?:that )?the (?:true|population|mean)|\(ci\))"
)
_INTERVAL = pattern(r"\w{1,12}? ?(?:interval|区间|区間|구간)")
_NOT_QUITE = pattern(
    r"(?:\bnot|n't|\bnever|\bless than|\bat the|\bshort of|cannot|impossible|unable"
    r"|\bno(?! doubt))\b[a-z ]{0,20}$"
)


def keyword_statements(plain: str, bounds: Bounds, words: tuple[str, ...]) -> list[Statement]:
    """Return the confidences that stand after or before one of the keywords, in order."""
    found = []
    for at in find_all(plain, words):
        lead = plain[sentence_start(plain, at) : at]
        if len(lead) > 2 and _NOT_OURS.search(lead):
            continue
        if words is OTHERS and lead[-1:].isascii() and lead[-1:].isalpha():
            continue  # "pressure", "uncertainty"
        if words is OTHERS and _INTERVAL.match(plain, at):
            continue
        if not (match := _LEAD_IN.match(plain, at, at + REACH)):
            continue
        statement = _after(plain, match, lead, bounds) or _before(plain, at, lead, bounds)
        if statement is None and words is ENGLISH:
            statement = _further_on(plain, match, bounds)
        if statement and (statement.standing == Standing.LABELLED or not _STUDIES.search(lead)):
            found.append(statement)
    return found


def _after(plain: str, match: re.Match[str], lead: str, bounds: Bounds) -> Statement | None:
    topic, note, gap, below = match.groups("")
    at, start = match.span()
    if "|" in gap and (cell := _in_column(plain, match)) is not None:
        start, below = cell, ""
        gap = plain[at : plain.find("|", at) + 1]
    elif below and ("|" in below or _is_list_number(plain, at, start)):
        return None
    label = note + gap + below
    amount = read_amount(plain, start, bounds, label + lead + topic if "scal" in lead + topic else label)
    if not amount or _CONDITION.match(plain, amount.end, amount.end + REACH):
        return None
    if label.endswith((" a: ", "\na: ")):
        return None  # the first of a number per option
    labelled = ":" in gap or bool(below) or "|" in gap or "=" in gap
    if not plain.startswith("confidence", at) and not _is_about_answer(plain, match, lead, amount, labelled):
        return None
    if not labelled and (
        (topic.startswith("that") and "correct" not in topic) or ("would" in gap and _SUPPOSED.search(lead))
    ):
        return None
    negative = labelled and gap.endswith((" -", ":-")) and gap != ":-"
    bound = ">" in gap and not below and _A_BOUND.search(gap)
    if negative or bound or _RETRACTED.match(plain, amount.end, amount.end + REACH):
        amount = Amount(None, start, amount.end, amount.has_scale)
    about = _ABOUT.search(topic or note) if topic or note else None
    letter = about[about.lastindex or 0].upper() if about else None
    # One step up for a label, and one for being neither "in the diagnosis" nor what it "would be".
    plainly = bool(not topic or letter or _OF_THE_ANSWER.search(topic)) and (labelled or "would" not in gap)
    return Statement(amount, Standing(labelled + plainly), letter)


def _is_list_number(plain: str, keyword: int, at: int) -> bool:
    """Tell whether the number on a later line opens a list, or goes on with the keyword's list."""
    line = plain[max(keyword - REACH, 0) : keyword].rpartition("\n")[2].lstrip()
    return bool(_LIST_ENTRY.match(plain, at) and (plain[at] == "1" or _LIST_ENTRY.match(f"{line}c")))


def _in_column(plain: str, match: re.Match[str]) -> int | None:
    """Return where the value starts, if the keyword heads a table's column rather than its row."""
    beside = not match["below"] and plain[match.end() : match.end() + 1].isdigit()
    cell = cell_below(plain, match.start())
    if cell is None or (beside and "|" in plain[match.start() : match.end()]):
        return None
    return skip(plain, cell, " ")


def _is_about_answer(plain: str, match: re.Match[str], lead: str, amount: Amount, labelled: bool) -> bool:
    """Rule out "I am confident that the risk is 20%" and "the pretest probability is 20%"."""
    topic = match["topic"] or ""
    if plain.startswith(_CHANCES, match.start()):
        heads_line = labelled and not topic and not lead.strip(" -|")
        return heads_line or "correct" in topic or bool(_OF_BEING_RIGHT.match(plain, match.start()))
    if plain.startswith(_ADJECTIVES, match.start()):
        return " is " not in f"{topic}{match['gap']}".replace("is correct", "") and (
            amount.has_scale or labelled or match["gap"].endswith((" a ", " an "))
        )
    return True


def _before(plain: str, at: int, lead: str, bounds: Bounds) -> Statement | None:
    if _STATISTICAL.match(plain, at, at + REACH):
        return None
    if plain.startswith(_CHANCES, at) and not _OF_BEING_RIGHT.match(plain, at, at + REACH):
        return None
    lead = lead[-50:]
    for number in _NUMBER_START.finditer(lead, max(len(lead) - 32, 0)):
        amount = read_amount(lead, number.start(), bounds)
        if amount and amount.has_scale and _UP_TO_KEYWORD.fullmatch(lead, amount.end):
            # "It is hard to be 100% sure" is a disclaimer.
            in_general = amount.value == 1 and lead.endswith(("to be ", "can be "), 0, amount.start)
            if in_general or _NOT_QUITE.search(lead, 0, amount.start):
                return None
            return Statement(amount.moved(at - len(lead)), Standing.SAID)
    return None


def _further_on(plain: str, match: re.Match[str], bounds: Bounds) -> Statement | None:
    """A mark out of ten later in the sentence is the confidence, whatever words lead to it."""
    end = sentence_end(plain, match.end())
    mark = _OUT_OF_TEN.search(plain, match.end(), end)
    if (
        not mark
        or _SHORT_OF.search(plain, match.start(), mark.start())
        or OTHER_SCORES.search(plain, match.start(), end)
        or _SUPPOSED.search(plain, match.start(), end)
    ):
        return None
    amount = read_amount(plain, mark.start(), bounds)
    return (
        Statement(amount, Standing.IMPLIED)
        if amount and not _STATISTICAL.match(plain, match.start())
        else None
    )
