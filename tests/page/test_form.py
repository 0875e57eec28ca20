"""The served page, on a real server. With GROUNDWIRE_SCREENSHOT=FILE, the first test retakes the README's picture."""

import os
import socket
import threading
import time
from types import SimpleNamespace

import pytest
import uvicorn
from playwright.sync_api import expect

from groundwire.server.access import Access
from groundwire.server.app import create_app


@pytest.fixture
def serve():
    started = []

    def start(*arguments):
        listener = socket.create_server(("127.0.0.1", 0))
        server = uvicorn.Server(uvicorn.Config(create_app(*arguments), log_level="error"))
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        thread.start()
        while thread.is_alive() and not server.started:
            time.sleep(0.01)

        def stop():
            server.should_exit = True
            thread.join()

        started.append(SimpleNamespace(url=url, stop=stop))
        return started[-1]

    yield start
    for served in started:
        served.stop()


def check(page, answer, *sources):
    page.get_by_label("Answer").fill(answer)
    for number, source in enumerate(sources, 1):
        if not page.get_by_label(f"Source {number}", exact=True).count():
            page.get_by_role("button", name="Add a source").click()
        page.get_by_label(f"Source {number}", exact=True).fill(source)
    page.get_by_role("button", name="Check").click()
    expect(page.locator("#progress")).not_to_have_text("Checking…")


def test_the_example_is_checked_by_the_default_checker(serve, visit, checker):
    page = visit(serve(checker).url, width=1100, height=600)
    page.get_by_role("button", name="Try an example").click()
    expect(page.locator(".outcome .badge")).to_have_text("hallucinated")
    page.locator(".sentence", has_text="60 days").click()
    assert "30 days" in page.locator(".sources mark.current").inner_text()
    assert "The money goes back" in page.locator("li.supported").inner_text()
    if picture := os.environ.get("GROUNDWIRE_SCREENSHOT"):
        page.screenshot(path=picture, full_page=True)


def test_pasted_text_stays_text_and_its_evidence_is_marked(serve, visit, scripted):
    page = visit(serve(scripted).url, width=320)
    answer = "Boats 😀 are fake <img src=x onerror=alert(1)>."
    check(page, answer, "😀 </textarea><b>So.</b>", "", '{"😀": 1, "boats": 12345678901234567890123}', " ")
    assert page.locator(".words").text_content() == answer
    assert page.locator("mark").all_text_contents() == ["fake", '"boats": 12345678901234567890123']
    assert page.locator(".source header").all_inner_texts() == ["[1]", "[2]", "[3]"]
    assert page.locator(".source:has(mark) header").inner_text() == "[3]"
    assert (page.locator("main :is(img, b)").count(), page.evaluate("document.documentElement.scrollWidth")) == (0, 320)
    page.get_by_role("button", name="Remove source 1").click()
    assert page.get_by_label("Source 2", exact=True).input_value().startswith("{")


def test_it_works_by_keyboard_alone(serve, visit, scripted):
    page = visit(serve(scripted).url)
    for text in ("What sails?", "Boats sail.", "Boats go."):
        page.keyboard.press("Tab")
        page.keyboard.type(text)
    with page.expect_request("**/v1/check") as sent:
        page.keyboard.press("Control+Enter")
    assert sent.value.post_data_json == {"question": "What sails?", "answer": "Boats sail.", "context": ["Boats go."]}
    expect(page.get_by_role("status")).to_have_text("Checked: grounded.")
    page.keyboard.type(" More.")
    assert page.get_by_role("status").inner_text() == "Edited since the check."
    page.get_by_label("Source 1", exact=True).fill("Boats go.")
    assert page.get_by_role("status").inner_text() == "Checked: grounded."


def test_an_answer_with_no_sources_does_not_pass(serve, visit, scripted):
    page = visit(serve(scripted).url)
    check(page, "Boats sail.")
    assert page.locator(".outcome .badge").inner_text() == "hallucinated"
    assert "The context is empty" in page.locator("#result .notice").inner_text()


def test_it_asks_for_the_key_only_when_the_server_wants_one(serve, visit, scripted):
    page = visit(serve(scripted, Access(api_key="s3cret")).url)
    assert page.get_by_label("API key").is_hidden()
    check(page, "Boats sail.", "Boats go.")
    assert "needs an API key" in page.get_by_role("alert").inner_text()
    expect(page.get_by_label("API key")).to_be_focused()
    page.get_by_label("API key").fill("wrong 鍵")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("The server refused that API key.")
    page.get_by_label("API key").fill("s3cret")
    page.keyboard.press("Enter")
    expect(page.locator(".outcome .badge")).to_have_text("grounded")
    assert page.locator("#problem").is_hidden()
    assert page.evaluate("[localStorage.length, sessionStorage.length, document.cookie]") == [0, 0, ""]


def test_a_failed_check_says_why_and_hides_the_earlier_verdict(serve, visit, scripted):
    served = serve(scripted)
    page = visit(served.url)
    check(page, "Boats sail.", "Boats go.")
    assert page.locator("#result").is_visible()
    check(page, "Boats sail. " * 17_000)
    assert "200,000" in page.get_by_role("alert").inner_text()
    assert page.locator("#result").is_hidden()
    served.stop()
    check(page, "Boats sail.")
    assert "could not be reached" in page.get_by_role("alert").inner_text()


def test_the_example_does_not_replace_ones_own_text_unasked(serve, visit, scripted):
    page = visit(serve(scripted).url)
    page.get_by_label("Answer").fill("Mine.")
    page.once("dialog", lambda dialog: dialog.dismiss())
    page.get_by_role("button", name="Try an example").click()
    assert page.get_by_label("Answer").input_value() == "Mine."


def test_the_page_is_sent_with_a_strict_policy(serve, visit, scripted):
    policy = visit(serve(scripted).url).reload().headers["content-security-policy"]
    directives = dict(directive.split(" ", 1) for directive in policy.split("; "))
    assert (directives["default-src"], directives["frame-ancestors"]) == ("'none'", "'none'")
    assert directives["script-src"].startswith("'sha256-") and "unsafe" not in policy
