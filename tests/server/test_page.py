"""The web page in headless Chromium, whose microphone plays a clip."""

import re
import shutil
from pathlib import Path

import pysubs2
import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
CLIP = Path(__file__).parents[2] / "audio_samples" / "weather.wav"
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    microphone = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={CLIP}%noloop",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=microphone)


@pytest.fixture
def page(browser, server):
    """The page in Chinese. It must raise no error, and ask nothing of another site."""
    page = browser.new_page(locale="zh-CN")
    faults, addresses = [], []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: addresses.append(request.url))
    page.goto(server.http)
    yield page
    page.close()
    assert faults == []
    assert all(re.match(r"(blob:)?http://127\.0\.0\.1:", address) for address in addresses)


def test_partials_settle_into_finals(page, server):
    page.get_by_role("button", name="开始说话").click()
    expect(page.locator("#partial")).to_contain_text("天气")
    expect(page.locator("#finals")).to_contain_text("公园散步")
    expect(page.locator("#partial")).to_be_empty()
    page.get_by_role("button", name="停止").click()
    expect(page.get_by_role("button", name="开始说话")).to_be_enabled()
    expect(page.locator("#live .status")).to_be_empty()
    server.wait_until(streams=0)


def test_a_file_plays_with_its_words_and_gives_subtitles(page):
    page.set_input_files("#file", {"name": "<b>空.wav", "mimeType": "audio/wav", "buffer": b""})
    expect(page.locator("#recording .status")).to_have_text("<b>空.wav: empty file")
    page.set_input_files("#file", CLIP)
    words = page.locator("#file-words")
    expect(words).to_contain_text("散步")
    # Slowed, so that a busy machine cannot play past the word between two looks at it.
    page.locator("audio").evaluate("player => player.playbackRate = 0.25")
    words.get_by_text("公园").click()
    expect(words.locator(".playing")).to_have_text("散步")
    with page.expect_download() as download:
        page.click("#save-srt")
    assert download.value.suggested_filename == "weather.srt"
    cues = pysubs2.SSAFile.from_string(download.value.path().read_text("utf-8"))
    assert "".join(cue.text for cue in cues) == words.text_content()


def test_doubtful_words_are_marked(page):
    words = [{"text": "背景", "confidence": 0.2}, {"text": "天气", "confidence": 0.99}]
    reply = {"segments": [{"text": "背景天气", "words": words}], "srt": "", "vtt": ""}
    page.route("**/transcribe", lambda route: route.fulfill(json=reply))
    page.set_input_files("#file", CLIP)
    expect(page.locator("#file-words .doubtful")).to_have_text(["背景"])


def test_pasted_text_in_both_languages_with_a_token(page, start_server):
    page.goto(start_server(token="secret").http)
    page.fill("#token", "secret")
    page.fill("#text", "李明在北京工作<img src=x>")
    expect(page.locator(".entity")).to_have_text(["李明人名", "北京地名"])
    expect(page.locator(".token", has_text="北京")).to_have_text("北京ns")
    assert page.locator("img").count() == 0
    page.get_by_role("button", name="English").click()
    expect(page.locator(".entity")).to_have_text(["李明person", "北京place"])
    expect(page.get_by_role("heading", name="Speak")).to_be_visible()
