from collections import Counter

from evald.demo import QUESTIONS
from evald.study.bank import read_questions


def test_the_keys_are_balanced_and_the_topics_can_be_compared():
    questions = list(read_questions(QUESTIONS))

    assert Counter(question.gold for question in questions) == dict.fromkeys("ABCD", 5)
    assert set(Counter(question.fields["topic"] for question in questions).values()) == {4}
    assert all(len(set(question.options)) == 4 for question in questions)
