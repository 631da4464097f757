"""Which column of a bank is which."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct

from evald.study.bank import doubts, names
from evald.study.bank.cells import RowError, quoted
from evald.study.bank.hints import BankHints
from evald.study.bank.labels import ALPHABETS
from evald.tables.text import name_key


class Layout(Struct, frozen=True, kw_only=True):
    id: str | None
    question: str
    options: tuple[str, ...]  # none, the one that holds all, or one for each
    labels: tuple[str, ...]  # the letters in the option columns' names
    distractors: tuple[str, ...]  # the wrong options, where the key's column holds the right one
    keys: tuple[str, ...]  # none where the options themselves must say which is right
    contexts: tuple[str, ...]
    difficulty: str | None
    others: tuple[str, ...]
    doubts: dict[str, str]  # what to ask about each of these others, once it holds something


def find_column(given: str, columns: Sequence[str]) -> str | None:
    """By its exact name, by its name however it is typed, or by its number."""
    if given in columns:
        return given
    for wanted in (name_key(given), f"column{given}"):
        if wanted and (found := [name for name in columns if name_key(name) == wanted]):
            return found[0]
    is_number = given.isdecimal() and len(given) < 6
    return columns[int(given) - 1] if is_number and 0 < int(given) <= len(columns) else None


def named_columns(hints: BankHints) -> dict[str, tuple[str, ...]]:
    roles = ("id", "question", "options", "answer", "context", "difficulty")
    given = {role: getattr(hints, role) for role in roles}
    if _wants_no_context(hints):
        del given["context"]
    return {role: (name,) if isinstance(name, str) else name for role, name in given.items() if name}


def _wants_no_context(hints: BankHints) -> bool:
    return (hints.context or "").casefold() == "none"


def _listing(columns: Sequence[str]) -> str:
    return f"Its columns: {', '.join(map(quoted, columns[:30]))}"


def no_column(role: str, columns: Sequence[str]) -> RowError:
    return RowError(
        f"there is no column for the {role}. Name it with --column {role}=NAME. {_listing(columns)}"
    )


def find_layout(columns: Sequence[str], hints: BankHints) -> Layout:
    found: dict[str, tuple[str, ...]] = {"context": ()} if _wants_no_context(hints) else {}
    for role, given in named_columns(hints).items():
        matches = {name: find_column(name, columns) for name in given}
        found[role] = tuple(filter(None, matches.values()))
        # One JSON record may lack what others have. The reader checks that some record has it.
        if not found[role] and role in ("question", "options", "answer"):
            raise RowError(
                f"there is no column {quoted(given[0])}, named for the {role}. {_listing(columns)}"
            )
    taken = [name for chosen in found.values() for name in chosen]
    if len(set(taken)) < len(taken):
        raise RowError(f"the column {quoted(max(taken, key=taken.count))} is named twice. Give it one role")
    free = [name for name in columns if name not in taken]

    def claim(role: str, chosen: Sequence[str]) -> tuple[str, ...]:
        if role not in found:
            found[role] = tuple(chosen)
            free[:] = [name for name in free if name not in chosen]
        return found[role]

    def best(role: str, ranks: dict[str, int]) -> list[str]:
        known = sorted((ranks[key], name) for name in free if (key := names.key_of(name)) in ranks)
        if role not in found and len(known) > 1 and known[0][0] == known[1][0]:
            raise RowError(
                f"both {quoted(known[0][1])} and {quoted(known[1][1])} could be the {role}. "
                f"Name one with --column {role}=NAME"
            )
        return [name for _, name in known[:1]]

    def every(ranks: dict[str, int]) -> list[str]:
        return [name for name in free if names.key_of(name) in ranks]

    claim("question", best("question", names.QUESTIONS))
    claim("answer", every(names.KEYS) or best("answer", names.FALLBACK_KEYS))
    if not found["question"]:
        raise no_column("question", columns)
    labels: tuple[str, ...] = ()
    lettered: list[str] = []
    if "options" not in found:
        # Beside a column of options, "A" and "B" are something else, such as how many people chose each.
        whole = any(names.key_of(name) in ("options", "choices") for name in free)
        lettered, labels = ([], ()) if whole else _option_columns(free)
        claim("options", lettered or best("options", names.OPTIONS))
    if not (found["answer"] or found["options"]):
        raise no_column("answer", columns)
    distractors = claim("distractors", [] if found["options"] else list(filter(names.is_distractor, free)))
    if distractors and len(found["answer"]) > 1:
        raise RowError(
            f"both {quoted(found['answer'][0])} and {quoted(found['answer'][1])} could hold the right "
            "option's text. Name one with --column answer=NAME"
        )
    claim("id", best("id", names.IDS))
    unsure = {} if "context" in found else doubts.unsure_contexts(free)
    claim("context", [name for name in every(names.CONTEXTS) if name not in unsure])
    claim("difficulty", list(filter(None, [names.difficulty_column(free)])))
    return Layout(
        id=next(iter(found["id"]), None),
        question=found["question"][0],
        options=found["options"],
        labels=labels,
        distractors=distractors,
        keys=found["answer"],
        contexts=found["context"],
        difficulty=next(iter(found["difficulty"]), None),
        others=tuple(free),
        doubts=unsure | (doubts.stray_options(columns, lettered, free) if lettered else {}),
    )


def _option_columns(columns: Sequence[str]) -> tuple[list[str], tuple[str, ...]]:
    """In their letters' order. Numbers in names are no labels: "choice1" often goes with the key 0."""
    families: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for name in columns:
        if found := names.option_column(name):
            families[found[0]].append((found[1], name))
    sets = []
    for members in families.values():
        alphabet = max(ALPHABETS, key=lambda alphabet: len(_run(alphabet, members)))
        if len(run := _run(alphabet, members)) < 2:
            continue
        chosen = [name for label in run for own, name in members if own == label]
        beyond = [name for own, name in members if own in alphabet[len(run) : len(run) + 2]]
        # "E" after "Option D" is an option that would be left out.
        alone = (others[0] for others in families.values() if len(others) == 1)
        beyond += [name for own, name in alone if own in alphabet[len(run) : len(run) + 1]]
        if len(chosen) > len(run) or beyond:
            raise RowError(
                f"the option columns {', '.join(map(quoted, chosen + beyond))} skip or repeat a letter, "
                "or are not named alike. Rename them, or list them with --column options=NAME for each"
            )
        sets.append((chosen, () if run[0].isdigit() else run))
    if len(sets) > 1:
        raise RowError(
            f"both {quoted(sets[0][0][0])} and {quoted(sets[1][0][0])} could be the first option. "
            "List the options with --column options=NAME for each"
        )
    return sets[0] if sets else ([], ())


def _run(alphabet: tuple[str, ...], members: list[tuple[str, str]]) -> tuple[str, ...]:
    present = {label for label, _ in members}
    return alphabet[: next((count for count, label in enumerate(alphabet) if label not in present), None)]
