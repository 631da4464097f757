"""A question's options, and which of them a phrase names."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from numbers import Integral
from string import ascii_uppercase

from evald.errors import InputError
from evald.extraction.amounts import UNITS
from evald.extraction.patterns import pattern
from evald.extraction.plain import REACH, skip, undress

OptionsLike = Sequence[str] | Mapping[str, str] | int | None

# Signs stay: "-6" is not "6", nor "CD4+" "CD4". Chinese and Japanese have no spaces between words.
_WORD = pattern(r"(?:(?<![\w)])-)?\d+(?:[.,/]\d+)*|[\u3040-\u9fff]|[^\W\d\u3040-\u9fff]+|[+<>≤≥↑↓]")
_OWN_PREFIX = pattern(r"\(?([A-Za-z])[.):] +")
_SMALL_WORDS = frozenset(
    """the an of to in on at for with by and or is are was be has have it its that this as from
    de la el""".split()  # noqa: SIM905
)
# Words that a reply drops from an option without changing which one it means.
_OPTIONAL_WORDS = frozenset(
    """do perform start begin initiate administer give prescribe order obtain arrange recommend refer use
    program therapy treatment test infection disease syndrome muscle patient""".split()  # noqa: SIM905
)
_NEGATIONS = frozenset(
    """no none not never cannot neither nor without unlikely t avoid except despite already failed
    stop discontinue withhold""".split()  # noqa: SIM905
)
# As options, these are named only where they stand alone.
_EVERYDAY = frozenset(
    {"yes", "no", "maybe", "true", "false", "none", "both", "all", "neither", "normal", "correct"}
)
# Not "one", which is as often a pronoun.
_DIGITS = {word: str(value) for value, word in enumerate(UNITS.split()) if value != 1}
_ENDING = pattern(r"(?<=[a-z]{5})(?:ation|at(?:ed?|ing)|ing|ion|ed?|ly)$")
_ALONE = pattern(r" *+(?:$|[^\w ]|because|since|as\b)")
_ANOTHER = pattern(r" *+(?:,? *+(?:and|or)\b|[,/&])")


def words_of(plain: str) -> list[str]:
    """Split undressed text into words: numbers as digits, no plural ending, article or British "ae"."""
    words = [
        word[:-1] if len(word) > 3 and word[-1] == "s" else _DIGITS.get(word, word)
        for word in _WORD.findall(plain.replace("ae", "e").replace("oe", "e"))
        if word != "the"
    ]
    return words[1:] if len(words) > 1 and words[0] in ("a", "an") else words


class Options:
    """The valid letters and, where known, their texts."""

    letters: str
    texts: Sequence[str] = ()

    def __init__(self, given: OptionsLike) -> None:
        if isinstance(given, (list, tuple)):
            self.texts, count = given, len(given)
        elif given is None:
            count = len(ascii_uppercase)
        elif isinstance(given, (int, Integral)):
            count = int(given)
        elif isinstance(given, Iterable) and not isinstance(given, (str, bytes, set, frozenset)):
            self.texts = list(given.values() if isinstance(given, Mapping) else given)
            count = len(self.texts)
        else:
            raise InputError(f"options must be the option texts or their count, not {type(given).__name__}")
        if not 2 <= count <= len(ascii_uppercase):
            raise InputError(f"a question needs 2 to 26 options, not {count}")
        self.letters = ascii_uppercase[:count]
        if self.texts is not given and self.texts and isinstance(given, Mapping):
            self.letters = _letters_of(given)
        try:
            "".join(self.texts)
        except TypeError:
            raise InputError("each option must be a text") from None

    @cached_property
    def _words(self) -> dict[str, list[str]]:
        words = {}
        for letter, text in zip(self.letters, self.texts, strict=False):
            prefix = _OWN_PREFIX.match(text)
            start = prefix.end() if prefix and self._prefixed else 0
            words[letter] = words_of(undress(text[start : start + REACH]))
        return {letter: some for letter, some in words.items() if some}

    @cached_property
    def _prefixed(self) -> bool:
        """Whether all texts repeat their letters, which tells "C. Aspirin" from "C. difficile"."""
        prefixes = (_OWN_PREFIX.match(text) for text in self.texts)
        return "".join(prefix[1] for prefix in prefixes if prefix).upper() == self.letters

    def quoted_end(self, letter: str, plain: str, at: int) -> int | None:
        """Return where the text of `letter` ends, if it stands word for word at `at`."""
        index = self.letters.find(letter)
        if not self.texts or index < 0:
            return None
        own = self.texts[index][:REACH].lower().rstrip(". ")
        end = at + len(own)
        return end if own and plain.startswith(own, at) and not plain[end : end + 1].isalnum() else None

    def text_after(self, plain: str, at: int) -> int | None:
        """Return where an option's own text ends, if it follows the letter at `at`: "B) Heparin"."""
        letter = plain[at].upper()
        return self.quoted_end(letter, plain, skip(plain, at + 1, " )].:")) or self.quoted_end(
            letter, plain, skip(plain, at + 1, " )].:,(-—")
        )

    def starts_another(self, letter: str, text: str, at: int) -> bool:
        """Tell whether the letter at `at` only begins another option's text, as in "I, II and IV"."""
        return any(
            own[:1] == letter != other and len(own) > 3 and text.startswith(own.rstrip(". "), at)
            for other, own in zip(self.letters, self.texts, strict=False)
        )

    def holds_number(self, letter: str, spelling: str) -> bool:
        """Tell whether the text of `letter` has the number, so that a reply may only be quoting it."""
        index = self.letters.find(letter)
        if not self.texts or index < 0:
            return False
        return set(words_of(spelling)).issubset(words_of(undress(self.texts[index][:REACH])))

    def opening(self, phrase: str) -> tuple[str, int] | None:
        """Return the option whose whole text opens `phrase`, and where that text ends."""
        words = words_of(phrase)
        fits = [(len(own), letter) for letter, own in self._words.items() if words[: len(own)] == own]
        if not fits:
            return None
        length, letter = max(fits)
        if sum(other == length for other, _ in fits) > 1:
            return None
        ends = [word.end() for word in _WORD.finditer(phrase) if word[0] != "the"]
        end = ends[len(ends) - len(words) + length - 1]
        if self._is_everyday(letter) and not _ALONE.match(phrase, end):
            return None
        if (joint := _ANOTHER.match(phrase, end)) and self._opens_another(phrase[joint.end() :], letter):
            return None
        return letter, end

    def named_in(self, phrase: str) -> str | None:
        """Return the one option that `phrase` quotes or lightly rewords, and does not deny."""
        words = words_of(phrase)
        line, present = _joined(words), set(words)
        usable = {letter: own for letter, own in self._words.items() if not self._is_everyday(letter)}
        quoted = {letter: _joined(own) for letter, own in usable.items() if _joined(own) in line}
        if quoted:
            # "Type 2 diabetes" also quotes the option "Diabetes", but does not name it.
            longest = max(quoted.values(), key=len)
            rest = line.replace(longest, " ")
            named = [letter for letter, own in quoted.items() if own == longest or own in rest]
        else:
            stems = set(map(_stem, present))
            named = [letter for letter, own in usable.items() if self._rewords(letter, own, stems)]
        if len(named) != 1 or (present & _NEGATIONS).difference(usable[named[0]]):
            return None
        return named[0]

    def shortened_to(self, phrase: str) -> str | None:
        """Return the one option of which `phrase` is a part, as "transferrin" of "Bound to transferrin"."""
        words = _needed(words_of(phrase))
        if not any(len(word) > 3 or word[-1].isdigit() for word in words - _EVERYDAY):
            return None
        named = [letter for letter, own in self._words.items() if words.issubset(own)]
        if len(named) != 1 or (_NEGATIONS - words).intersection(self._words[named[0]]):
            return None
        return named[0]

    def _is_everyday(self, letter: str) -> bool:
        first, *rest = self._words[letter]
        return not rest and (first in _EVERYDAY or (len(first) == 1 and first.isascii() and first.isalpha()))

    def _opens_another(self, phrase: str, letter: str) -> bool:
        words = words_of(phrase)
        return any(other != letter and words[: len(own)] == own for other, own in self._words.items())

    def _rewords(self, letter: str, own: list[str], stems: set[str]) -> bool:
        needed = _needed(own)
        missing = {word for word in needed if _stem(word) not in stems}
        may_miss = (len(needed) - 2) // 4 if len(needed) > 5 else 0
        if len(missing) > may_miss or not any(len(word) > 3 for word in needed):
            return False
        if any(word in _NEGATIONS or word[-1].isdigit() for word in missing):
            return False
        # Something that was said must set this option apart from each of the others.
        said = needed - missing
        return all(said.difference(rival) for other, rival in self._words.items() if other != letter)


def _needed(words: list[str]) -> set[str]:
    return set(words) - _SMALL_WORDS - _OPTIONAL_WORDS


@lru_cache(maxsize=4096)
def _stem(word: str) -> str:
    """Give "intubate" and "intubation" one spelling."""
    return "intravenou" if word in ("iv", "intravenously") else _ENDING.sub("", word)


def _joined(words: list[str]) -> str:
    return f" {' '.join(words)} "


def _letters_of(options: Mapping[str, str]) -> str:
    letters = [str(key).upper() for key in options]
    if len(set(letters).intersection(ascii_uppercase)) != len(letters):
        raise InputError("the keys of options must be distinct letters from A to Z")
    return "".join(letters)
