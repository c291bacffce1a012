"""A real browser for the tests, and an accessibility check."""

import contextlib
import shutil

import pytest

CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextlib.contextmanager
def launch_chromium():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)  # The default of 5 s is too short on a busy machine.
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS
        )
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def browser():
    """One a module: while Playwright runs, its event loop stops `asyncio.run` in this thread."""
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on the PATH")
    with launch_chromium() as instance:
        yield instance


@pytest.fixture
def new_page(browser):
    """`new_page(**context options)` opens a tab with cookies of its own.

    The test fails if a page throws, or breaks its content security policy.
    """
    page_errors = []

    def record_console_message(message):
        if "Content Security Policy" in message.text:
            page_errors.append(message.text)

    with contextlib.ExitStack() as contexts:

        def open_page(**options):
            context = contexts.enter_context(browser.new_context(**options))
            context.set_default_timeout(60_000)
            context.on("console", record_console_message)
            context.on("weberror", lambda event: page_errors.append(str(event.error)))
            return context.new_page()

        yield open_page
    assert not page_errors


@pytest.fixture
def page(new_page):
    return new_page()


def assert_accessible(page):
    """axe-core finds nothing serious or critical."""
    from axe_playwright_python.sync_playwright import Axe

    violations = [
        f"{violation['id']}: {node['html'][:200]} {node['failureSummary']}"
        for violation in Axe().run(page).response["violations"]
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"]
    ]
    assert not violations, "\n".join([page.url, *violations])
