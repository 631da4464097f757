"""The usual names of a bank's columns, most telling first, and the role that each suggests."""

import re
from collections.abc import Sequence
from functools import lru_cache

from evald.study.bank.labels import LABEL, label_of
from evald.tables.text import name_key


def _ranked(names: str) -> dict[str, int]:
    return {name_key(name): rank for rank, name in enumerate(names.split())}


IDS = _ranked(
    "question_id id qid item_id uid uuid pubid pmid question_number question_no q_no q_number item_number "
    "problem_id number no nr 编号 题号 序号"
)
QUESTIONS = _ranked(
    "lead_in question_text qtext question question_stem pregunta pergunta frage domanda vraag pytanie soru "
    "вопрос 问题 题目 題目 题干 問題 問題文 질문 문제 سؤال السؤال سوال questions stem enunciado prompt query "
    "problem problem_text statement input text item q"
)
OPTIONS = _ranked(
    "options choices answer_options answer_choices alternatives possible_answers option choice endings "
    "opciones opções alternativas optionen antworten opzioni choix варианты 选项 選項 選択肢 보기 answers"
)
# Every one of these that a bank has is read, and they must agree.
KEYS = _ranked(
    "answer correct_answer answer_key key answer_idx answer_index answer_letter answer_label answer_text "
    "correct_option correct_choice correct_letter correct_index correct_answer_index correct_answer_text "
    "correct_answers right_answer gold gold_answer gold_label gold_index ground_truth cop ans final_decision "
    "true_answer actual_answer expected_answer reference_answer correct_response correct_answer_num "
    "respuesta respuesta_correcta resposta resposta_correta gabarito antwort richtige_antwort réponse "
    "bonne_réponse réponse_correcte risposta risposta_corretta antwoord odpowiedź cevap ответ "
    "правильный_ответ 答案 正确答案 正確答案 正解 정답 الإجابة الجواب پاسخ"
)
# These mean other things too, so one is the key only where there is none of the above.
FALLBACK_KEYS = _ranked("correct label target solution lösung ra answers output")
CONTEXTS = _ranked(
    "context contexts passage passage_text vignette clinical_vignette case case_text clinical_case scenario "
    "clinical_scenario clinical_context clinical_history clinical_presentation case_vignette case_scenario "
    "case_presentation case_description case_history case_stem patient_case patient_history patient_vignette "
    "vignette_text scenario_text context_text reading_passage contexto contexte kontext контекст 材料 "
    # Where another column is the question, these hold what leads up to it.
    "stem question_stem question question_text"
)
# A passage in one bank, and the source or explanation of the answer in another.
_UNSURE_CONTEXTS = _ranked(
    "background background_information background_info abstract article paragraph 背景"
)
DIFFICULTIES = _ranked(
    "difficulty item_difficulty question_difficulty dificultad dificuldade difficulté schwierigkeit 难度"
)

_OPTION_WORD = (
    "option|opt|op|choice|answer|ans|alternative|ending|response|opción|opcion|opção|"
    "alternativa|antwort|réponse|opzione|вариант|选项|選項|選択肢"
)
_OPTION = re.compile(rf"(?:answer)??({_OPTION_WORD}|)({LABEL})(?:text)?|({LABEL})(option|choice)")
_DISTRACTOR = re.compile(
    r"(?:distract[oe]r|foil|(?:incorrect|wrong)(?:answer|option|choice)?)(?:s|\d\d?|[a-h])?"
)
_UNNAMED = re.compile(r"|column \d+|Unnamed: \d+|__index_level_\d+__")
_REMARK = re.compile(r"\s*[(（\[][^()\[\]]*[)）\]]$")
_SHARE = re.compile(
    r"(?=.*(?:%|percent|pct|share|proportion|fraction|rate\b|\bp\b))"
    r"(?=.*\b(?:correct|correctly|right)\b)|.*\b(?:human accuracy|facility|difficulty index)\b|p value$"
)
_REVEALING = re.compile(
    r"\b(?:expl\w*|exp|rationale\w*|reason\w*|cot|justif\w*|solutions?|feedback|hints?|comment\w*|notes?|"
    r"remarks?|discussion|analysis|support|evidence|teaching|pearls?|objective|answers?|ans|correct|"
    r"incorrect|wrong|gold|key|truth|target|label|pred\w*|output|response$|distractors?\d*|options?|choices|"
    r"stem|prompt|text|translation|erklärung|begründung|lösung|spiegazione|объяснение|пояснение)\b|"
    r"解析|解説|解释|해설|答案|"
    # How many people chose each option.
    r"\b(?:chose|chosen|choosing|selected|picked)\b|(?:^%|pct|percent) ?[a-h]$|^[a-h] ?\(?%"
)
_MAX_NAME = 200


def words(name: str) -> str:
    return re.sub(r"[\s_.-]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:_MAX_NAME])).casefold().strip()


@lru_cache(maxsize=4096)
def key_of(name: str) -> str:
    """A name without its dress or a closing remark: "Correct answer (A-D)" is "correctanswer"."""
    if len(name) > _MAX_NAME or is_share(name):
        return ""
    name = name.replace("#", "number")
    bare = _REMARK.sub("", name)
    # In "Option (A)" the brackets hold the letter.
    return name_key(name if not bare or _OPTION.fullmatch(name_key(name)) else bare)


def option_column(name: str) -> tuple[str, str] | None:
    """The family and label of a column such as "option_a", "opa", "Choice 1" or "A"."""
    found = _OPTION.fullmatch(key_of(name))
    return found and (found[4] or found[1], label_of(found[2] or found[3]))


def is_distractor(name: str) -> bool:
    key = key_of(name)
    # Alone, these may count the people who were wrong.
    return key not in ("wrong", "incorrect") and bool(_DISTRACTOR.fullmatch(key))


def is_unnamed(name: str) -> bool:
    return bool(_UNNAMED.fullmatch(name))


def is_unsure_context(name: str) -> bool:
    """Such as "Background", or "Case (discussion)"."""
    key = key_of(name)
    remark = _REMARK.search(name) if key in CONTEXTS else None
    return key in _UNSURE_CONTEXTS or bool(remark and _REVEALING.search(words(remark[0])))


def is_share(name: str) -> bool:
    """Whether the name itself says that the column holds the share of people who were right."""
    return bool(_SHARE.match(words(name)))


def difficulty_column(columns: Sequence[str]) -> str | None:
    named = (name for name in columns if key_of(name) in DIFFICULTIES)
    return next(filter(is_share, columns), None) or next(named, None)


def field_name(column: str) -> str:
    """The name "difficulty" is kept for the share of people who were right."""
    return "difficulty_rating" if column.casefold() == "difficulty" else column


def is_revealing(name: str) -> bool:
    """Whether the name suggests the answer, its explanation or the question's text."""
    key = key_of(name)
    known = key in QUESTIONS or key in OPTIONS or key in KEYS or key in FALLBACK_KEYS or key in CONTEXTS
    return known or is_unsure_context(name) or bool(_REVEALING.search(words(name)) and not is_share(name))


def is_header(cells: Sequence[str]) -> bool:
    keys = {key_of(cell) for cell in cells if len(cell) <= _MAX_NAME}
    labels = {found[1] for key in keys if (found := option_column(key))}
    has_options = bool(keys & OPTIONS.keys()) or labels >= {"A", "B"} or labels >= {"1", "2", "3"}
    has_key = bool(keys & KEYS.keys() or keys & FALLBACK_KEYS.keys())
    return bool(keys & QUESTIONS.keys()) + has_options + has_key >= 2
