"""The page in headless Chromium. Screenshots are left in each test's temporary folder."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from processes import serving

import arcvec

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser, url, tmp_path):
    page, faults, fetched = browser.new_page(), [], []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog.message))
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(url)
    expect(page.locator("#model option")).to_have_count(2)
    yield page
    page.screenshot(path=tmp_path / "page.png")
    page.close()
    assert not faults and all(address.startswith(("http://127.0.0.1:", "data:", "blob:")) for address in fetched)


def parse(page, text):
    page.fill("#text", text)
    page.press("#text", "Control+Enter")
    expect(page.locator("#status")).to_contain_text("sentence")


def test_diagram_table_and_download(page):
    text = "I saw her duck near the man with a telescope on the hill in March."
    parse(page, text)
    parsed = arcvec.load("en")(text, confidence=True)
    assert page.locator("tbody td:nth-child(8)").all_inner_texts() == [w.deprel for w in parsed.sentences[0].words]
    assert page.locator('svg path[stroke-dasharray="4 3"]').count() == 1
    with page.expect_download() as download:
        page.click("#download")
    assert download.value.path().read_text() == parsed.to_conllu()


def test_the_keyboard_reaches_a_word_s_neighbours(page):
    parse(page, "People drink wine.")
    page.focus("#download")
    for key in ("Tab", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("dialog h3")).to_have_text(["Neighbours", "Typical subjects", "Typical objects"])
    objects = [word for word, _ in arcvec.load_vectors("en-dm").fillers("drink", "obj", 8)]
    assert page.locator("dialog section").last.locator("li").all_inner_texts() == objects
    page.keyboard.press("Escape")
    expect(page.locator('[data-word="2"]')).to_be_focused()
    page.click('[data-word="3"]')
    expect(page.locator("dialog h3").last).to_have_text("Typically the object of")


def test_markup_stays_text(page):
    text = '<script>alert(1)</script> <img src=x onerror=alert(2)> "a" & b ]]> </svg>'
    page.check("#lines")
    parse(page, text)
    assert page.locator("#sentences h2").inner_text() == text
    assert page.locator("#sentences script, #sentences img").count() == 0
    assert "".join(page.locator("[data-word] text:first-child").all_text_contents()) == text.replace(" ", "")


def test_on_a_phone_long_and_right_to_left_sentences_scroll_by_themselves(page):
    page.set_viewport_size({"width": 360, "height": 740})
    parse(
        page, "הילד הקטן אכל תפוח אדום בגינה הגדולה של סבתא.\n\nThe otter watched " + "the old boat and " * 40 + "me."
    )
    first, second = (page.locator(f'[data-word="{n}"]').first.bounding_box()["x"] for n in (1, 2))
    assert 0 < second < first < 360
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.locator(".diagram").last.evaluate("box => box.scrollWidth") > 3000


def test_the_api_page_lists_the_routes(page, url):
    page.goto(f"{url}/docs")
    expect(page.locator("h2").nth(1)).to_have_text("GET, POST /process")
    expect(page.locator("h2").last).to_have_text("GET /health")


def test_the_page_asks_for_the_token(page):
    with serving("-m", "en-fast", "--token", "sesame") as (_, guarded):
        page.goto(guarded)
        page.click("#parse")
        expect(page.locator("#token")).to_be_focused()
        page.keyboard.type("sesame\n")
        expect(page.locator("svg")).to_have_count(1)
