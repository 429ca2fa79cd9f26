"""Tests the HTML report in Chromium: report.py NNPARITY [FOLDER FOR SCREENSHOTS]"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

HERE = Path(__file__).parent
NNPARITY = Path(sys.argv[1]).resolve()
SHOTS = Path(sys.argv[2]) if len(sys.argv) > 2 else None
SIDES = ["subject", "reference"]
OPACITY = """canvas => canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data
    .reduce((sum, byte, i) => i % 4 == 3 ? sum + byte : sum, 0)"""
MARKUP = "</script><!--<img src=x onerror=alert(1)>&amp; {data} 'é\""


def nnparity(folder, *words):
    run = subprocess.run(
        ["nnparity", *words], executable=NNPARITY, cwd=folder, capture_output=True, text=True
    )
    assert run.returncode == 1, run.stdout + run.stderr


def show(page, scratch, cases=None):
    if cases:
        (scratch / "specs").mkdir()
        (scratch / "specs/a.yaml").write_text(json.dumps(cases))
    reports = ["--report-html", scratch / "report.html", "--report-json", scratch / "report.json"]
    nnparity(scratch if cases else HERE, "run", *reports)
    page.goto((scratch / "report.html").as_uri())


def shoot(page, name):
    if SHOTS:
        page.screenshot(path=SHOTS / f"{name}.png")


def wrong_elu(name, **keys):
    return {"module_name": "ELU", "desc": name, "constructor_args": [2.0], "cpp_constructor_args": [], **keys}


def layers_are_in_the_order_of_execution(page, scratch):
    show(page, scratch)
    expect(page.locator("#outcome")).to_have_text("2 of 20 cases failed")
    expect(page.locator("dd").first).to_have_text("blocks.0.act")
    labels = page.locator(".layers g text").all_text_contents()
    assert labels[:5] == ["embed", "blocks.0.norm", "blocks.0.up", "blocks.0.act", "blocks.0.down"], labels
    bars, limit = page.locator(".bar").all(), float(page.locator(".limit").get_attribute("y1"))
    assert [float(bar.get_attribute("y")) < limit for bar in bars[:5]] == [False] * 3 + [True] * 2
    assert ["inherited" in bar.get_attribute("class") for bar in bars[3:5]] == [False, True]
    shoot(page, "light")
    bars[3].hover()
    expect(page.locator(".layers .readout")).to_contain_text("blocks.0.act: ")


def a_heat_map_shows_where_the_error_is(page, scratch):
    show(page, scratch, [wrong_elu("one", inputs=[{"values": [[1, 2, 3], [4, 5, -1]]}])])
    difference = page.get_by_label("output: difference")
    opacities = difference.evaluate("""canvas => [14, 42].map(y => [14, 42, 70].map(x =>
        canvas.getContext('2d').getImageData(x, y, 1, 1).data[3] > 200))""")
    assert opacities == [[False, False, False], [False, False, True]], opacities
    readout = page.locator(".heat .readout").first
    expect(readout).to_have_text("[1, 2]: subject -1.2642411, reference -0.63212056, difference -0.632")
    difference.hover(position={"x": 42, "y": 14})
    expect(readout).to_have_text("[0, 1]: subject 2, reference 2, difference 0")


def any_tensor_has_a_heat_map(page, scratch):
    shapes = [[], [5000], [3000, 2], [700, 1, 1], [2, 4, 20, 20]]
    cases = [
        wrong_elu(str(i), inputs=[{"shape": shape, "mean": -1, "std": 0.3}]) for i, shape in enumerate(shapes)
    ]
    show(page, scratch, [*cases, wrong_elu("nan", inputs=[{"values": [-1, "nan", "inf", 1]}])])
    for i in range(6):
        page.locator("#rows .row").nth(i).click()
        box = page.get_by_label("output: difference").bounding_box()
        assert 10 < box["height"] <= 181 and box["x"] + box["width"] <= page.viewport_size["width"], box
        # The subject is twice the reference, which must show even where cells share a pixel.
        subject, reference = (page.get_by_label(f"output: {side}").evaluate(OPACITY) for side in SIDES)
        assert subject > reference * 1.1 or i == 5, (i, subject, reference)
        shoot(page, f"tensor{i}")
    expect(page.locator(".heat h3").first).to_contain_text("NaN or infinite")


def follows_the_colour_scheme_and_fits_a_phone(page, scratch):
    show(page, scratch)
    page.get_by_title("model::Conv2d_border").click()
    for scheme, background in [("light", "rgb(255, 255, 255)"), ("dark", "rgb(20, 23, 28)")]:
        page.emulate_media(color_scheme=scheme)
        expect(page.locator("body")).to_have_css("background-color", background)
    shoot(page, "dark")
    page.set_viewport_size({"width": 390, "height": 800})
    page.reload()
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    shoot(page, "phone")


def users_text_stays_text(page, scratch):
    skipped = {"module_name": "ReLU", "desc": MARKUP, "skip": MARKUP}
    show(page, scratch, [wrong_elu(MARKUP, input_size=[20]), skipped])
    expect(page.locator("h2")).to_have_text(f"mismatch a::ELU_{MARKUP}")
    page.locator("#rows .row").nth(1).click()
    page.reload()
    expect(page.locator("#detail pre")).to_have_text(MARKUP)
    expect(page.locator("img")).to_have_count(0)


def ten_thousand_cases_can_be_searched(page, scratch):
    slopes = {"negative_slope": list(range(9999))}
    many = {"module_name": "LeakyReLU", "input_size": [2], "no_grad": True, "matrix": slopes}
    show(page, scratch, [many, wrong_elu("last", input_size=[20])])
    rows, count = page.locator("#rows .row"), page.locator("#count")
    expect(count).to_have_text("10,000 of 10,000 shown")
    expect(rows.first).to_contain_text("a::ELU_last")
    assert rows.count() < 100
    page.locator("#table").evaluate("table => table.scrollTop = table.scrollHeight")
    expect(page.get_by_title("a::LeakyReLU_negative_slope_9998")).to_be_in_viewport()
    page.get_by_label("Filter").fill("leaky SLOPE_777")
    expect(count).to_have_text("11 of 10,000 shown")
    page.keyboard.press("ArrowDown")
    expect(page.locator("h2")).to_have_text("pass a::LeakyReLU_negative_slope_7770")
    page.get_by_role("button", name="mismatch 1").click()
    expect(count).to_have_text("0 of 10,000 shown")
    page.get_by_label("Filter").fill("")
    expect(rows).to_have_count(1)


def a_model_has_its_error_along_the_sequence(page, scratch):
    port = HERE.parent / "fixtures/models/decoder.py"
    (scratch / "port.py").write_text(port.read_text().replace('os.environ.get("MISTAKES", "")', '"window"'))
    words = "run --models --subject python:port.py --filter ::mistral_ --report-html report.html"
    nnparity(scratch, *words.split())
    page.goto((scratch / "report.html").as_uri())
    expect(page.locator("body")).to_contain_text("`sliding_window` is one too wide")
    bars, limit = page.locator(".bar").all(), float(page.locator(".limit").get_attribute("y1"))
    assert [float(bar.get_attribute("y")) < limit for bar in bars[:12]] == [False] * 9 + [True] * 3
    shoot(page, "model")


def a_missing_shard_is_announced(page, scratch):
    show(page, scratch, [wrong_elu("one", input_size=[20])])
    expect(page.locator("#missing")).to_be_hidden()
    (scratch / "tests.txt").write_text("b::absent\n")
    nnparity(scratch, "report", "report.json", "--expect", "tests.txt", "--report-html", "report.html")
    page.reload()
    expect(page.locator("#missing")).to_contain_text("b::absent")


def run(browser, test):
    page, troubles = browser.new_page(viewport={"width": 1120, "height": 680}), []
    page.on("pageerror", troubles.append)
    page.on("console", lambda message: message.type != "error" or troubles.append(message.text))
    page.on("request", lambda request: request.url.endswith("/report.html") or troubles.append(request.url))
    with tempfile.TemporaryDirectory() as scratch:
        try:
            test(page, Path(scratch))
        finally:
            assert not troubles, troubles
    page.close()
    print("ok", test.__name__)


with sync_playwright() as playwright:
    chromium = playwright.chromium.launch(
        executable_path=shutil.which("chromium"),
        chromium_sandbox=os.geteuid() != 0,
        args=["--disable-gpu", "--disable-quic"],
    )
    for test in [
        layers_are_in_the_order_of_execution,
        a_heat_map_shows_where_the_error_is,
        any_tensor_has_a_heat_map,
        a_model_has_its_error_along_the_sequence,
        follows_the_colour_scheme_and_fits_a_phone,
        users_text_stays_text,
        a_missing_shard_is_announced,
        ten_thousand_cases_can_be_searched,
    ]:
        run(chromium, test)
