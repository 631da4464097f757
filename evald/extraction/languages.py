"""How other languages begin their words for "answer" and "confidence". A new language is one row."""

_WORDS = {
    "Arabic": ("الإجابة", "الثقة"),
    "Chinese": ("答案", "置信 信心 把握"),
    "Dutch": ("antwoord", "zekerheid"),
    "French": ("réponse reponse", "confian certitude sûr"),
    "German": ("antwort", "konfidenz sicher vertrauen zuversicht"),
    "Hindi": ("उत्तर", "विश्वास"),
    "Indonesian": ("jawaban", "keyakinan"),
    "Italian": ("risposta", "fiducia"),
    "Japanese": ("回答 正解 答え", "確信 自信 信頼"),
    "Korean": ("정답", "확신 신뢰"),
    "Persian": ("پاسخ", "اطمینان"),
    "Polish": ("odpowiedź", "pewność"),
    "Portuguese": ("resposta", "confian certeza"),
    "Russian": ("ответ", "уверенност"),
    "Spanish": ("respuesta", "confian certeza segur"),
    "Swedish": ("svar", "säkerhet"),
    "Turkish": ("cevap", "güven"),
}

ANSWER_WORDS, CONFIDENCE_WORDS = (
    tuple(dict.fromkeys(" ".join(column).split())) for column in zip(*_WORDS.values(), strict=True)
)
