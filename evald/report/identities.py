"""Each model's family, display name and dates: from its run's manifest, or from a table of models."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from evald.errors import InputError
from evald.report.model import Identity
from evald.store.score_origin import Source
from evald.tables.reading import read_tables
from evald.tables.text import name_key

_HEADINGS = {
    "model": ("model", "model_id", "model_name", "id"),
    "display_name": ("display_name", "display", "label", "name"),
    "family": ("family", "model_family"),
    "accessed": ("accessed", "date_accessed", "date", "dates"),
}
_KNOWN = {name_key(heading) for headings in _HEADINGS.values() for heading in headings}


def identities(
    names: Sequence[str], sources: Sequence[Source], models_file: Path | None
) -> tuple[dict[str, Identity], list[str]]:
    """Each model's identity, and notes on the table of models, whose filled cells overrule a manifest."""
    found = {name: Identity(display_name=name) for name in names}
    for source in sources:
        if source.form == "run":
            found |= {name: identity for name, identity in _of_run(source).items() if name in found}
    if models_file is None:
        return found, []
    listed = _read_models(models_file)
    folded = Counter(name.casefold() for name in names)
    spellings = {name.casefold(): name for name in names if folded[name.casefold()] == 1}
    unknown = []
    for typed, cells in listed.items():
        if name := typed if typed in found else spellings.get(typed.casefold()):
            found[name] = replace(found[name], **cells)
        else:
            unknown.append(typed)
    if len(unknown) == len(listed):
        raise InputError(f"{models_file}: it names none of the models, which are {', '.join(names[:10])}")
    for shown, count in Counter(identity.display_name for identity in found.values()).items():
        if count > 1:
            raise InputError(f"{models_file}: {count} models would be shown as {shown!r}. Rename one")
    note = f"{models_file.name} names models that the input lacks: {', '.join(unknown)}."
    return found, [note] if unknown else []


def _of_run(source: Source) -> dict[str, Identity]:
    from evald.store.manifest import read_manifest

    found = {}
    for label, entry in read_manifest(Path(source.path)).models.items():
        name = source.renamed.get(label, label)
        days = dict.fromkeys(
            f"{moment:%Y-%m-%d}" for moment in (entry.first_reply, entry.last_reply) if moment
        )
        found[name] = Identity(
            display_name=name,
            family=entry.family,
            accessed=" to ".join(days) or None,
            served_model=entry.served_model,
            refused_settings=list(entry.refused_settings),
        )
    return found


def _read_models(path: Path) -> dict[str, dict[str, str]]:
    listed: dict[str, dict[str, str]] = {}
    for table in read_tables(path, lambda cells: len({*map(name_key, cells)} & _KNOWN) >= 2, guarded=True):
        by_key = {name_key(column): column for column in table.frame.columns}
        columns = {
            role: present[0]
            for role, headings in _HEADINGS.items()
            if (present := [by_key[key] for key in map(name_key, headings) if key in by_key])
        }
        if "model" not in columns or len(columns) < 2:
            raise InputError(
                f"{table.name}: a table of models has the column model, and any of family, display_name "
                "and accessed"
            )
        for index, row in enumerate(table.frame.iter_rows(named=True)):
            cells = {role: text for role, name in columns.items() if (text := (row[name] or "").strip())}
            if "model" not in cells:
                raise table.error(index, "the model is empty")
            model = cells.pop("model")
            if listed.setdefault(model, cells) != cells:
                raise table.error(index, f"the model {model!r} is listed before, with other details")
    return listed
