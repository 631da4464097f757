"""Read the option that stands at a given place in a reply, by its letter or by its text."""

import re

import msgspec

from evald.extraction.options import Options
from evald.extraction.patterns import pattern
from evald.extraction.plain import REACH, sentence_end

OPTION_WORD = (
    r"(?:option|choice|letter|answer|alternativ[ae]|opci[oó]n|op[cç][aã]o|opzione|letra|lettre"
    r"|вариант|选项|選項)"
)
_FILLER = pattern(
    r"(?:[\s:(\['=>|—•✅👉→-]++|\\?boxed|(?:most |very )?(?:likely|probably)\b"
    r"|(?:clearly|therefore|thus|indeed"
    rf"|definitely|actually|i (?:think|believe)|still|then|in fact|now)\b,?"
    rf"|(?:the |la |l'|a |die )?{OPTION_WORD}(?![a-z])"
    r"|not \(?[a-z]\)?,? but\b|la (?=[a-z]\b))*+"
)
_LETTER = pattern(
    r"([a-z])(?!(?!confidence)[a-zà-ÿ]|'[a-z]|\.[a-z]\.|-[a-z]{2}|\+)(\d*+)(?: *+[)\].:,;—'-]*+ *+)"
)
_SECOND_LETTER = pattern(
    r"[)\] ']*+(?!, and [^\n]{1,12}? (?:is|would|can)\b)"
    r"(?:\(?or (?=possibly|maybe)|(?:,|/|&|\+|\||(?:and|or|y|o|et|ou|und|oder|e)\b(?=[ (]+[a-z]\b)"
    r"|和|或|、|possibly"
    r"|maybe) *+)++"
    rf"(?:{OPTION_WORD} )? *+[(']?([a-z])(?![\w-]|'[a-z])"
)
_ALSO = pattern(r"(?:(?!because|than|not )[^\n.,;:()]){1,80}? (?:and|or) [*(]{0,3}([A-Z])[).] ")
_CONNECTIVE = pattern(
    r"(?:because|since|as|is|was|would|seems|appears|with|which|given|based|due|and|or|but|for"
    r"|confidence|here"
    r"|explanation|justification|over|the|this|porque|es|est|ist)\b"
)
# A letter that belongs to a name.
_NAME = pattern(
    r"\.? ?(?:coli|diff(?:icile)?|pylori|aureus|influenzae|pneumoniae|albicans|cereus|fragilis|jejuni|cells?"
    r"|lymphocytes?|waves?|fib(?:er|re)s?|vitamins?|dimer|peptide|reactive|bands?)\b"
)
_LONE_NUMBER = pattern(r"\d[\d./%]*+ *+(?:\n|$)")
_DECLINED = pattern(
    r"(?:none|neither|n/a|null|ninguna|aucune|keine|not (?:listed|among|enough)|cannot be determined"
    r"|unable to|insufficient (?:data|information))\b"
)
_BOTH = pattern(r"(?:both|either) +(?:options? +)?\(?[a-z]\)? +(?:and|or)\b")
_CLAUSE_END = pattern(
    r"[,;](?!\d)| - |—|\||\b(?:because|since|rather than|instead of|whereas|while|but|although|which|given"
    r"|confidence)\b"
)
_JOINT = pattern(r"\b(?:or|versus|vs|and|plus|with|then|followed by)\b| \+ ")
_REASONS = pattern(r"\b(?:because|since|as|than|not|while|whereas|which)\b")
_PLACEHOLDER = pattern(r"[\[(<]?(?:your|insert|single|one of)\b")


class Choice(msgspec.Struct, frozen=True, gc=False):
    """What stands where an answer should. `letter` is None for "none", two letters or one out of range."""

    letter: str | None
    start: int
    end: int
    by_letter: bool = True


def read_choice(text: str, plain: str, at: int, options: Options) -> Choice | None:
    """Read the choice that begins at `at`, past any words such as "probably option"."""
    filler = _FILLER.match(plain, at, at + REACH)
    start = filler.end() if filler else at
    return read_letter(text, plain, start, options) or _read_words(text, plain, start, options)


def read_letter(text: str, plain: str, at: int, options: Options) -> Choice | None:
    """Read the letter at `at`, unless it is a word ("A patient") or part of a name ("E. coli")."""
    match = _LETTER.match(plain, at, at + REACH)
    if not match:
        return None
    letter, digits = match.groups()
    letter, after = letter.upper(), match.end()
    if digits:
        return None
    if after < len(plain) and plain[after] != "\n":
        if options.starts_another(letter, text, at):
            return None
        quoted = options.text_after(plain, at)
        also = _ALSO.match(text, quoted or after, after + REACH)
        if also and also[1] != letter:
            return Choice(None, at, also.end())
        if second := _SECOND_LETTER.match(plain, quoted or at + 1, at + 2 * REACH):
            if _is_format(plain, second):
                return None
            if second[1] != plain[at] and _is_letter(text, plain, second.start(1), text[at].isupper()):
                return Choice(None, at, second.end())
        if not (quoted or _is_letter(text, plain, at, False)):
            return None
    if letter == "X" and not (options.texts and "X" in options.letters):
        return None  # "Answer: X" is the format, echoed
    return Choice(letter if letter in options.letters else None, at, at + 1)


def _is_letter(text: str, plain: str, at: int, needs_capital: bool) -> bool:
    match = _LETTER.match(plain, at, at + REACH)
    if not match or (needs_capital and not text[at].isupper()) or _NAME.match(plain, at + 1):
        return False
    following = plain[match.end() : match.end() + 1]
    # A mark or closing emphasis sets the letter apart from the word that follows.
    if text[at + 1 : match.end()].strip() or not (following.isascii() and following.isalnum()):
        return True
    if text[at].isupper() and _LONE_NUMBER.match(plain, match.end(), match.end() + REACH):
        return True  # "A 8" is a choice and a confidence, unlike "A 45-year-old"
    if _CONNECTIVE.match(plain, match.end()):
        return text[at] != "I" or not plain.startswith(("would", "was"), match.end())
    return text[at].isupper() and text[at] not in "AI"


def _is_format(plain: str, second: re.Match[str]) -> bool:
    """Tell the echoed "A, B, C or D" from two answers."""
    third = _SECOND_LETTER.match(plain, second.end(), second.end() + REACH)
    return third is not None and plain[second.start() - 1] + second[1] + third[1] == "abc"


def clause_end(plain: str, at: int) -> int:
    """Return where the statement that runs through `at` gives way to its reasons or to a contrast."""
    end = sentence_end(plain, at)
    stop = _CLAUSE_END.search(plain, at, end)
    return stop.start() if stop else end


def _read_words(text: str, plain: str, at: int, options: Options) -> Choice | None:
    end = sentence_end(plain, at)
    if options.texts and (named := options.opening(plain[at:end])):
        if _names_several(plain[at:end], options):
            return Choice(None, at, end, by_letter=False)
        return Choice(named[0], at, at + named[1], by_letter=False)
    if declined := _DECLINED.match(plain, at) or _BOTH.match(plain, at, end):
        return Choice(options.named_in(plain[at:end]), at, declined.end(), by_letter=False)
    if text[at : at + 2].isupper() and (run := plain[at:end].strip(" )]").upper()) in options.letters:
        return Choice(None, at, at + len(run))  # "The answer is DE"
    phrase = plain[at : clause_end(plain, at)].rstrip()
    if not options.texts or _PLACEHOLDER.match(phrase):
        return None
    letter = options.named_in(phrase) or options.shortened_to(phrase)
    if letter and _names_several(plain[at:end], options):
        return Choice(None, at, end, by_letter=False)
    return Choice(letter, at, at + len(phrase), by_letter=False) if letter else None


def _names_several(sentence: str, options: Options) -> bool:
    """Catch "aspirin, or else heparin", whose first clause alone names one option."""
    first, *others = _JOINT.split(_REASONS.split(sentence)[0])
    return (
        bool(others)
        and len({options.named_in(part) for part in (first, *others)} - {None}) > 1
        and (not options.named_in(sentence))
    )
