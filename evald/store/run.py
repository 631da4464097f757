"""A run folder, open for writing."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from evald.errors import StorageError
from evald.store import layout
from evald.store.journal import JournalReader, JournalWriter, read_reply
from evald.store.ledger import Ledger
from evald.store.manifest import Manifest, moment, write_manifest
from evald.store.questions import QuestionIndex, StoredQuestion
from evald.store.records import (
    FailureRecord,
    JournalFacts,
    JournalLine,
    ReplyFacts,
    ReplyRecord,
    ReservationRecord,
)


class Accounts:
    """The ledgers of a run's models, and the money that it has spent."""

    def __init__(self, manifest: Manifest, index: QuestionIndex) -> None:
        self.ledgers = {
            label: Ledger(index.positions, index.golds, entry) for label, entry in manifest.models.items()
        } | {label: Ledger({}, (), entry) for label, entry in manifest.extractors.items()}
        self.last_reservation = 0
        self._unsettled: dict[int, float] = {}
        self.spent = 0.0  # in dollars; a reservation that nothing has settled counts in full

    def add(self, offset: int, record: JournalFacts) -> None:
        ledger = self.ledgers.get(record.model)
        if ledger:
            ledger.add(offset, record)
        if isinstance(record, ReplyFacts | FailureRecord):
            if record.settles:
                self.spent -= self._unsettled.pop(record.settles, 0.0)
            if ledger and ledger.tally.price and isinstance(record, ReplyFacts):
                self.spent += ledger.tally.price.of(record.input_tokens or 0, record.output_tokens or 0)
        elif isinstance(record, ReservationRecord):
            self._unsettled[record.id] = record.dollars
            self.spent += record.dollars
            self.last_reservation = record.id

    def replay(self, folder: Path) -> int:
        """Returns where the journal's last whole record ends."""
        reader = JournalReader(folder / layout.JOURNAL)
        for offset, record in reader:
            self.add(offset, record)
        return reader.sound_size


class Run:
    def __init__(self, folder: Path, manifest: Manifest, index: QuestionIndex, files: ExitStack) -> None:
        self.folder = folder
        self.manifest = manifest
        self.index = index
        self.accounts = Accounts(manifest, index)
        self.ledgers = self.accounts.ledgers
        self._journal = JournalWriter(folder / layout.JOURNAL, self.accounts.replay(folder))
        files.callback(self._journal.close)
        self._questions = files.enter_context((folder / layout.QUESTIONS).open("rb"))

    def question(self, position: int) -> StoredQuestion:
        return self.index.read(self._questions, position)

    def reply(self, offset: int) -> ReplyRecord:
        return read_reply(self.folder / layout.JOURNAL, offset)

    def append(self, record: JournalLine) -> None:
        self.accounts.add(self._journal.append(record), record)

    def reserve(self, label: str, dollars: float) -> int:
        number = self.accounts.last_reservation + 1
        self.append(ReservationRecord(model=label, at=time.time(), id=number, dollars=dollars))
        return number

    def sync(self) -> None:
        """Blocks on the disk, so call it from a worker thread."""
        self._journal.sync()
        if any(
            (self.ledgers[label].served_model, len(self.ledgers[label].refused_settings))
            != (entry.served_model, len(entry.refused_settings))
            for label, entry in self.manifest.entries.items()
        ):
            self.save_manifest()

    def save_manifest(self) -> None:
        for label, entry in self.manifest.entries.items():
            ledger = self.ledgers[label]
            entry.served_model = ledger.served_model
            entry.refused_settings = dict(ledger.refused_settings)
            if ledger.first_reply and ledger.last_reply:
                entry.first_reply, entry.last_reply = moment(ledger.first_reply), moment(ledger.last_reply)
        write_manifest(self.folder, self.manifest)


@contextmanager
def writing(folder: Path, manifest: Manifest, index: QuestionIndex) -> Iterator[Run]:
    """The caller holds the folder's lock."""
    with ExitStack() as files:
        run = Run(folder, manifest, index, files)
        try:
            yield run
        finally:
            # What the manifest gains here is also in the journal, and a full disk has been reported.
            with suppress(StorageError):
                run.save_manifest()
