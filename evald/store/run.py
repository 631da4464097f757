"""A run folder, open for writing."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import filelock

from evald.errors import InputError, RunConflictError, RunLockedError, StorageError
from evald.store import layout
from evald.store.journal import JournalReader, JournalWriter
from evald.store.ledger import Ledger
from evald.store.manifest import (
    FORMAT,
    Invocation,
    Manifest,
    entry_for,
    moment,
    read_manifest,
    write_manifest,
)
from evald.store.questions import QuestionIndex, StoredQuestion, keyed, write_retired
from evald.store.records import JournalLine, ReplyFacts
from evald.study.bank import read_questions
from evald.study.prompt import reply_schema
from evald.study.settings import Study
from evald.version import __version__


class Run:
    def __init__(self, folder: Path, manifest: Manifest, index: QuestionIndex, files: ExitStack) -> None:
        self.folder = folder
        self.manifest = manifest
        self.ledgers = {
            label: Ledger(index.positions, index.golds, entry.samples)
            for label, entry in manifest.models.items()
        }
        self._index = index
        reader = JournalReader(folder / layout.JOURNAL)
        for _, record in reader:
            if ledger := self.ledgers.get(record.model):
                ledger.add(record)
        self._questions = files.enter_context((folder / layout.QUESTIONS).open("rb"))
        self._journal = JournalWriter(folder / layout.JOURNAL, reader.sound_size)
        files.callback(self._journal.close)

    def question(self, position: int) -> StoredQuestion:
        return self._index.read(self._questions, position)

    def append(self, record: JournalLine) -> None:
        self._journal.append(record)
        self.ledgers[record.model].add(record)

    def sync(self) -> None:
        """Blocks on the disk, so call it from a worker thread."""
        self._journal.sync()
        if any(
            (ledger.served_model, len(ledger.refused_settings))
            != (entry.served_model, len(entry.refused_settings))
            for ledger, entry in zip(self.ledgers.values(), self.manifest.models.values(), strict=True)
        ):
            self.save_manifest()

    def save_manifest(self) -> None:
        for label, entry in self.manifest.models.items():
            ledger = self.ledgers[label]
            entry.served_model = ledger.served_model
            entry.refused_settings = dict(ledger.refused_settings)
            if ledger.first_reply and ledger.last_reply:
                entry.first_reply, entry.last_reply = moment(ledger.first_reply), moment(ledger.last_reply)
        write_manifest(self.folder, self.manifest)


@contextmanager
def open_run(study: Study, notify: Callable[[str], None]) -> Iterator[Run]:
    """Create or extend the run of a study. Bad input leaves the folder as it was."""
    with locked(study.out), ExitStack() as files:
        run = Run(study.out, *_extend(study, notify), files)
        try:
            yield run
        finally:
            # What the manifest gains here is also in the journal, and a full disk has been reported.
            with suppress(StorageError):
                run.save_manifest()


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    lock = filelock.FileLock(folder / layout.LOCK, blocking=False, thread_local=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise RunLockedError(f"another evald process is using {folder}; wait for it or stop it") from None
    except OSError as error:
        raise InputError(f"cannot use {folder} as a run folder: {error.strerror}") from None
    try:
        yield
    finally:
        unused = not (folder / layout.MANIFEST).exists()
        lock.release()
        if unused:
            with suppress(OSError):
                (folder / layout.LOCK).unlink(missing_ok=True)
                for path in made:
                    path.rmdir()


def _extend(study: Study, notify: Callable[[str], None]) -> tuple[Manifest, QuestionIndex]:
    folder = study.out
    manifest = _manifest_of(folder)
    answered_models, answered_keys = set(), set()
    for _, record in JournalReader(folder / layout.JOURNAL):
        if isinstance(record, ReplyFacts):
            answered_models.add(record.model)
            answered_keys.add(record.question_key)
    # A model that never answered, such as a mistyped one, leaves the run once it is no longer named.
    manifest.models = {label: entry for label, entry in manifest.models.items() if label in answered_models}
    for model in study.models:
        manifest.models[model.label] = entry_for(model, manifest.models.get(model.label))

    path = folder / layout.QUESTIONS
    source = os.fspath(study.questions) if isinstance(study.questions, str | os.PathLike) else None
    index = QuestionIndex()
    with layout.replacing(path) as file:
        for position, stored in enumerate(keyed(read_questions(study.questions))):
            if study.limit is None or position < study.limit or stored.key in answered_keys:
                index.write(file, stored)
        gone = answered_keys.difference(index.positions)
        if newly_gone := gone and write_retired(file, path, gone):
            change = (
                f"{len(newly_gone)} of the questions answered in {folder} have been edited or removed "
                f"in {source or 'the questions given'}, first {newly_gone[0]!r}"
            )
            if not study.accept_changes:
                raise RunConflictError(
                    f"{change}. Restore them, use a new --out, or pass --accept-changes to ask the edited "
                    "ones anew and leave the old replies out of the results."
                )
            notify(f"{change}. Their old replies stay in the journal and are not scored.")
        manifest.questions, manifest.retired_questions = len(index), len(gone)
        manifest.reply_schemas |= {
            f"{model.method.scale}/{count}": reply_schema(model.method.scale, count)
            for model in study.models
            if model.method.structured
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
        write_manifest(folder, manifest)
    return manifest, index


def _manifest_of(folder: Path) -> Manifest:
    if (folder / layout.MANIFEST).exists():
        return read_manifest(folder)
    for name in (layout.JOURNAL, layout.QUESTIONS):
        if (folder / name).exists():
            raise InputError(f"{folder} holds {name} but no {layout.MANIFEST}; use another --out")
    return Manifest(format=FORMAT, created=moment(time.time()), evald_version=__version__)
