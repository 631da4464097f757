"""What the TRIPOD-LLM guideline asks for and no run can know."""

from evald.report.content.blocks import Prose
from evald.report.content.subject import Subject, name
from evald.report.content.wording import listed
from evald.report.methods.asking import Entries, is_quotable
from evald.store.manifest import IMPORTED

_ALWAYS = (
    "The clinical setting, the intended use and users, and how much human oversight that use would have.",
    "Why these metrics and thresholds matter for that use, and how it would treat poor or missing input.",
    "Where the questions came from, why they were chosen, their dates, language and licence, and any "
    "editing.",
    "Who wrote the answer key and who checked any replies: how many people, with what expertise and "
    "instructions, and how well they agreed.",
    "Each model's training cut-off, and whether the questions could have been in its training data.",
    "Any fine-tuning or quantisation, and the hardware and running time of a self-hosted model.",
    "How the prompt and settings were chosen, and on which questions.",
    "Why this number of questions is enough, and which comparisons were planned beforehand.",
    "Ethical approval or its waiver, any protocol or registration, and any involvement of patients or the "
    "public.",
    "Funding and the funders' role, conflicts of interest, and where the data and code can be had.",
    "The study's limitations, including bias and fairness between groups of patients.",
)


def left_to_authors(subject: Subject, entries: Entries) -> Prose:
    asked = {model.model for model, entry in entries if entry.provider != IMPORTED}
    prompted = {model.model for model, entry in entries if is_quotable(entry, subject.include_text)}
    in_runs = {model.model for model, _ in entries}
    unknown = {
        "The exact version, the dates and means of access, the sampling settings and the cost": asked,
        "The prompt": prompted,
        "How answers and confidences were read from the replies": in_runs,
    }
    bullets = []
    for fact, known in unknown.items():
        if lacking := [name(model) for model in subject.models if model.model not in known]:
            bullets.append(f"{fact}, for {listed(lacking, 6)}." if known else f"{fact}.")
    lead = (
        "The TRIPOD-LLM guideline (Gallifant et al., Nature Medicine 2025, doi:10.1038/s41591-024-03425-5) "
        "also asks for facts that this report cannot know. Add these, and check the guideline's own list."
    )
    return Prose([lead], [*bullets, *_ALWAYS], heading="What only the authors can supply")
