"""Creating a run folder, extending it, or opening it as it is. Bad input leaves it as it was."""

import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from evald.errors import InputError, RunConflictError
from evald.store import layout
from evald.store.journal import JournalReader
from evald.store.lock import locked
from evald.store.manifest import (
    FORMAT,
    Invocation,
    Manifest,
    ModelEntry,
    continued,
    entry_for,
    moment,
    read_manifest,
    write_manifest,
)
from evald.store.questions import QuestionIndex, StoredQuestion, keyed, write_retired
from evald.store.records import ReplyFacts
from evald.store.run import Run, writing
from evald.study.bank import read_questions
from evald.study.prompt import asked_fields, reply_schema
from evald.study.settings import Model, Study
from evald.version import __version__


class Extension:
    """What a study adds to its folder. Working it out changes nothing."""

    def __init__(self, study: Study, imported: Mapping[str, ModelEntry] | None = None) -> None:
        self._study = study
        self._source = os.fspath(study.questions) if isinstance(study.questions, str | os.PathLike) else None
        self.manifest = manifest = _manifest_of(study.out)
        self.answered_keys: set[str] = set()
        answered = set()
        for _, record in JournalReader(study.out / layout.JOURNAL):
            if isinstance(record, ReplyFacts):
                answered.add(record.model)
                self.answered_keys.add(record.question_key)
        # A model that never answered, such as a mistyped one, leaves the run once it is no longer named.
        manifest.models = {label: entry for label, entry in manifest.models.items() if label in answered}
        entries = {model.label: entry_for(model, manifest.models.get(model.label)) for model in study.models}
        for label, entry in {**entries, **(imported or {})}.items():
            manifest.models[label] = continued(label, entry, manifest.models.get(label))
        _add_extractor(manifest, study.extractor)
        _require_prices(manifest, study.max_cost)

    def questions(self) -> Iterator[StoredQuestion]:
        limit = self._study.limit
        for position, stored in enumerate(keyed(read_questions(self._study.questions, self._study.columns))):
            if limit is None or position < limit or stored.key in self.answered_keys:
                yield stored

    def retire(self, file: BinaryIO, index: QuestionIndex, notify: Callable[[str], None]) -> int:
        """Carry over the answered questions that `index` lacks, if the study accepts that. Counts them."""
        study = self._study
        gone = self.answered_keys.difference(index.positions)
        if newly_gone := gone and write_retired(file, study.out / layout.QUESTIONS, gone):
            change = (
                f"{len(newly_gone)} of the questions answered in {study.out} have been edited or removed "
                f"in {self._source or 'the questions given'}, first {newly_gone[0]!r}"
            )
            if not study.accept_changes:
                raise RunConflictError(
                    f"{change}. Restore them, use a new --out, or pass --accept-changes to ask the "
                    "edited ones anew and leave the old replies out of the results."
                )
            notify(f"{change}. Their old replies stay in the journal and are not scored.")
        return len(gone)

    def store(self, notify: Callable[[str], None]) -> QuestionIndex:
        study, manifest, source = self._study, self.manifest, self._source
        index = QuestionIndex()
        with layout.replacing(study.out / layout.QUESTIONS) as file:
            for stored in self.questions():
                index.write(file, stored)
            manifest.questions, manifest.retired_questions = len(index), self.retire(file, index, notify)
            methods = (model.method for model in study.models if model.method.structured)
            forms = {(method.scale, asked_fields(method.template)) for method in methods}
            manifest.reply_schemas |= {
                f"{scale}/{count}/{'+'.join(fields)}": reply_schema(scale, count, fields)
                for scale, fields in sorted(forms)
                for count in sorted(index.option_counts)
            }
            manifest.invocations.append(
                Invocation(
                    started=moment(time.time()),
                    evald_version=__version__,
                    question_file=source and Path(source).name,
                    models=[model.label for model in study.models],
                )
            )
            write_manifest(study.out, manifest)
        return index


@contextmanager
def open_run(
    study: Study, notify: Callable[[str], None], imported: Mapping[str, ModelEntry] | None = None
) -> Iterator[Run]:
    """Create or extend the run of a study."""
    with locked(study.out):
        extension = Extension(study, imported)
        with writing(study.out, extension.manifest, extension.store(notify)) as run:
            yield run


@contextmanager
def reopen_run(
    folder: Path,
    *,
    imported: Mapping[str, ModelEntry] | None = None,
    extractor: Model | None = None,
    max_cost: float | None = None,
) -> Iterator[Run]:
    """Open a run with the questions that it has."""
    read_manifest(folder)  # what is no run gets no lock file
    with locked(folder):
        manifest = read_manifest(folder)
        for label, entry in (imported or {}).items():
            manifest.models[label] = continued(label, entry, manifest.models.get(label))
        _add_extractor(manifest, extractor)
        _require_prices(manifest, max_cost)
        with writing(folder, manifest, QuestionIndex.of_file(folder / layout.QUESTIONS)) as run:
            run.save_manifest()
            yield run


def _add_extractor(manifest: Manifest, extractor: Model | None) -> None:
    if extractor:
        manifest.extractors[extractor.label] = entry_for(extractor, manifest.extractors.get(extractor.label))


def _require_prices(manifest: Manifest, max_cost: float | None) -> None:
    for label, entry in manifest.entries.items():
        if max_cost is not None and entry.price is None:
            raise InputError(
                f"a spending cap needs the price of {label}, and none is known. Name that model and add "
                f"--price '{label}=IN,OUT', in dollars per million tokens, or a `price` in the study file."
            )


def _manifest_of(folder: Path) -> Manifest:
    if (folder / layout.MANIFEST).exists():
        return read_manifest(folder)
    for name in (layout.JOURNAL, layout.QUESTIONS):
        if (folder / name).exists():
            raise InputError(f"{folder} holds {name} but no {layout.MANIFEST}; use another --out")
    return Manifest(format=FORMAT, created=moment(time.time()), evald_version=__version__)
