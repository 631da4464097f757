"""What the sections are written from."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl
from msgspec.structs import replace

from evald.report.content import wording
from evald.report.content.tables import Column, texts
from evald.report.model import ModelResult, Report
from evald.store.audits import AuditCounts, audit_counts
from evald.store.manifest import Manifest, read_manifest
from evald.text import printable

# The folders of a path from the root, home, "." or "..", such as one in the name of a model on disk.
_FOLDERS = re.compile(
    r"""(?<![^\s(/'"])(?:~|\.\.?|[A-Za-z]:|\\)?[/\\](?:(?:[^/\\()]|\([^/\\()]*\))+[/\\])+(?=[^/\\\s)])"""
)


def without_folders(text: str) -> str:
    return _FOLDERS.sub("", text)


@dataclass(frozen=True)
class Run:
    folder: Path
    manifest: Manifest
    models: dict[str, ModelResult]  # by their labels in this run


@dataclass(frozen=True)
class Subject:
    report: Report
    table: pl.DataFrame
    models: list[ModelResult]  # best Brier first, the excluded last; display names are safe to show
    runs: list[Run]
    include_text: bool

    @classmethod
    def of(cls, report: Report, table: pl.DataFrame, runs: Sequence[Path], include_text: bool) -> "Subject":
        models = sorted(_renamed(report), key=_place)
        by_name = {model.model: model for model in models}
        renamed = {Path(source.path).resolve(): source.renamed for source in report.sources}
        opened = []
        for folder in map(Path, runs):
            manifest, names = read_manifest(folder), renamed.get(folder.resolve(), {})
            own = {label: by_name.get(names.get(label, label)) for label in manifest.models}
            opened.append(Run(folder, manifest, {label: model for label, model in own.items() if model}))
        return cls(report, table, models, opened, include_text)

    @property
    def shown(self) -> list[ModelResult]:
        """The models that are scored and not excluded, best Brier first."""
        return [model for model in self.models if model.n and not model.excluded]

    @property
    def excluded(self) -> list[ModelResult]:
        return [model for model in self.models if model.excluded]

    @cached_property
    def audits(self) -> list[tuple[ModelResult, AuditCounts]]:
        return [
            (run.models[label], counts)
            for run in self.runs
            for label, counts in audit_counts(run.folder).items()
            if label in run.models and counts.checked
        ]

    @property
    def why_none_shown(self) -> str:
        if not any(model.n for model in self.models):
            return "No reply has both an answer and a confidence."
        limit = wording.setting(self.report.max_missing)
        return f"Every scored model is excluded for missing over {limit} of its confidences."

    def shareable(self, text: str) -> str:
        """A sentence of the report's own, with each input called by its last name alone."""
        return _shareable(text, self.report)


def name(model: ModelResult) -> str:
    return model.identity.display_name


def names(models: Iterable[ModelResult]) -> Column:
    return texts("model", "Model", map(name, models))


def _place(model: ModelResult) -> tuple[bool, float]:
    return model.excluded, math.inf if model.brier.value is None else round(model.brier.value, 12)


def _shareable(text: str, report: Report) -> str:
    for path in sorted((source.path for source in report.sources), key=len, reverse=True):
        text = text.replace(f"({path}", f"({Path(path).name or path}")
    return printable(without_folders(text))


def _renamed(report: Report) -> list[ModelResult]:
    seen: Counter[str] = Counter()
    shown = [_shareable(name(model), report) for model in report.models]
    uses, models = Counter(shown), []
    for model, text in zip(report.models, shown, strict=True):
        seen[text] += 1
        family = model.identity.family
        identity = replace(
            model.identity,
            display_name=f"{text} [{seen[text]}]" if uses[text] > 1 else text,
            family=family and printable(family),
        )
        models.append(replace(model, identity=identity))
    return models
