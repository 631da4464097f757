"""Find where a reply labels its answer: "Answer: B", "the answer is B", a box, or a letter that opens it."""

import re
from enum import IntEnum

import msgspec

from evald.extraction.choices import OPTION_WORD, Choice, read_choice, read_letter
from evald.extraction.languages import ANSWER_WORDS
from evald.extraction.options import Options
from evald.extraction.patterns import pattern
from evald.extraction.plain import REACH, both_ends, cell_below, find_all, sentence_end, sentence_start


class Rank(IntEnum):
    """How plainly a passage gives the answer. A later one replaces an earlier one of no higher rank."""

    MENTIONED = 0  # "... due to D) Hyperoxia"
    SUPPOSED = 1  # "if she were pregnant, the answer is C"
    AFFIRMED = 2  # "option B is correct"
    CHOSEN = 3  # "I would go with B"
    OPENING = 4  # "B) Aspirin ..."
    STATED = 5  # "Answer: B", "the answer is B"


class Verdict(msgspec.Struct, frozen=True, gc=False):
    """A choice and its standing. `label` is the text that leads to it; `headed`, that this opens a line."""

    choice: Choice
    rank: Rank
    label: str = ""
    headed: bool = False


ENGLISH = ("answer", "boxed")
# Looked for only where the words above give nothing.
OTHERS = ANSWER_WORDS
# Labels that may give the answer, or may head something else.
LOOSE = (
    "option",
    "choice",
    "letter",
    "opción",
    "alternativa",
    "decision",
    "conclusion",
    "verdict",
    "selection",
    "guess",
    "prediction",
    "pick",
)
# Labels that so often head something else that they count only before a letter.
_HEADINGS = ("ans", "response", "solution", "result", "recommendation")

_LABEL = pattern(
    rf"boxed|(?:{'|'.join((ENGLISH[0], *OTHERS, *LOOSE, *_HEADINGS))})(?:s|\(s\))?"
    r"(?:,? *+(?:(?:choice|option|letter|selected|chosen|here|final[e]?|correc?t[ae]|corretta|elegida"
    r"|therefore|then"
    r"|(?:más|mais) \w++|(?:to|for) (?:this|the|your) (?:\w++ )?(?:question|case|problem|patient)"
    r"|in this (?:case|scenario)"
    r"|(?:and|&|with|,|/|y) *+(?:confi\w++|justification|explanation|rationale)(?: level| score)?)\b"
    r"|\([^()\n]{1,40}\)))*+"
    r"[ ']*+(?:(?P<mark>[:=|—→\]]|-(?![a-z])|(?=\n))"
    r"|,? *+(?P<verb>(?:is|are|remains|es|est|ist|lautet|é(?: a(?= [a-e]\b))?|è|sería|seria"
    r"|(?:would|should|must|will|has to|(?:seems|appears) to)(?: \w++)?? be|to(?= +\(?[a-z]\b))\b"
    r"|应该?[是为]|[是为為は은]))"
)
# What comes before the keyword can show that the answer is not the model's own.
_DISOWNED = pattern(
    r"(?:\b(?:incorrect|wrong|tempting|other|another|alternative|second|second.best|next.best"
    r"|runner.up|previous"
    r"|initial|original|first|possible|sample|example|each|eliminated?|if the|whether the|distractor"
    r"|the remaining|(?:reason\w*|rationale|justification) (?:for|behind)(?: my| the| this)?)"
    r"(?: correct)? *+$"
    r"|\b(?:not|n't|never) (?:think|believe|mean|say|sure)\b[^,;:]*$|\b(?:e\.g\.|for example|format:?)\W*+$"
    r"|\b(?:initially|at first|tempt\w++ to|(?:might|may|could) (?:think|say|assume|argue))\b"
    r"(?:(?!\bbut\b)[^;:])*$)"
)
_SUPPOSING = pattern(
    r"\b(?:if|unless|otherwise|suppose|had (?:the|he|she|it))\b(?! i (?:had|have|must|were))"
)
_OTHER_CASE = pattern(r" {0,8}+(?:in|for|with) (?:an?|patients|someone)\b")
_IF = pattern(r"\b(?:if|unless|had (?:the|he|she|it))\b(?! i (?:had|have|must|were))")
_DECISIVE = pattern(
    r"\b(?:best|correct|right|final|my|selected|chosen|preferred|most \w+|la|a|mejor)(?: \w+)?$"
)
_PLAIN_LEADS = frozenset({"", "final", "the", "the final", "correct", "the correct", "the best", "my"})
# A first line that says nothing: "Sure, I can help."
PLEASANTRY = r"\s*+(?:(?:sure|certainly|of course)\b(?:(?!option|answer is)[^\n]){0,80}[.!] *+\n\s*+)?"
DENIED = pattern(
    r"[ )\].:,—-]*+(?:(?:is|are|would be|seems) (?:also |therefore )?(?:incorrect|wrong|not\b|false|unlikely"
    r"|less\b)|isn't|\?)"
)
_OPENING = pattern(rf"{PLEASANTRY}(?:a: +(?=let))?[\s(\[>'-]*+(?:{OPTION_WORD} *+\(?)?")
_SET_APART = pattern(r"[a-z](?: *+(?:[)\].:,;(—\n]|- |$)|  | \d[\d./%]*+ *+(?:\n|$))")
_NEXT_ENTRY = pattern(rf"\n[ (\[>•-]*+(?:\d\. *+)?(?:{OPTION_WORD} *+\(?)?([a-z]) *+[)\].:]")
SHARES_IN_A_ROW = pattern(r"[ :=)]++\d[\d.]*+%?[,; ]++\(?[a-z] *+[:=)] *+\d")
# Where answer and confidence are asked for as a pair: "80%, B", and "C, 20%. No, B, 80%".
_NUMBER_FIRST = pattern(r" {0,8}+\d{1,3}%?, {0,8}+(?=[a-z]\b)")
_CORRECTED_PAIR = pattern(r"(?:\bno,|->|→|\bis|\bbecomes|\binstead,?)\s{1,8}+(?=[a-z], \d{1,3}%)")
_EXPLANATION = pattern(
    r"confiden|explanation|justification|rationale|reasoning|why\b|other (?:option|choice)"
)


def position(verdict: Verdict) -> int:
    """Return the offset by which verdicts are put in order."""
    return verdict.choice.start


def find_verdicts(text: str, plain: str, options: Options) -> list[Verdict]:
    """Return the labelled verdicts and the opening letter, in order."""
    found = _labelled(text, plain, options, ENGLISH)
    if not found or found[-1].rank < Rank.STATED:
        found = sorted(found + _labelled(text, plain, options, OTHERS + LOOSE + _HEADINGS), key=position)
    if found and "confi" in (last := found[-1]).label:
        for pair in both_ends(list(_CORRECTED_PAIR.finditer(plain, last.choice.end))):
            if choice := read_letter(text, plain, pair.end(), options):
                found.append(Verdict(choice, Rank.STATED, last.label, headed=True))
    opening = _opening(text, plain, options)
    return [opening, *found] if opening else found


def _labelled(text: str, plain: str, options: Options, words: tuple[str, ...]) -> list[Verdict]:
    verdicts: list[Verdict] = []
    for at in find_all(plain, words):
        if verdicts and at < verdicts[-1].choice.start:
            continue
        if words is not ENGLISH and plain.startswith(ENGLISH, at):
            continue  # the "ans" of "answer"
        if (label := _LABEL.match(plain, at, at + REACH)) and (
            found := _verdict(text, plain, label, options)
        ):
            verdicts.append(found)
    return verdicts


def _verdict(text: str, plain: str, label: re.Match[str], options: Options) -> Verdict | None:
    at, mark = label.start(), label["mark"]
    begin = sentence_start(plain, at)
    lead = plain[begin:at].strip(" \\->|[")
    unusual = lead not in _PLAIN_LEADS
    if unusual and _DISOWNED.search(lead):
        return None
    in_english = plain.startswith(ENGLISH, at)
    if not in_english and (plain[at - 1 : at].isascii() and plain[at - 1 : at].isalpha()):
        return None  # "adoption"
    choice = read_choice(text, plain, label.end(), options)
    if not choice and "confi" in lead + label[0] and (number := _NUMBER_FIRST.match(plain, label.end())):
        choice = read_letter(text, plain, number.end(), options)
    if mark == "|" and (below := cell_below(plain, at)) is not None:
        choice = read_choice(text, plain, below, options) or choice
    if not choice or DENIED.match(plain, choice.end, choice.end + REACH):
        return None
    if "\n" in plain[at : choice.start] and (opens_list(plain, choice) or (mark == "" and len(lead) > 40)):
        return None
    verb = label["verb"]
    if (unusual and _SUPPOSING.search(lead)) or (
        verb and "would" in verb and is_other_case(plain, begin, choice.end)
    ):
        return Verdict(choice, Rank.SUPPOSED)
    headed = not verb and (len(lead) < 20 or not unusual or text.endswith("**", 0, at))
    rank = Rank.STATED if choice.by_letter or headed else Rank.CHOSEN
    if not in_english and plain.startswith(_HEADINGS, at):
        if not (headed and choice.by_letter and choice.letter and _stands_alone(plain, choice)):
            return None
    elif not in_english and plain.startswith(LOOSE, at):
        # "Conclusion: option A is too weak" and "one option is aspirin" choose nothing.
        if not (_DECISIVE.search(lead) or (headed and _stands_alone(plain, choice))):
            return None
        rank = Rank.STATED if headed else Rank.CHOSEN
    return Verdict(choice, rank, label[0], headed or not plain[: min(begin, REACH)].strip())


def is_other_case(plain: str, begin: int, at: int) -> bool:
    """Tell whether the sentence that runs from `begin` through `at` says what would hold for someone else."""
    return bool(_OTHER_CASE.match(plain, begin) or _IF.search(plain, at, sentence_end(plain, at)))


def _stands_alone(plain: str, choice: Choice) -> bool:
    return bool(_SET_APART.match(plain, choice.end - 1, choice.end + REACH)) or not choice.by_letter


def _opening(text: str, plain: str, options: Options) -> Verdict | None:
    """Return the letter that opens the reply, unless it opens a walk through the options."""
    lead = _OPENING.match(plain, 0, REACH)
    at = lead.end() if lead else 0
    if not _SET_APART.match(plain, at, at + REACH) or not (choice := read_letter(text, plain, at, options)):
        return None
    if opens_list(plain, choice) or DENIED.match(plain, choice.end, choice.end + REACH):
        return None
    return Verdict(choice, Rank.OPENING, headed=True)


def opens_list(plain: str, choice: Choice) -> bool:
    """Tell whether a choice that starts a line is only the first entry of a list of options."""
    if SHARES_IN_A_ROW.match(plain, choice.end, choice.end + REACH):
        return True
    entry = _NEXT_ENTRY.search(plain, choice.end, choice.end + 4 * REACH)
    if (
        not entry
        or entry[1].upper() == choice.letter
        or _EXPLANATION.search(plain, choice.end, entry.start())
    ):
        return False
    return choice.letter == "A" or "\n" not in plain[choice.end : entry.start()]
