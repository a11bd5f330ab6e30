"""Make the sample in reports/ again, with report.png: its page down to the first finding. Needs Chromium."""

import io
import shutil
import subprocess
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).resolve().parents[1]
TARGET = "checks/reward-loop/flawed.py:Env"
OUT = "reports"
WINDOW = {"width": 1100, "height": 800}
# Drawn larger than the window, so that text stays sharp on dense screens.
SCALE = 1.5


def main() -> None:
    command = [sys.executable, "-m", "rewardlint", "run", TARGET, "--out", OUT]
    if subprocess.run(command, cwd=ROOT, check=False).returncode != 1:
        sys.exit(f"{TARGET} was meant to fail the gate.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport=WINDOW, device_scale_factor=SCALE)
        page.goto((ROOT / OUT / "report.html").as_uri())
        page.locator(".evidence .trace").first.wait_for(state="attached")
        page.evaluate("all('.chart').forEach(start)")
        finding = page.locator(".finding").first.bounding_box()
        down_to_it = {
            "x": 0,
            "y": 0,
            "width": WINDOW["width"],
            "height": finding["y"] + finding["height"] + 16,
        }
        picture = Image.open(io.BytesIO(page.screenshot(clip=down_to_it, full_page=True)))
    picture.convert("RGB").quantize(dither=Image.Dither.NONE).save(ROOT / OUT / "report.png", optimize=True)


if __name__ == "__main__":
    main()
