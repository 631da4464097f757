"""The daemon's web page in Chromium. Needs the extra `browser`, and `chromium` on PATH."""

import asyncio
import csv
import json
import re
import zipfile

import openpyxl
import pytest
from playwright.sync_api import expect

from tests.real.test_report_page import browser  # noqa: F401 (a fixture)
from tests.real.web_page import Relay, Visitor
from tests.support.daemon import TOKEN, Daemon, endpoint, eventually
from tests.support.runs import gold, questions
from tests.support.server import FakeServer, verdict

# A reply of the fake server is 100 tokens in and 20 out, so on `paid` it costs 12 cents.
OFFER = '[models]\npaid = ["large", "small"]\n[prices]\n"paid/*" = {input = 1000, output = 1000}\n'
HOSTILE = "<img src=x onerror=alert(1)><script>alert(2)</script>&amp;" + "W" * 60
BANK = "".join(json.dumps(question) + "\n" for question in questions(12))


def graded(call):
    """Every third answer is wrong, and the confidence rises with the question's number."""
    return verdict(gold(call.number + (call.number % 3 == 0)), min(call.number, 10))


@pytest.fixture(scope="module", autouse=True)  # before the browser, whose event loop takes this thread
def service(tmp_path_factory):
    with FakeServer() as server:
        config = endpoint("gpu", server, concurrency=2) + endpoint("paid", server) + OFFER
        with Daemon(tmp_path_factory.mktemp("web"), config + "[limits]\nbody_mb = 1\n") as daemon:
            yield daemon, server


@pytest.fixture
def server(service):
    service[1].respond = graded
    service[1].calls.clear()
    return service[1]


@pytest.fixture
def daemon(service, server):
    yield (daemon := service[0])
    for run in daemon.get("/v1/runs")["runs"]:
        daemon.call("POST", f"/v1/runs/{run['id']}/cancel")
        daemon.call("DELETE", f"/v1/runs/{run['id']}", status=204)


@pytest.fixture
def user(browser, daemon, request):  # noqa: F811
    with Visitor(browser, daemon.url, getattr(request, "param", 1200)) as visitor:
        yield visitor


def hold(server, after):
    """Answers only so many calls, until `server.allowed` is raised."""

    async def respond(call):
        while call.index >= server.allowed:  # noqa: ASYNC110 (raised from another thread)
            await asyncio.sleep(0.01)
        return graded(call)

    server.respond, server.allowed = respond, after


def set_up(user, path, bank=BANK, models="m"):
    user.sign_in("#/new")
    user.upload(path, bank)
    user.link("Choose models").click()
    user.fill("Model names", models)


def scores(user):
    with user.download("Scores as CSV").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("user", [1200, 340], indirect=True)
def test_from_a_file_to_its_scores(user, daemon, server, tmp_path):
    user.sign_in()
    user.link("Set up the first run").click()
    user.upload(tmp_path / "bank.jsonl", BANK)
    user.sees("Read 12 questions")
    expect(user.page.locator(".options li", has_text="Key")).to_contain_text("finding a0")
    user.link("Choose models").click()
    user.button("See the estimate").click()
    user.sees("Choose at least one model")
    user.field("large").check()
    user.fill("Questions to ask", "9")
    user.fill("Samples per question", "2")
    user.fill("Spending cap, in US dollars", "20,5")
    user.button("See the estimate").click()
    expect(user.figure("Cost")).to_contain_text("Capped at $20.50")
    expect(user.figure("Requests")).to_have_text(re.compile("^18"))
    prompt = user.page.locator("pre").text_content()
    assert server.calls == []

    user.button("Start the run").dblclick()
    user.sees("Finished")
    assert len(daemon.get("/v1/runs")["runs"]) == 1
    assert len(server.calls) == 18
    assert {call.prompt for call in server.calls if call.number == 0} == {prompt}
    expect(user.figure("Spent")).to_contain_text("$2.16")
    expect(user.figure("Accuracy")).to_have_text("66.7%")
    expect(user.figure("Mean confidence")).to_have_text("40.0%")
    assert [row["correct"] in ("1", "true") for row in scores(user)[::2]] == [n % 3 > 0 for n in range(9)]
    with user.download("Scores for Excel").open("rb") as file:
        assert openpyxl.load_workbook(file).active.max_row == 19
    assert sum("It fits best." in line for line in user.download("Raw replies").read_text().split("\n")) == 18
    user.link("Runs").click()
    user.sees("18 of 18")


def test_the_token_is_asked_for_once(user, daemon):
    user.expected_errors = ["401"]
    run = daemon.submit(1, name="Pilot")
    user.page.goto(f"{daemon.url}/#/runs/{run}")
    for wrong in ("nonsense", "пароль"):
        user.fill("Access token", wrong).press("Enter")
        user.sees("That is not this service’s token")
    user.fill("Access token", f" {TOKEN} ").press("Enter")
    expect(user.page.get_by_role("heading", name="Pilot")).to_be_focused()
    user.page.reload()
    user.sees("Pilot")

    for remembered in (False, True):
        user.page = user.context.new_page()
        user.page.goto(daemon.url)
        if not remembered:
            user.field("Remember it on this device").check()
            user.fill("Access token", TOKEN).press("Enter")
        user.sees("Pilot")
    user.button("Sign out").click()
    user.sees("Access token")
    assert TOKEN not in user.page.evaluate("JSON.stringify([localStorage, sessionStorage])")

    user.page.evaluate("sessionStorage.setItem('evald.token', 'since changed')")
    user.page.reload()
    user.sees("Access token")
    assert TOKEN not in daemon.log.read_text()


def test_a_bank_that_needs_help(user, tmp_path):
    user.expected_errors = ["422"]
    user.sign_in("#/new")
    user.upload(tmp_path / "huge.csv", "x" * 2**21)
    user.sees("huge.csv is larger than the limit of 1 MB")
    bank = "question;Eka;Toka;Kolmas;Oikea\nWhich?;one;two;three;2\nAnd now?;four;five;six;1\n"
    user.upload(path := tmp_path / "bank.csv", bank)
    user.sees("name them by heading or number in the fields below")
    user.fill("Answer key", "Oikea").press("Enter")
    user.sees("in the field “Options” below")
    user.fill("Options", "Eka\n3\nKolmas\n")
    user.button("Read the file again").click()
    user.sees("Set “Keys are written as” below to “Number, from 0”")
    assert "--" not in user.page.get_by_role("alert").inner_text()
    expect(user.link("Choose models")).to_be_hidden()
    key = user.page.locator(".options li", has_text="Key")
    user.field("Keys are written as").select_option("Number, from 0")
    user.button("Read the file again").click()
    expect(key).to_contain_text("three")

    user.page.reload()
    expect(key).to_contain_text("three")
    user.page.get_by_text("Name the columns yourself").click()
    user.field("Keys are written as").select_option("Number, from 1")
    user.button("Read the file again").click()
    user.sees("Choose the file again")
    user.upload(path, bank)
    expect(key).to_contain_text("two")
    user.upload(tmp_path / "other.jsonl", BANK)  # to which those columns do not apply
    user.sees("Read 12 questions")


def test_setting_up_survives_reloads_and_a_lost_answer(user, daemon, tmp_path):
    user.expected_errors = ["422", "ERR_FAILED"]
    set_up(user, tmp_path / "bank.jsonl", models="...")
    for cap in ("1,000", "26", "lots"):
        field = user.fill("Spending cap, in US dollars", cap)
        assert "from 0 to 25" in field.evaluate("input => input.validationMessage")
    user.fill("Spending cap, in US dollars", "$3").press("Enter")
    user.sees("A model is written")
    user.page.go_back()
    user.fill("Model names", "m, n")
    user.page.reload()
    expect(user.field("Model names")).to_have_value("m, n")
    user.button("See the estimate").click()

    user.page.route("**/v1/runs", lambda route: (route.fetch(), route.abort()), times=1)
    user.button("Start the run").click()
    user.sees("did not answer")
    user.page.reload()
    user.button("Start the run").click()
    user.sees("Finished")
    [run] = daemon.get("/v1/runs")["runs"]
    assert (run["max_cost"], [each["model"] for each in run["models"]]) == (3, ["gpu/m", "gpu/n"])
    user.page.go_back()
    user.sees("Upload your questions")


def test_the_curve_fills_in_across_a_dropped_connection(browser, daemon, server):  # noqa: F811
    hold(server, after=0)
    run = daemon.submit(12)
    with Relay(daemon.port) as relay, Visitor(browser, relay.url) as user:
        user.expected_errors = ["net::ERR_"]
        user.sign_in(f"#/runs/{run}")
        expect(user.figure("Accuracy")).to_have_text("–")
        server.allowed = 4
        expect(user.figure("Scored replies")).to_have_text("4")
        seen = daemon.status(run)["revision"]
        relay.cut()
        user.sees("The connection was lost")
        server.allowed = 12
        daemon.settled(run)
        relay.up = True
        user.sees("Finished")
        expect(user.page.get_by_text("The connection was lost")).to_be_hidden()
        streams = [request for request in user.requests if request.url.endswith("/events")]
        assert streams[-1].headers["last-event-id"] == str(seen)

        # Where each dot lies along the dashed diagonal's two axes.
        dots = user.page.locator(".curve").evaluate("""curve => {
          const {x, y, width} = curve.querySelector(".ideal").getBBox();
          return [...curve.querySelectorAll("circle")].flatMap(({cx, cy}) =>
            [(cx.baseVal.value - x) / width, 1 - (cy.baseVal.value - y) / width]);
        }""")
        middle = [value for n in range(2, 10) for value in (n / 10, float(n % 3 > 0))]
        assert dots == pytest.approx([0.05, 0.5, *middle, 1, 1], abs=1e-4)


def test_pause_resume_cancel_and_delete(user, daemon, server):
    user.expected_errors = ["404"]
    hold(server, after=2)
    run = daemon.submit(12)
    user.sign_in(f"#/runs/{run}")
    server.wait_for_calls(4)
    user.button("Pause").dblclick(delay=100)
    user.sees("Pausing")
    server.allowed = 4
    user.sees("Paused")
    assert len(server.calls) == 4
    user.button("Resume").press("Enter")
    server.wait_for_calls(6)

    user.button("Cancel").press("Enter")
    expect(user.button("Keep it")).to_be_focused()
    user.page.keyboard.press("Escape")
    expect(user.button("Cancel")).to_be_focused()
    assert daemon.status(run)["state"] == "running"
    user.button("Cancel").click()
    user.button("Cancel the run").click()
    user.sees("Cancelled")
    user.button("Delete").click()
    user.button("Keep it").click()
    user.button("Delete").click()
    assert daemon.run_folder(run).exists()
    user.button("Delete the run").click()
    user.sees("No runs yet")
    assert not daemon.run_folder(run).exists()
    user.page.goto(f"{daemon.url}/#/runs/{run}")
    user.sees("There is no such run")


def test_a_run_that_met_its_cap_goes_on_under_a_higher_one(user, daemon):
    run = daemon.submit(12, ["paid/small"], max_cost=1, max_tokens=20)
    user.sign_in(f"#/runs/{run}")
    user.sees("Resume with a higher spending cap")
    user.button("Resume").click()
    user.fill("Spending cap, in US dollars", "5").press("Enter")
    user.sees("Finished")
    expect(user.figure("Spent")).to_have_text("$1.44Capped at $5.00")


def test_the_list_keeps_up_and_has_pages(user, daemon):
    user.sign_in()
    user.sees("No runs yet")
    for number in range(21):
        daemon.submit(1, name=f"Study {number}")
    expect(user.page.locator(".runs a")).to_have_text([f"Study {number}" for number in range(20, 0, -1)])
    user.link("Older runs").click()
    expect(user.page.locator(".runs a")).to_have_text(["Study 0"])


def test_replies_come_worst_first_and_keep_their_place(user, daemon):
    daemon.settled(run := daemon.submit(12))
    user.sign_in(f"#/runs/{run}/replies")
    headings = user.page.locator("article h2")
    expect(headings).to_have_text([f"Question c{number}" for number in (9, 6, 3, 0, 10, 11, 8, 7, 5, 4)])
    user.link("Next").scroll_into_view_if_needed()
    place = eventually(lambda: user.page.evaluate("history.state?.scrollY"))
    user.link("Next").click()
    user.sees("11 to 12 of 12 replies")
    user.page.reload()
    expect(headings).to_have_text(["Question c2", "Question c1"])
    user.page.go_back()
    expect(headings).to_have_count(10)
    assert user.page.evaluate("scrollY") == place
    user.field("Show").focus()
    user.field("Show").select_option("Refused")
    user.sees("No replies match")
    expect(user.field("Show")).to_be_focused()


def test_spans_count_code_points_and_a_reading_can_be_corrected(user, daemon, server):
    text = "🩺🫀 𝛼-blocker, café.\nAnswer: C\n🤔🤔 Confidence: 9"
    server.respond = lambda call: text
    daemon.settled(run := daemon.submit(1, samples=2))
    user.sign_in(f"#/runs/{run}/replies")
    first, card = (user.page.locator("article").nth(index) for index in (0, 1))
    expect(card.locator("mark.answer")).to_have_text("C")
    expect(card.locator("mark.confidence")).to_have_text("9")
    assert card.locator("pre").text_content() == text

    def correct(answer, confidence):
        card.get_by_text("Correct this reading").click()
        expect(card).to_contain_text("asked for 0 to 10, where 8 is 80%")
        card.get_by_label("Answer").select_option(answer)
        card.get_by_label("Confidence, in percent").fill(confidence)
        card.get_by_role("button").click()

    correct("C", "")
    expect(card).to_contain_text("No confidence")
    correct("A", "57,3 %")
    expect(card).to_contain_text("Right, 57.3% confident")
    expect(card).to_contain_text("corrected by a person")
    expect(first).to_contain_text("Wrong, 90% confident")
    user.link("Overview").click()
    expect(user.figure("Accuracy")).to_have_text("50.0%")
    assert [(row["answer"], row["confidence"]) for row in scores(user)] == [("C", "0.9"), ("A", "0.573")]


@pytest.mark.parametrize("user", [340], indirect=True)
def test_hostile_text_stays_text_as_far_as_the_report(user, server, tmp_path):
    server.respond = lambda call: f"{HOSTILE}\nAnswer: B\nConfidence: 7"
    bank = {"question": HOSTILE, "context": HOSTILE, "options": [HOSTILE, "no"], "answer": "A", HOSTILE: 1}
    rows = "".join(json.dumps(bank | {"id": f"{number}{HOSTILE}"}) + "\n" for number in range(2))

    def shown_plainly(*places):
        for place in places:
            expect(user.page.locator(place).first).to_contain_text(HOSTILE)
        user.sees(HOSTILE)
        expect(user.page.locator("main :is(img, script)")).to_have_count(0)

    set_up(user, tmp_path / "<img src=x>.jsonl", rows, HOSTILE.replace(";", ""))
    user.fill("Name of the run", HOSTILE)
    user.link("Back").click()
    shown_plainly(".stem", ".options", "table")
    user.link("Choose models").click()
    user.button("See the estimate").click()
    shown_plainly("pre")
    user.button("Start the run").click()
    user.sees("Finished")
    shown_plainly("h1")
    user.link("Runs").click()
    shown_plainly(".runs a")
    user.link(HOSTILE).click()
    user.link("Replies").click()
    shown_plainly("article h2", ".stem", "pre", "article select")
    user.link("Report").click()
    expect(user.page.frame_locator("iframe").locator("table").first).to_contain_text("<img src=x onerror")


def test_the_report_works_in_a_frame_that_cannot_reach_the_token(user, daemon):
    daemon.settled(run := daemon.submit(12, ["gpu/m", "gpu/n"]))
    user.sign_in(f"#/runs/{run}")
    user.link("Open the report").click()
    report = user.page.frame_locator("iframe")
    report.get_by_role("navigation").get_by_role("link", name="Methods").click()
    expect(report.get_by_role("heading", name="Methods", exact=True)).to_be_in_viewport()
    heading = report.locator("table.sortable th").first
    heading.get_by_role("button").click()
    expect(heading).to_have_attribute("aria-sort", "ascending")
    assert heading.evaluate("() => origin") == "null"
    expect(report.locator("a[href^='figures/'], a[href^='tables/']")).to_have_count(0)
    assert "report.html" in zipfile.ZipFile(user.download("Download with figures")).namelist()
    user.link("← Back to the run").click()
    user.sees("Finished")
