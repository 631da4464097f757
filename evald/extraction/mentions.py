"""Find the answer in prose that never labels it, by the letters that its sentences mention."""

from evald.extraction.choices import OPTION_WORD, Choice, clause_end, read_letter
from evald.extraction.options import Options
from evald.extraction.patterns import pattern
from evald.extraction.plain import REACH, both_ends, sentence_end, sentence_start
from evald.extraction.verdicts import SHARES_IN_A_ROW, Rank, Verdict, is_other_case

_CAPITAL = pattern(r"[A-Z](?<![A-Za-z0-9/+-].)(?![A-Za-z0-9])|[a-j]\)(?<=[ (]..)")
_INTRODUCED = pattern(rf"(?:{OPTION_WORD}|\() *+$")
_IDENTIFIED = pattern(rf"(?:\bis|\() *+{OPTION_WORD}[ (]*+$")
_BEST = (
    r"(?:best|better(?= choice| option| answer)|correct|right|closest|preferred|most (?:\w++ ){0,1}?"
    r"(?:likely|appropriate|accurate|probable|\w+))"
)
_PICKS = (
    r"(?:\bi(?:'d|'ll|'m| would| will| am)?(?: \w++| have to)?? |\bwe(?:'d| would| should)? |let's |^ *+)"
    r"(?:choose|chose|choosing|select|pick|prefer|recommend|answer|say|favou?r"
    r"|go(?:ing)? (?:with|for)|opt for"
    r"|lean(?:ing)? towards?|(?:switch|chang|stick)\w* (?:to|with))"
)
_CHOOSES = pattern(
    rf"(?:{_PICKS}|\b(?:{_BEST}|diagnosis|next step)\b.*?(?:\bis|\bbe|:)"
    rf"|\b(?:choosing|selecting|corresponds? to"
    r"|(?:aligns?|consistent) with(?= option| choice)|matches|points? to|leaves"
    r"|(?:it|that)(?:'s| is| must be| should be)|therefore|thus|hence|so"
    r"|mak(?:es|ing)(?= option)|wait|i mean|correction)"
    r"|故选|选择?|我选)"
    rf"[ ,:(\[]*+(?:(?:likely|probably|actually|clearly|the) ++)*+(?:{OPTION_WORD}[ (]*+)*+$"
)
CONCLUDES = pattern(rf"{_PICKS}|\b(?:{_BEST}|diagnosis is|therefore|thus|hence|answer|of choice|next step)\b")
_PRAISED = pattern(
    r"(?:(?:[^.\n]{0,100}?\b(?:is|as|be|seems|appears|remains) +(?:\w++ )??the"
    rf"|[ )]*?(?: the| fits|(?= best)|(?: is| seems)(?= most))) +(?:single |only )?{_BEST}"
    r"(?P<answer> +answer)?|[ )]*+is (?:the|my) (?:final )?(?P<plainly>answer|choice))\b"
)
_AFFIRMED = pattern(
    r"[^\n]{0,100}?(?:(?:\bis|\bes(?: la)?|[-—:(.]) *+(?:correct|correcta|right)\b *+(?:answer)?"
    r"(?:[.,:;)!\n-]|$|because|as\b)|[✓✔✅])"
)
AGAINST = pattern(
    r"\b(?:not|no|never|incorrect|wrong|false|unlikely|less|least|cannot|rul\w+ out|exclud\w+"
    r"|eliminat\w+|unlike"
    r"|rather than|instead of|than|contraindicated|inappropriate|if|unless|whether|although|while|might|could"
    r"|may|initially|at first|tempting|second|next.best|runner.up|other|alternatively)\b|n't|[✗✘❌?]"
)
_PART_OF_NAME = pattern(
    r"\b(?:vitamin|hepatitis|type|group|class|grade|stage|factor|protein|hemophilia|haemophilia"
    r"|influenza|figure"
    r"|table|patient|drug|category|phase|lead|zone|appendix|part|point|complex)[ (]*+$"
)
_SECOND_OF_TWO = pattern(r"\b[A-Z]\)?,? (?:and|or) (?:[Oo]ption )?\(?$")
_OWN_VERB = pattern(r"[ )]*+(?:is|are|would|can|does)")
_ANOTHER_LETTER = pattern(r"(?:ption |\(|, |(?:and|but) )[A-Z]\b")


def letter_verdicts(text: str, plain: str, since: int, options: Options) -> list[Verdict]:
    """Return each letter after `since` that stands for an option and is not spoken against."""
    letters = both_ends([letter.start() for letter in _CAPITAL.finditer(text, since)])
    found = (_weigh(text, plain, at, options) for at in letters)
    return [verdict for verdict in found if verdict]


def _weigh(text: str, plain: str, at: int, options: Options) -> Verdict | None:
    choice = read_letter(text, plain, at, options)
    if not choice or (choice.letter is None and choice.end == at + 1):
        return None
    if SHARES_IN_A_ROW.match(plain, choice.end, choice.end + REACH):
        return None
    lead = plain[sentence_start(plain, at) : at]
    if _PART_OF_NAME.search(lead[-20:]) or _SECOND_OF_TWO.search(text, max(at - 20, 0), at):
        return None
    end = sentence_end(plain, choice.end + 1 if plain.startswith(".", choice.end) else choice.end)
    quoted = options.text_after(plain, at)
    rest = plain[quoted or choice.end : clause_end(plain, quoted or choice.end)]
    if AGAINST.search(lead.rpartition(", ")[2] if not lead.lstrip().startswith("if") else lead):
        return None
    introduced = bool(_INTRODUCED.search(lead[-20:]))
    marked = introduced or bool(quoted) or plain[choice.end : choice.end + 1] in (")", ":")
    alone = not lead.strip(" ->•([|")
    praise = _PRAISED.match(plain, choice.end, end)
    if (
        praise
        and (marked or praise.end() - at < 40)
        and not _turns_away(text, plain, choice.end, praise.end())
    ):
        if "would" in praise[0] and is_other_case(plain, at - len(lead), choice.end):
            return Verdict(choice, Rank.SUPPOSED)
        return Verdict(choice, Rank.STATED if praise["answer"] or praise["plainly"] else Rank.CHOSEN)
    if _CHOOSES.search(lead) and not (AGAINST.search(rest) and _OWN_VERB.match(rest)):
        return Verdict(choice, Rank.CHOSEN)
    affirmed = _AFFIRMED.match(plain, choice.end, choice.end + REACH)
    if not (marked or alone or (affirmed and plain.startswith(" is correct", choice.end))):
        return None
    if affirmed and not _turns_away(text, plain, choice.end, affirmed.end()):
        return Verdict(choice, Rank.AFFIRMED)
    if AGAINST.search(rest) and not alone:
        return None
    if not alone and CONCLUDES.search(lead) and marked:
        return Verdict(choice, Rank.AFFIRMED)
    line_is_letter = alone and not plain[choice.end : end].strip(" .)]")
    identified = _IDENTIFIED.search(lead[-30:]) and not rest.strip(" .)]")
    predicate = lead.rstrip().endswith(" is") and plain.startswith(")", choice.end)
    if line_is_letter or identified or predicate:
        return Verdict(choice, Rank.MENTIONED)
    if (quoted and not AGAINST.search(rest)) or (marked and alone and not introduced):
        return Verdict(choice if not AGAINST.search(rest) else Choice(None, at, at + 1), Rank.MENTIONED)
    return None


def _turns_away(text: str, plain: str, start: int, end: int) -> bool:
    """Tell whether a denial or another option comes between a letter and the praise that follows it."""
    return bool(AGAINST.search(plain, start, end) or _ANOTHER_LETTER.search(text, start, end))
