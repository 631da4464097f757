"""Where a reply stops being about its question, and where it goes back on what it said."""

from evald.extraction.choices import Choice
from evald.extraction.options import Options
from evald.extraction.patterns import pattern
from evald.extraction.plain import REACH, sentence_end, sentence_start, undress

_RUN_ON = pattern(
    r"\n[ *#>]{0,12}+(?i:(?:(?:next|new|another) )?(?:question|q|pregunta|frage|problem"
    r"|问题) ?\d{0,3}[ *]{0,3}[:：]"
    r"|(?:question|q) ?\d{1,3}\b|(?:user|human|instruction|question)[ *]{0,3}[:\n]"
    r"|the following are multiple|which of the following"
    r"|example (?:format|response|answer|output|reply)[ *]{0,3}:"
    r"|the answers are|(?:here is|here's|now for) (?:another|the next) question)"
    r"|\n\n\d{1,3}[.)] [^\n?]{5,300}+\?\s{1,8}+Answer:"
    r"|\n[^\n?]{5,900}+\?\s{1,8}+(?:Options|Choices)(?: are)?:"
    r"|\n\(?A[.)] (?P<listed>[^\n]{1,300}+)\n\(?B[.)] [^\n]{1,300}+\n\(?C[.)] "
)
_END_OF_TURN = pattern(r"<(?:\|(?:im_end|im_start|eot_id|endoftext|user)\||end_of_turn|/s)>")
_REMARK = pattern(r"correct|wrong|true|false|\bno[tn]?\b|likely|\b(?:is|are|would)\b|[:—]| - |\d ?%")

_DENIAL = pattern(
    r"\b(?:[Ii]t|answer)(?:'s not| is not| isn't| can't be) \(?([A-Z])\b|\b([A-Z])\)? is (?:wrong|incorrect)"
)
_DOUBT_WORDS = (
    *("wait", "hmm", "actually", "second thought", "reconsider", "rethink", "correction", "let", "hold on"),
    *("reflection", "revis", "chang", "mistake", "alternatively", "maybe", "sorry", "re-", "i mean"),
)
_DOUBT = pattern(
    r"(?:^|[.!?\n,:;(—-]|\b(?:but|oh|no|ok|okay|so)\b) *+"
    r"(?:wait\b(?! for| until| \d| and)|hmm|hold on|actually\b"
    r"|correction\b *+[:,\n-]|alternatively, (?:maybe|perhaps)|sorry\b|maybe (?:i|it|the answer)\b)"
    r"|second thought|(?:on|after) (?:further )?reflection"
    r"|\b(?:on|after|to|me|i|must|should|let's) re(?:consider|think|-)"
    r"|\bi mean\b|let(?: me| us|'s) (?:think|check|test|double|verify|re|correct|go(?! with))"
    r"|(?:chang|revis)\w* (?:my|the) (?:answer|mind|choice)"
    r"|(?:my|made a) mistake"
)

_THIS_CASE = (
    r" (?:th(?:is|ese|at (?:case|reason))|our|my|me|all|conclusion|summary|short|fact|light|view|terms|we|i"
    r"|the (?:end|question|patient|case|scenario|context|given|above|options?|choices)"
    r"|(?:further|careful|closer)|[a-z]+ing|review|analysis|consideration)\b"
)
_ASIDE = pattern(
    r"(?:^[ >•-]*+(?:in|for|when|under|after|before|once|should)"
    r"|\b(?:best|correct|right|preferred|most \w++)(?: \w++){0,2}? (?:for|in|when|after|if))"
    rf"\b(?!{_THIS_CASE})"
    r"|\b(?:least|worst|competing|only (?:if|in|for|when|after)|reserved|deferred|unnecessary|distractors?)\b"
    r"|\bmost (?!likely|appropriate|accurate|probable|suitable|reasonable|plausible|correct|fitting|relevant"
    r"|consistent|logical|closely)"
)


def is_aside(plain: str, choice: Choice, options: Options) -> bool:
    """Tell whether a choice's sentence is about another case or quality: "For a relapse, C is best"."""
    quoted = options.text_after(plain, choice.start)
    start, rest = sentence_start(plain, choice.start), quoted or choice.end
    end = rest if plain.startswith(".", rest) else sentence_end(plain, rest)
    return bool(_ASIDE.search(plain[start : choice.end] + plain[rest:end]))


def own_end(text: str, since: int, options: Options) -> int:
    """Return where the text after a verdict at `since` runs on into another question or turn."""
    end_of_turn = _END_OF_TURN.search(text, since)
    end = end_of_turn.start() if end_of_turn else len(text)
    for match in _RUN_ON.finditer(text, since, end):
        listed = match["listed"]
        if listed is None or _is_another_list(undress(listed), options):
            return match.start()
    return end


def _is_another_list(first_entry: str, options: Options) -> bool:
    """Tell a new question's options from a walk through this one's."""
    return not (_REMARK.search(first_entry) or options.opening(first_entry))


def denies(text: str, choice: Choice) -> bool:
    """Tell whether the model goes on to deny its own choice."""
    return any(choice.letter in denial.groups() for denial in _DENIAL.finditer(text, choice.end))


def doubts(plain: str, start: int, end: int) -> bool:
    """Tell whether the model goes back to thinking between the two offsets."""
    if end - start < 4:
        return False
    stretch = plain[start:end]
    if len(stretch) < REACH // 10:
        return bool(_DOUBT.search(stretch))
    for word in _DOUBT_WORDS:
        at = stretch.find(word)
        while at >= 0:
            if _DOUBT.search(stretch, max(at - 16, 0), at + 40):
                return True
            at = stretch.find(word, at + 1)
    return False
