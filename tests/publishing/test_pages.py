"""The site in a real browser, served under a sub-path."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urldefrag

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from samplebook.publishing import site
from samplebook.publishing.ledger import Bundle, Card, Section
from samplebook.publishing.project import Project

PAGES = ["index.html", "reports/faithful.html", "reports/home%20work.html", "reports/tables.html"]
PHONE, DESKTOP = {"width": 360, "height": 740}, {"width": 1400, "height": 900}


@pytest.fixture(scope="module")
def address(project):
    handler = partial(SimpleHTTPRequestHandler, directory=project)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/_site/"
        server.shutdown()


@pytest.fixture
def visit(browser):
    """Opens a page. Afterwards, it must have logged no error and asked nothing of another site."""
    faults, contexts = [], []

    def visit(base, name, viewport=DESKTOP, **options):
        contexts.append(browser.new_context(viewport=viewport, **options))
        page = contexts[-1].new_page()

        def guard(route):
            if route.request.url.startswith(base):
                route.continue_()
            else:
                faults.append(route.request.url)
                route.abort()

        page.route("**/*", guard)
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.goto(base + name)
        page.evaluate("document.fonts.ready")
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []


@pytest.mark.parametrize("name", PAGES)
@pytest.mark.parametrize(("viewport", "scheme"), [(DESKTOP, "light"), (PHONE, "dark")])
def test_a_page_fits_its_window_and_is_accessible(visit, address, name, viewport, scheme):
    page = visit(address, name, viewport, color_scheme=scheme)
    page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]
    violations = Axe().run(page).response["violations"]
    serious = [v for v in violations if v["impact"] in ("serious", "critical")]
    assert [(v["id"], v["nodes"][0]["html"]) for v in serious] == []


@pytest.mark.parametrize("name", PAGES)
def test_no_link_is_broken(visit, address, name):
    page = visit(address, name)
    links = page.evaluate(
        "[...document.querySelectorAll('[href], [src]')].map(e => e.href ?? e.src)"
    )
    assert links
    for url, anchor in map(urldefrag, set(links)):
        if url == page.url and anchor:
            assert page.evaluate("id => !!document.getElementById(decodeURI(id))", anchor), anchor
        elif url.startswith(address):
            assert page.request.get(url).ok, url
        else:
            assert url.startswith("https://"), url


def test_the_front_page_shows_findings_and_compares_samples(visit, address):
    page = visit(address, "index.html")
    expect(page.locator(".cards li")).to_have_count(4)
    card = page.locator(".cards li", has=page.locator("a[href='reports/people.html']"))
    expect(card.locator("p")).to_contain_text("mean")
    assert card.locator("img").get_attribute("alt")
    expect(page.locator(".cards")).to_contain_text("Two awkward tables.")
    expect(page.locator(".samples tbody tr", has_text="people.csv")).to_contain_text("40")
    expect(page.locator(".samples tbody tr", has_text="70.9")).to_have_count(1)


def test_a_report_has_contents_numbered_figures_and_csv(visit, address):
    page = visit(address, "reports/faithful.html")
    expect(page.locator("#TOC a").first).to_be_visible()
    expect(page.locator(".quarto-float-fig figcaption").first).to_contain_text("Figure 1.")
    assert page.evaluate("[...document.images].every((i) => i.naturalWidth && i.alt.length > 20)")
    assert page.locator("a.csv").count() == page.locator("table").count() > 3
    assert "?@" not in page.inner_text("main")


def test_dark_mode_turns_the_figures_too(visit, address):
    page = visit(address, "reports/faithful.html", color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(22, 25, 29)")
    assert "invert" in page.evaluate("getComputedStyle(document.images[0]).filter")


def test_a_long_table_folds_away(visit, address):
    page = visit(address, "reports/tables.html")
    expect(page.get_by_text("row119")).to_be_hidden()
    page.get_by_text("All 120 rows").press("Enter")
    expect(page.get_by_text("row119")).to_be_visible()


@pytest.mark.parametrize("served", [True, False])
def test_search_by_keyboard(visit, address, project, served):
    base = address if served else f"{(project / '_site').as_uri()}/"
    page = visit(base, "reports/faithful.html")
    page.keyboard.type("/ZEUGMA")
    expect(page.get_by_role("status")).to_have_text("1 result")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    page.wait_for_url(f"{base}reports/tables.html#wide")


def test_a_front_page_of_200_reports(visit, tmp_path):
    changes = {}
    for n in range(1, 201):
        title = f"<b>Week</b> {n}"
        card = Card(title, finding="It rose.", sections=[Section("", title, f"marker{n}x")])
        changes[f"r{n}.qmd"] = Bundle({f"r{n}.html": b""}, card)
    site.publish(Project(tmp_path, ""), tmp_path, changes)
    page = visit(f"{tmp_path.as_uri()}/", "index.html", PHONE)
    expect(page.locator(".cards h2")).to_have_text([f"<b>Week</b> {n}" for n in range(1, 201)])
    page.get_by_role("searchbox").fill("marker173x")
    expect(page.locator(".results b")).to_have_text(["<b>Week</b> 173"])
