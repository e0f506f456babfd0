import csv
import re
import shutil
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect, sync_playwright

import wearaudit

HOSTILE = "=</script><img src=x onerror=alert(1)>'\"\\{{7*7}}"
DRAWN = "body[aria-busy=false]"
# The right edge of the text of each element that passes the edge of the window, or of its own chart.
CUT_OFF = """() => [...document.querySelectorAll("main :is(p, td, li, dd, h4, text)")].filter((node) => {
    const box = node.getBoundingClientRect();
    const frame = node.ownerSVGElement?.getBoundingClientRect() ?? { left: 0, right: innerWidth };
    return box.width && (box.left < frame.left - 1 || box.right > frame.right + 1);
}).map((node) => node.textContent)"""


@pytest.fixture(scope="module")
def visit(tmp_path_factory):
    """Open a result's report with the network off. Any error, dialog or request fails the tests."""
    faults = []

    def open_report(result, width=1280, script=""):
        url = result.save(tmp_path_factory.mktemp("report")).as_uri()
        page = browser.new_page(offline=True, viewport={"width": width, "height": 900})
        page.set_default_timeout(180_000)
        for event in ("pageerror", "console", "dialog"):
            page.on(event, faults.append)
        page.on("request", lambda request: request.url == url or faults.append(request.url))
        page.add_init_script(script)
        page.goto(url)
        return page

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield open_report
    assert faults == []


@pytest.fixture(scope="module")
def hostile(visit, full_result):
    page = visit(full_result(HOSTILE))
    page.wait_for_selector(DRAWN)
    return page


@pytest.fixture(scope="module")
def nhanes(shared):
    bias = {"models": ["boosted"], "folds": 2, "mitigation": False, "attributes": ["sex", "mobility_problem"]}
    return wearaudit.audit(shared / "nhanes", only="bias", config={"bias": bias}, cache=False)


@pytest.fixture(scope="module")
def real(visit, nhanes):
    page = visit(nhanes)
    page.wait_for_selector(DRAWN)
    return page


def saved(page, button):
    with page.expect_download() as download:
        button.click()
    return download.value.path()


def listed(page):
    return int(page.locator("#table [role=status]").inner_text().split()[0].replace(",", ""))


def test_every_kind_of_chart_is_drawn_offline_with_users_text_as_text(hostile):
    assert hostile.locator(".chart svg").count() == hostile.locator(".chart").count() > 10
    assert hostile.locator("img").count() == 0
    assert hostile.title() == f"Audit of {HOSTILE}"
    chart = hostile.locator("[id='bias.predictions'] .chart").first
    for words in (HOSTILE[:20], "0.40 (0.30 to 0.50)", "n = 80", "no value"):
        expect(chart).to_contain_text(words)
    chart.locator(".mark-symbol.role-mark path").first.hover()
    expect(hostile.locator("#vg-tooltip-element")).to_contain_text(HOSTILE)


def test_an_attack_is_drawn_beside_chance_and_a_hit_on_the_checklist_stands_out(hostile):
    expect(hostile.locator("[id='privacy.risk'] .chart").first).to_contain_text("chance")
    checklist = hostile.locator("[id='privacy.identifiers'] li")
    assert [item.locator(".status").count() for item in checklist.all()] == [1, 0]


def test_a_saved_figure_or_table_bears_its_title_and_warnings(hostile):
    figure = hostile.locator("[id='bias.predictions'] figure").first
    words = " ".join(ElementTree.parse(saved(hostile, figure.get_by_text("SVG"))).getroot().itertext())
    for part in (figure.locator("h4").inner_text(), "withheld or undefined, and not zero", "simulated"):
        assert part in words
    assert saved(hostile, figure.get_by_text("PNG")).read_bytes().startswith(b"\x89PNG")
    with saved(hostile, figure.get_by_text("CSV")).open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["value"] for row in rows] == ["0.4", "1", "0.8", ""]
    assert rows[0]["note"] == f"'{HOSTILE}"
    assert re.search("not zero.*simulated", rows[0]["warning"])


def test_every_link_has_one_target_and_each_finding_leads_to_its_own_marked_value(real):
    anchors = real.evaluate("[...document.querySelectorAll('a')].map(a => a.hash.slice(1))")
    ids = real.evaluate("[...document.querySelectorAll('[id]')].map(node => node.id)")
    assert all(ids.count(anchor) == 1 for anchor in anchors)
    for link in real.locator("#summary .findings a").all():
        link.click()
        expect(real.locator(".finding:target h4")).to_contain_text(link.inner_text())
        expect(real.locator(".finding:target .chart")).to_be_in_viewport()
    assert real.locator(".finding").count() > 3
    for card in real.locator(".finding").all():
        quoted = re.search(r" (\S+) \(95% interval (.+?)\)", card.locator("p").first.inner_text())
        assert (
            f"{quoted[1]} ({quoted[2]})" in card.locator(".chart text[font-weight=bold]").all_text_contents()
        )
        assert card.locator(".chart .mark-rect path[stroke]").count() == 1
        assert "Next:" in card.inner_text()


def test_counts_agree_across_the_page_and_with_the_results(real, nhanes):
    n_findings = real.locator(".finding").count()
    assert f"{n_findings} findings" in real.locator(".scope").inner_text()
    assert nhanes.gate("finding") == [f"{n_findings} findings"]
    answers = real.locator(".answers").inner_text()
    assert sum(map(int, re.findall(r"(\d+) findings?\.", answers))) == n_findings
    n_confirmed = nhanes.estimates["finding"].sum()
    assert sum(map(int, re.findall(r"(\d+) confirmed outside", answers))) == n_confirmed
    in_findings = 0
    for link in real.locator(".finding [data-show]").all():
        link.click()
        assert listed(real) == int(link.inner_text().split()[0])
        in_findings += listed(real)
    assert in_findings == n_confirmed


def test_an_attribute_has_one_view_with_all_its_estimates_and_their_verdicts_in_sight(real, nhanes):
    real.locator("#grid").get_by_role("link", name="Sex").click()
    assert listed(real) == nhanes.estimates.filter(attribute="sex").height
    first = real.locator(".listing tbody").first
    expect(first.locator(".status")).to_be_in_viewport(ratio=1)
    assert first.bounding_box()["height"] < 100
    assert real.evaluate(CUT_OFF) == []


def test_the_table_is_searched_sorted_and_saved(real, nhanes):
    real.get_by_text("Show all").click()
    assert listed(real) == nhanes.estimates.height
    real.get_by_label("Search").fill("Gini historical")
    wanted = nhanes.estimates.filter(nhanes.estimates["metric"].str.starts_with("gini"))
    assert listed(real) == wanted.height
    for _ in range(2):
        real.get_by_role("button", name="Estimate (95% interval)").click()
    with saved(real, real.get_by_role("button", name="Save as CSV")).open(encoding="utf-8-sig") as file:
        values = [float(row["value"]) for row in csv.DictReader(file) if row["value"]]
    assert values == pytest.approx(wanted["value"].drop_nulls().sort(descending=True).to_list(), rel=1e-5)


def test_printing_at_once_draws_every_chart_and_keeps_the_text_legible(visit, full_result):
    # With no timers, nothing is drawn before the reader prints.
    script = """setTimeout = () => {}; addEventListener("afterprint", () => {
        window.blank = document.querySelectorAll(".chart:not(:has(svg))").length;
    })"""
    page = visit(full_result(), script=script)
    assert page.locator(".chart svg").count() == 0
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) > 3
    assert page.evaluate("blank") == 0
    page.set_viewport_size({"width": 718, "height": 1000})
    page.emulate_media(media="print")
    pixels = page.evaluate("""[...document.querySelectorAll(".chart text, main :is(p, li, dd, td, small)")]
        .map((node) => parseFloat(getComputedStyle(node).fontSize)
            * (node.ownerSVGElement?.getScreenCTM().a ?? 1))""")
    assert min(pixels) * 0.75 >= 7.5
    assert all(card.is_visible() for card in page.locator(".finding").all())


@pytest.mark.parametrize("is_real", [True, False])
def test_a_phone_shows_values_keys_and_the_way_back(request, visit, full_result, is_real):
    # The other tests share their pages, in any order, and need them wide.
    page = visit(request.getfixturevalue("nhanes") if is_real else full_result(HOSTILE), width=390)
    page.wait_for_selector(DRAWN)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.evaluate(CUT_OFF) == []
    for card in page.locator(".finding").all():
        assert card.locator(".chart text[font-weight=bold]").filter(has_text=re.compile(r"^-?\d")).count()
    page.locator("#methods").scroll_into_view_if_needed()
    expect(page.get_by_role("link", name="Summary")).to_be_in_viewport()
