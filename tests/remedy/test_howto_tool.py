import pytest

from tests.support.howto import run_page


def run(tmp_path, text, **options):
    (tmp_path / "page.md").write_text(text.replace("~~~", "```"))
    return run_page(tmp_path / "page.md", tmp_path, **options)


def test_blocks_run_in_order_in_one_folder(tmp_path):
    page = (
        "<!-- howto: file a.txt -->\n~~~text\nWORD\n~~~\n"
        "<!-- howto: status 3 -->\n~~~sh\ncp a.txt b.txt\nexit 3\n~~~\n"
        "<!-- howto: skip -->\n~~~sh\nfalse\n~~~\n"
        "~~~python\nword = open('b.txt').read().strip()\n~~~\nProse.\n~~~python\nprint(word,  2)\n~~~\n"
        "<!-- howto: output -->\n~~~text\nWORD   2\n...\n~~~\n"
    )
    steps = run(tmp_path, page, replace={"WORD": "seven"})
    assert [step.stdout for step in steps] == ["", "", "seven 2\n"]
    assert steps[1].variables["word"] == "seven"


@pytest.mark.parametrize(
    ("page", "complaint"),
    [
        ("~~~sh\nfalse\ntrue\n~~~\n", "exit status 1"),
        ("~~~sh\necho a\n~~~\n<!-- howto: output -->\n~~~\nb\n~~~\n", "is not in"),
        ("~~~sh\necho http://localhost:8000/v1\n~~~\n", "not the test's own server"),
        ("~~~sh\necho -m ollama/m\n~~~\n", "not the test's own server"),
        ("~~~text\nfalse\n~~~\n", "nothing to run"),
    ],
)
def test_a_page_that_is_wrong_or_would_reach_outside_fails(tmp_path, page, complaint):
    with pytest.raises(AssertionError, match=complaint):
        run(tmp_path, page)
