"""How the other kinds of confidence were measured."""

from evald.report.content.subject import Subject


def other_kinds(subject: Subject) -> list[str]:
    found = [model.kinds for model in subject.models if model.kinds]
    token, agreement = any(own.token.scores for own in found), any(own.agreement.scores for own in found)
    sentences = []
    # Of a score table, evald cannot know how its columns came about.
    if all(source.form == "run" for source in subject.report.sources) and subject.runs:
        sentences += token * [
            "Token confidence was the probability of the answer's letter, summed over its spellings, in a "
            "separate request for the letter alone."
        ]
        sentences += agreement * [
            "Agreement was the share of a question's samples that gave its majority answer."
        ]
    return sentences + (token or agreement) * [
        "Each kind of confidence was scored against its own answer, on the questions for which a model had "
        "all of its available kinds."
    ]
