"""A browser, with a record of what a page logs and requests.

It is Chromium, or with JUDGELAB_BROWSER=firefox the Firefox on the path.
"""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

_LIGHTEST_FIRST = ("chromium-headless-shell", "chromium", "chromium-browser")
CHROMIUM = next(filter(None, map(shutil.which, _LIGHTEST_FIRST)), None)
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
FEATURES_OFF = [
    # An address bar that nobody sees is drawn for each page, at twice the cost of the page.
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup", "InitialWebUI"),
    *("WebUIReloadButton", "PreloadTopChromeWebUI", "SpareRendererForSitePerProcess"),
    # This list replaces Playwright's, so it keeps those that would call out or hold a page back.
    *("OptimizationHints", "NetworkTimeServiceQuerying", "PreconnectToSearch", "AimEnabled"),
    *("MediaRouter", "LensOverlay", "HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable"),
    *("PaintHolding", "DestroyProfileOnBrowserClose", "AvoidUnnecessaryBeforeUnloadCheckSync"),
]
ONLY_LOOPBACK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
FIREFOX = shutil.which("firefox") or shutil.which("firefox-esr")
QUIET_FIREFOX = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "toolkit.telemetry.enabled": False,
    "app.normandy.enabled": False,
    "app.update.enabled": False,
}
PATIENCE_MS = 120_000
"""Only a test that fails waits this long, and a busy machine must not make one fail."""

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def browser():
    is_firefox = os.environ.get("JUDGELAB_BROWSER") == "firefox"
    if not (FIREFOX if is_firefox else CHROMIUM):
        pytest.skip(f"there is no {'firefox' if is_firefox else 'chromium'} on PATH")
    with sync_playwright() as playwright:
        if is_firefox:  # this channel drives an ordinary build, over WebDriver BiDi
            yield playwright.firefox.launch(
                channel="moz-firefox", executable_path=FIREFOX, firefox_user_prefs=QUIET_FIREFOX
            )
            return
        flags = [*QUIET, "--disable-gpu", "--disable-quic", "--no-first-run", ONLY_LOOPBACK]
        flags.append(f"--disable-features={','.join(FEATURES_OFF)}")
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.errors, page.requested = [], []
        page.on("console", lambda message: page.errors.append(message.text))
        page.on("pageerror", lambda error: page.errors.append(str(error)))
        page.on("request", lambda request: page.requested.append(request.url))
        yield page
