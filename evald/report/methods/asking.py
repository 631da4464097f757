"""Which models were asked, when and how."""

from collections import defaultdict
from collections.abc import Callable
from datetime import datetime

from msgspec.structs import asdict

from evald.report.content.blocks import Quotation
from evald.report.content.subject import Subject, name, names, without_folders
from evald.report.content.tables import Table, filled, numbers, texts
from evald.report.content.wording import counted, extent, listed, whole
from evald.report.model import ModelResult
from evald.store.manifest import IMPORTED, ModelEntry
from evald.study.prompt import DEFAULT_TEMPLATE, asked_fields
from evald.text import dollars, printable

Entries = list[tuple[ModelResult, ModelEntry]]

_MOST_NAMED = 6
_SETTING_NAMES = {"schema": "structured output", "logprobs": "token probabilities", "top_p": "top-p"}


def entries(subject: Subject) -> Entries:
    return [
        (model, run.manifest.models[label]) for run in subject.runs for label, model in run.models.items()
    ]


def paragraph(subject: Subject, entries: Entries) -> str:
    models = subject.models
    questions = extent([model.questions for model in models] or [0], whole)
    which = f" ({listed(map(name, models))})" if 0 < len(models) <= _MOST_NAMED else ""
    asked = [(model, entry) for model, entry in entries if entry.provider != IMPORTED]
    imported = [(model, entry) for model, entry in entries if entry.provider == IMPORTED]

    def each(describe: Callable[[ModelEntry], str], among: Entries = asked) -> list[str]:
        """One sentence for each way in which it was done, naming the models unless all were alike."""
        ways = defaultdict(list)
        for model, entry in among:
            ways[describe(entry)].append(name(model))
        return [
            f"{text[0].upper()}{text[1:]}."
            if len(who) == len(models)
            else f"For {listed(who, _MOST_NAMED)}, {text}."
            for text, who in ways.items()
            if text
        ]

    sentences = [
        f"We evaluated {counted(len(models), 'language model')}{which} on {questions} "
        f"{'multiple-choice ' * bool(entries)}question{'s' * (questions != '1')}."
    ]
    if len(asked) <= _MOST_NAMED:
        sentences += each(_access)
    else:
        sentences.append(
            f"Replies were collected {_when([e for _, e in asked])}; Table S7 gives each model's version."
        )
    for describe in (_request, _sampling, _refused, _recovery):
        sentences += each(describe)
    sentences += each(_import, imported)
    if tabled := len(models) - len(entries):
        whose = f" of {counted(tabled, 'model')}" if entries else ""
        sentences.append(f"The confidences and outcomes{whose} were read from a table of scores.")
    return " ".join([*sentences, *_spending([model for model, _ in asked])])


def _day(moment: datetime) -> str:
    return f"{moment.day} {moment:%B %Y}"


def _when(entries: list[ModelEntry]) -> str:
    moments = [moment for entry in entries for moment in (entry.first_reply, entry.last_reply) if moment]
    if not moments:
        return "at no recorded date"
    first, last = _day(min(moments)), _day(max(moments))
    return f"on {first} (UTC)" if first == last else f"between {first} and {last} (UTC)"


def _safe(text: str | None) -> str | None:
    return text and printable(without_folders(text))


def _access(entry: ModelEntry) -> str:
    routes = {"local": "through an OpenAI-compatible server", "hf": "locally with Hugging Face Transformers"}
    route = routes.get(entry.provider, f"through the provider {entry.provider}")
    served = (
        f", and the server reported the version {_safe(entry.served_model)}" if entry.served_model else ""
    )
    return f"the model {_safe(entry.name)} was asked {route} {_when([entry])}{served}"


def _scale(entry: ModelEntry) -> str:
    if "confidence" not in asked_fields(entry.method.template):
        return "no confidence"
    return f"a confidence from {entry.method.scale.replace('-', ' to ')}"


def _structured(entry: ModelEntry) -> bool:
    return entry.method.structured and "schema" not in entry.refused_settings


def _request(entry: ModelEntry) -> str:
    return (
        f"each question was put {'once' if entry.samples == 1 else f'{entry.samples:,} times'}, in a "
        f"conversation of its own{' with its options shuffled' * entry.method.shuffle}, with a prompt that "
        "asked for an answer and "
        f"{_scale(entry)}{'; a JSON schema was sent for the reply' * _structured(entry)}"
    )


def _setting_name(setting: str) -> str:
    return _SETTING_NAMES.get(setting, setting.replace("_", " "))


def _settings(entry: ModelEntry) -> list[str]:
    sampling = asdict(entry.method.sampling)
    given = {
        key: value
        for key, value in sampling.items()
        if value is not None and key not in entry.refused_settings
    }
    extra = given.pop("extra", {})
    # Only numbers are quoted from the user's own fields, since a text there may be a secret.
    return [
        *(
            f"{_setting_name(key)} {value:g}" if isinstance(value, float) else f"{_setting_name(key)} {value}"
            for key, value in given.items()
        ),
        *(
            f"{printable(key)} {value if isinstance(value, int | float) else '(set)'}"
            for key, value in extra.items()
        ),
    ]


def _cap(entry: ModelEntry) -> str:
    if entry.method.protocol == "paper":
        return "the prompt's estimated length plus 512 tokens"
    return f"at most {entry.method.max_tokens:,} tokens"


def _sampling(entry: ModelEntry) -> str:
    settings = listed(_settings(entry))
    used = f"{settings}, and otherwise the provider's defaults" if settings else "the provider's defaults"
    return f"sampling used {used}, with an output cap of {_cap(entry)}"


def _refused(entry: ModelEntry) -> str:
    refused = listed(map(_setting_name, entry.refused_settings))
    return refused and f"the provider refused {refused}, so later requests went without"


def _recovery(entry: ModelEntry) -> str:
    if entry.method.protocol == "paper":
        return "no incomplete reply was requested again"
    return "an empty reply, or one cut off below the cap, was requested again" + entry.method.follow_up * (
        "; a reply without an answer or a confidence got a follow-up prompt, which the main results leave out"
    )


def _import(entry: ModelEntry) -> str:
    return f"replies with {_scale(entry)} were collected outside evald and imported"


def _spending(models: list[ModelResult]) -> list[str]:
    used = [model.usage for model in models if model.usage.output_tokens is not None]
    if not used:
        return []
    whose = "The replies" if len(used) == len(models) else f"The replies of {counted(len(used), 'model')}"
    tokens = (
        f"{whose} took {sum(own.input_tokens or 0 for own in used):,} input and "
        f"{sum(own.output_tokens or 0 for own in used):,} output tokens"
    )
    costs = [own.cost for own in used if own.cost is not None]
    if not any(costs):
        return [f"{tokens}."]
    priced = "" if len(costs) == len(used) else f" for the {counted(len(costs), 'model')} with a known price"
    return [f"{tokens}, at an estimated cost of US{dollars(sum(costs))}{priced}."]


def settings_table(entries: Entries) -> list[Table]:
    if not entries:
        return []
    own = [entry for _, entry in entries]

    def asked(describe: Callable[[ModelEntry], str]) -> list[str | None]:
        return [None if entry.provider == IMPORTED else describe(entry) or None for entry in own]

    def settings(entry: ModelEntry) -> str:
        chosen = [
            *_settings(entry),
            *["JSON schema"] * _structured(entry),
            *["shuffled"] * entry.method.shuffle,
        ]
        return ", ".join([*chosen, _cap(entry)])

    columns = filled(
        texts("provider", "Provider", (entry.provider for entry in own)),
        texts("version", "Version", asked(lambda entry: _safe(entry.served_model or entry.name) or "")),
        texts("accessed", "Accessed", (model.identity.accessed for model, _ in entries)),
        texts("scale", "Scale", (entry.method.scale.replace("-", " to ") for entry in own)),
        numbers("samples", "Samples", (entry.samples for entry in own)),
        texts("settings", "Settings", asked(settings)),
        texts(
            "refused", "Refused", asked(lambda entry: ", ".join(map(_setting_name, entry.refused_settings)))
        ),
    )
    caption = (
        "Version is the id that the server reported, or else the one that was asked for. A setting that is "
        "not listed was left to the provider."
    )
    return [
        Table(
            "Table S7",
            "table_s7_settings",
            "Models and settings",
            caption,
            [names(m for m, _ in entries), *columns],
        )
    ]


def prompts(entries: Entries, include_text: bool) -> list[Quotation]:
    users = defaultdict(list)
    for model, entry in entries:
        if is_quotable(entry, include_text):
            users[entry.method.template].append(name(model))
    fields = (
        "The names in braces stand for each question's own text, options and letters, and the scale's ends."
    )
    quoted = [
        (fields if len(who) == len(entries) else f"For {listed(who, _MOST_NAMED)}. {fields}", template)
        for template, who in users.items()
    ]
    return [Quotation("Prompt", quoted)] if quoted else []


def is_quotable(entry: ModelEntry, include_text: bool) -> bool:
    """An imported template was inferred from a prompt, and may still hold some of that prompt's question."""
    template = entry.method.template
    return bool(template) and (entry.provider != IMPORTED or template == DEFAULT_TEMPLATE or include_text)
