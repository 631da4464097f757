"""Find the answer in prose that gives no letter, by the option's text in its conclusion."""

from evald.extraction.choices import Choice, clause_end, read_choice
from evald.extraction.mentions import AGAINST, CONCLUDES
from evald.extraction.options import Options
from evald.extraction.patterns import pattern
from evald.extraction.plain import REACH, find_all, sentence_end, sentence_start
from evald.extraction.turns import doubts
from evald.extraction.verdicts import PLEASANTRY, Rank, Verdict

_FULL_STOP = pattern(r"(?:[.!。)\]%\d]|[a-z] {2})\s*+$")
_CUES = (
    *("most ", "best ", "better ", "recommend", "therefore", "thus", "hence", "diagnosis is", "choose"),
    *("go with", "answer", "of choice", "next step"),
)
_BODY = pattern(PLEASANTRY)
_PREDICATE = pattern(r".*\b(?:is|are) ")
_SUBJECT = pattern(r".*?\b(?:is|are|be)\b")
_BEFORE_REASONS = pattern(r"confiden|\n\s*+\n")
_BOLD_PREDICATE = pattern(r" (?:is|are|be) (?:the |an? )?\*\*([^*\n]{1,200}+)\*\*(?:[.,\n]|$)")
_EVADES = pattern(
    r"\b(?:sorry|unable to|i can(?:not|'t)|please|history of|differential|(?:more|enough) information)\b"
)
_HEDGED = pattern(
    r"\b(?:less likely|rul\w+ out|excluded|contraindicated|incorrect|wrong|might|could|whether)\b"
)


def is_finished(plain: str) -> bool:
    """Tell a reply that ends as a sentence does from one that may have been cut short."""
    return bool(_FULL_STOP.search(plain[-REACH:]))


def text_verdict(text: str, plain: str, options: Options, *, brief: bool) -> Verdict | None:
    """Return the option whose text all conclusions name. With `brief`, a short reply is one conclusion."""
    named = [choice for start in _conclusions(plain) if (choice := _concluded(text, plain, start, options))]
    if brief and not named:
        choice = _said_first(text, plain, options)
        named = [choice] if choice else _emphasised(text, plain, options)
    return Verdict(named[-1], Rank.MENTIONED) if len({choice.letter for choice in named}) == 1 else None


def second_thought(text: str, plain: str, since: int, options: Options) -> Verdict | None:
    """Return the option that a sentence such as "On reflection, warfarin is best" turns to."""
    for start in reversed(_conclusions(plain)):
        if start > since and doubts(plain, start, sentence_end(plain, start)):
            choice = _concluded(text, plain, start, options)
            return Verdict(choice, Rank.STATED) if choice else None
    return None


def _conclusions(plain: str) -> list[int]:
    return list(dict.fromkeys(sentence_start(plain, at) for at in find_all(plain, _CUES)))


def _concluded(text: str, plain: str, start: int, options: Options) -> Choice | None:
    end = sentence_end(plain, start)
    cue = CONCLUDES.search(plain, start, end)
    if not cue or plain.startswith("?", end) or "if " in plain[start : start + 5]:
        return None
    clause = max(plain.rfind(", ", start, cue.start()) + 1, start)
    verb = _SUBJECT.match(plain, cue.start(), end)
    if AGAINST.search(plain, clause, verb.end() if verb else cue.end()):
        return None
    if (
        verb
        and (choice := read_choice(text, plain, verb.end(), options))
        and choice.letter
        and not choice.by_letter
    ):
        return choice
    return _named_between(plain, clause, clause_end(plain, min(cue.end() + 1, end)), options)


def _said_first(text: str, plain: str, options: Options) -> Choice | None:
    start = body.end() if (body := _BODY.match(plain)) else 0
    end = sentence_end(plain, start)
    opening = options.opening(plain[start:end])
    if opening and plain[start + opening[1] : end].lstrip()[:1] in ("", ",", "(", "-", "—"):
        another = options.opening(plain[end + 1 : sentence_end(plain, end + 1)])
        return (
            None
            if another and another[0] != opening[0]
            else Choice(opening[0], start, start + opening[1], False)
        )
    reasons = _BEFORE_REASONS.search(plain, end)
    statement = plain[end : reasons.start() if reasons else len(plain)]
    if statement.count(". ") > 2 or plain.startswith("?", end) or _EVADES.search(plain, 0, 2 * REACH):
        return None
    if not is_finished(plain) or len(plain) > 2 * REACH:
        return None
    choice = _named_between(plain, start, end, options) or _shortened_predicate(plain, start, end, options)
    later = options.named_in(plain[end:])
    return choice if choice and later in (None, choice.letter) else None


def _shortened_predicate(plain: str, start: int, end: int, options: Options) -> Choice | None:
    """Read "The carrier is transferrin" as the option "Bound to transferrin"."""
    subject = _PREDICATE.match(plain, start, end)
    if not subject or AGAINST.search(subject[0]):
        return None
    letter = options.shortened_to(plain[subject.end() : end])
    return Choice(letter, subject.end(), end, by_letter=False) if letter else None


def _emphasised(text: str, plain: str, options: Options) -> list[Choice]:
    """Return the options whose text is in bold at the end of a sentence: "The cause is **gout**."."""
    named = []
    for bold in _BOLD_PREDICATE.finditer(text):
        start, end = bold.span(1)
        opening = options.opening(plain[start:end])
        if opening and not AGAINST.search(plain, sentence_start(plain, start), start):
            named.append(Choice(opening[0], start, start + opening[1], by_letter=False))
    return named


def _named_between(plain: str, start: int, end: int, options: Options) -> Choice | None:
    phrase = plain[start:end]
    letter = options.named_in(phrase)
    if not letter or _HEDGED.search(phrase):
        return None
    return Choice(letter, end - len(phrase.lstrip()), start + len(phrase.rstrip()), by_letter=False)
