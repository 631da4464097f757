"""Find the answer in prose that never labels it: by a letter in a sentence, or else by an option's text."""

import re
from itertools import islice

from evald.extraction.choices import OPTION_WORD, Choice, clause_end, read_choice, read_letter
from evald.extraction.options import Options
from evald.extraction.patterns import pattern
from evald.extraction.plain import REACH, find_all, sentence_end, sentence_start
from evald.extraction.verdicts import Rank, Verdict

_CAPITAL = pattern(r"[A-Z](?<![A-Za-z0-9/+-].)(?![A-Za-z0-9])|[a-j]\)(?<=[ (]..)")
_INTRODUCED = pattern(rf"(?:{OPTION_WORD}|\() *+$")
_BEST = r"(?:best|correct|right|closest|preferred|most (?:\w++ ){0,1}?(?:likely|appropriate|accurate|probable|\w+))"
_PICKS = (
    r"(?:\bi(?:'d|'ll|'m| would| will| am)?(?: \w++)?? |\bwe(?:'d| would| should)? |let's |^ *+)"
    r"(?:choose|chose|choosing|select|pick|recommend|answer|say|favou?r|go(?:ing)? (?:with|for)|opt for"
    r"|lean(?:ing)? towards?|(?:switch|chang|stick)\w* (?:to|with))"
)
_CHOOSES = pattern(
    rf"(?:{_PICKS}|\b(?:{_BEST}|diagnosis|next step)\b.*?(?:\bis|\bbe|:)|\b(?:choosing|selecting|corresponds? to"
    r"|matches|points? to|leaves|(?:it|that)(?:'s| is| must be| should be)|therefore|thus|hence|so)|故选|选择?|我选)"
    rf"[ ,:(\[]*+(?:(?:likely|probably|actually|clearly|the) ++)*+(?:{OPTION_WORD}[ (]*+)*+$"
)
_CONCLUDES = pattern(rf"{_PICKS}|\b(?:{_BEST}|diagnosis is|therefore|thus|hence|answer)\b")
_PRAISED = pattern(
    rf"(?:[^.\n]{{0,100}}?\b(?:is|as|be|seems|appears|remains) +(?:\w++ )??the +(?:single |only )?{_BEST}"
    r"(?P<answer> +answer)?|[ )]*+is (?:the|my) (?:final )?(?P<plainly>answer|choice))\b"
)
_AFFIRMED = pattern(
    r"[^\n]{0,100}?(?:(?:\bis|[-—:(.]) *+(?:correct|correcta|right)\b *+(?:answer)?(?:[.,:;)!\n-]|$|because|as\b)|[✓✔✅])"
)
_AGAINST = pattern(
    r"\b(?:not|no|never|incorrect|wrong|false|unlikely|less|least|cannot|rul\w+ out|exclud\w+|eliminat\w+|unlike"
    r"|rather than|instead of|than|contraindicated|inappropriate|if|unless|whether|although|while|might|could"
    r"|may|initially|at first|tempting|second|other|alternatively)\b|n't|[✗✘❌?]"
)
_PART_OF_NAME = pattern(
    r"\b(?:vitamin|hepatitis|type|group|class|grade|stage|factor|protein|hemophilia|haemophilia|influenza|figure"
    r"|table|patient|drug|category|phase|lead|zone|appendix|part|point|complex)[ (]*+$"
)
_FULL_STOP = pattern(r"(?:[.!。)\]%\d]|[a-z] {2})\s*+$")
_CUES = ("most ", "best ", "recommend", "therefore", "thus", "hence", "diagnosis is", "choose", "go with", "answer")
_SUBJECT = pattern(r".*?\b(?:is|are|be)\b")
_BEFORE_REASONS = pattern(r"confiden|\n\s*+\n")


def letter_verdicts(text: str, plain: str, since: int, options: Options) -> list[Verdict]:
    """Return each letter after `since` that stands for an option and is not spoken against."""
    found = (_weigh(text, plain, letter.start(), options) for letter in _CAPITAL.finditer(text, since))
    return [verdict for verdict in found if verdict]


def _weigh(text: str, plain: str, at: int, options: Options) -> Verdict | None:
    choice = read_letter(text, plain, at, options)
    if not choice or (choice.letter is None and choice.end == at + 1):
        return None
    lead = plain[sentence_start(plain, at) : at]
    if _PART_OF_NAME.search(lead[-20:]) or _SECOND_OF_TWO.search(text, max(at - 20, 0), at):
        return None
    end = sentence_end(plain, choice.end + 1 if plain.startswith(".", choice.end) else choice.end)
    quoted = options.quoted_end(plain[at].upper(), plain, _skip_marks(plain, choice.end, end))
    rest = plain[quoted or choice.end : clause_end(plain, quoted or choice.end)]
    if _AGAINST.search(lead.rpartition(", ")[2] if not lead.lstrip().startswith("if") else lead):
        return None
    introduced = bool(_INTRODUCED.search(lead[-20:]))
    marked = introduced or bool(quoted) or plain[choice.end : choice.end + 1] in (")", ":")
    alone = not lead.strip(" ->•([")
    praise = _PRAISED.match(plain, choice.end, end)
    if praise and (marked or praise.end() - at < 40) and not _turns_away(text, plain, choice.end, praise.end()):
        return Verdict(choice, Rank.STATED if praise["answer"] or praise["plainly"] else Rank.CHOSEN)
    if _CHOOSES.search(lead) and not (_AGAINST.search(rest) and _OWN_VERB.match(rest)):
        return Verdict(choice, Rank.CHOSEN)
    if not (marked or alone):
        return None
    affirmed = _AFFIRMED.match(plain, choice.end, choice.end + REACH)
    if affirmed and not _turns_away(text, plain, choice.end, affirmed.end()):
        return Verdict(choice, Rank.AFFIRMED)
    if _AGAINST.search(rest) and not alone:
        return None
    if not alone and _CONCLUDES.search(lead) and marked:
        return Verdict(choice, Rank.AFFIRMED)
    line_is_letter = alone and not plain[choice.end : end].strip(" .)]")
    if line_is_letter or (quoted and not _AGAINST.search(rest)) or (marked and alone and not introduced):
        return Verdict(choice if not _AGAINST.search(rest) else Choice(None, at, at + 1), Rank.MENTIONED)
    return None


_SECOND_OF_TWO = pattern(r"\b[A-Z]\)?,? (?:and|or) (?:[Oo]ption )?\(?$")
_OWN_VERB = pattern(r"[ )]*+(?:is|are|would|can|does)")


def _skip_marks(plain: str, at: int, end: int) -> int:
    return end - len(plain[at:end].lstrip(" )].:,(-—"))


def _turns_away(text: str, plain: str, start: int, end: int) -> bool:
    """Tell whether a denial or another option comes between a letter and the praise that follows it."""
    return bool(_AGAINST.search(plain, start, end) or _ANOTHER_LETTER.search(text, start, end))


_ANOTHER_LETTER = pattern(r"(?:ption |\(|, |(?:and|but) )[A-Z]\b")


def is_finished(plain: str) -> bool:
    """Tell a reply that ends as a sentence does from one that may have been cut short."""
    return bool(_FULL_STOP.search(plain[-REACH:]))


def text_verdict(text: str, plain: str, options: Options) -> Verdict | None:
    """Return the option that the reply's conclusions all name by its text, or that a brief reply names."""
    starts = dict.fromkeys(sentence_start(plain, at) for at in find_all(plain, _CUES))
    named = [choice for start in starts if (choice := _concluded(text, plain, start, options))]
    if not named and (choice := _said_first(text, plain, options)):
        named = [choice]
    return Verdict(named[-1], Rank.MENTIONED) if len({choice.letter for choice in named}) == 1 else None


def _concluded(text: str, plain: str, start: int, options: Options) -> Choice | None:
    end = sentence_end(plain, start)
    cue = _CONCLUDES.search(plain, start, end)
    if not cue or plain.startswith(("?", "most common"), end) or "if " in plain[start : start + 5]:
        return None
    clause = max(plain.rfind(", ", start, cue.start()) + 1, start)
    verb = _SUBJECT.match(plain, cue.start(), end)
    if _AGAINST.search(plain, clause, verb.end() if verb else cue.end()):
        return None
    if verb and (choice := read_choice(text, plain, verb.end(), options)) and not choice.by_letter:
        return choice
    return _named_between(plain, clause, clause_end(plain, min(cue.end() + 1, end)), options)


def _said_first(text: str, plain: str, options: Options) -> Choice | None:
    start = len(plain) - len(plain.lstrip())
    end = sentence_end(plain, start)
    opening = options.opening(plain[start:end])
    if opening and plain[start + opening[1] : end].lstrip()[:1] in ("", ",", "(", "-", "—"):
        another = options.opening(plain[end + 1 : sentence_end(plain, end + 1)])
        return None if another and another[0] != opening[0] else Choice(opening[0], start, start + opening[1], False)
    reasons = _BEFORE_REASONS.search(plain, end)
    statement = plain[end : reasons.start() if reasons else len(plain)]
    if len(list(islice(re.finditer(r"\w\. ", statement), 2))) > 1 or plain.startswith("?", end):
        return None
    if not is_finished(plain) or len(plain) > 2 * REACH:
        return None
    choice = _named_between(plain, start, end, options)
    later = options.named_in(plain[end:])
    return choice if choice and later in (None, choice.letter) else None


def _named_between(plain: str, start: int, end: int, options: Options) -> Choice | None:
    phrase = plain[start:end]
    letter = options.named_in(phrase)
    if not letter or _HEDGED.search(phrase):
        return None
    return Choice(letter, end - len(phrase.lstrip()), start + len(phrase.rstrip()), by_letter=False)


_HEDGED = pattern(r"\b(?:less likely|rul\w+ out|excluded|contraindicated|incorrect|wrong|might|could|whether)\b")
