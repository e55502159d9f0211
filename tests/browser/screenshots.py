"""Make the pictures in docs/images from the sample workspace: `uv run python -m tests.browser.screenshots`."""

import io
import re
import tempfile

from PIL import Image

from tests.browser.chromium import running_chromium
from tests.helpers import ROOT
from tests.lore_project.processes import free_port, started

IMAGES = ROOT / "docs" / "images"


def save(page, name, height=800):
    """With a palette, a picture is a third of the size."""
    page.set_viewport_size({"width": 1280, "height": height})
    page.evaluate("document.fonts.ready")
    IMAGES.mkdir(exist_ok=True)
    Image.open(io.BytesIO(page.screenshot())).convert("RGB").quantize(256).save(IMAGES / f"{name}.png", optimize=True)


def main():
    port = free_port()
    with (
        tempfile.TemporaryDirectory() as home,
        started(home, "demo", "--port", port, until="Ctrl-C") as demo,
        running_chromium() as chromium,
    ):
        page = chromium.new_page(viewport={"width": 1280, "height": 800}, locale="en-GB")
        page.set_default_timeout(90_000)
        page.goto(re.search(r"http\S+/login/\S+", demo.said)[0])
        page.get_by_role("button").click()
        page.get_by_label("Question", exact=True).fill("How much is the Pro plan?")
        page.get_by_role("button", name="Ask").click()
        page.wait_for_selector("#answer .lore-lead")
        save(page, "ask", height=880)
        page.goto(f"http://127.0.0.1:{port}/console/")
        save(page, "overview")
        page.goto(f"http://127.0.0.1:{port}/console/conflicts/")
        save(page, "conflict", height=516)


if __name__ == "__main__":
    main()
