"""Present a notebook in Chromium as a lecturer would, and find what does not fit.

    uv run python -m tools.slides FOLDER [NOTEBOOK ...]

saves a picture of every slide in FOLDER.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from playwright.sync_api import Page

from tools.browser import NOTEBOOK, chromium, course, open_notebook, wait_until_idle
from tools.refresh import NOTEBOOKS

# Anything on the slide that ends off the screen, or that has to be scrolled to be read.
CUT_OFF = """() => [...document.querySelectorAll('.jp-deck-mod-visible')].flatMap(cell =>
    [cell, ...cell.querySelectorAll('*')].filter(part => {
        const box = part.getBoundingClientRect(), style = getComputedStyle(part);
        if (box.width < 3 || box.height < 3 || part.closest('svg, mjx-container *')) return false;
        const clips = style.overflowX != 'visible' && part.scrollWidth > part.clientWidth + 4;
        return clips || box.top < -1 || box.bottom > innerHeight + 1 || box.right > innerWidth + 1;
    }).slice(0, 1)
).map(part => `${part.classList[1]} ends at ${Math.round(part.getBoundingClientRect().bottom)}`)
"""
ACTIVE = f"{NOTEBOOK}.content.activeCellIndex"


def present(page: Page, path: Path, pictures: Path | None = None) -> list[str]:
    """Step through the open notebook with Shift+Enter. Return its faults, slide by slide."""
    cells = nbformat.read(path, 4).cells
    kinds = [cell.metadata.get("slideshow", {}).get("slide_type") for cell in cells]
    shown = [i for i, kind in enumerate(kinds) if kind != "skip"]
    faults = []
    page.locator(".jp-NotebookPanel [data-command='deck:toggle']").last.click()
    page.wait_for_selector("body[data-jp-deck-mode='presenting']", state="attached")
    page.locator(".jp-deck-mod-visible h1").click()
    for here, following in zip(shown, [*shown[1:], None], strict=True):
        page.wait_for_function(f"{ACTIVE} == {here}", timeout=20_000)
        code = cells[here].cell_type == "code"
        if code:
            page.keyboard.press("Control+Enter")
            page.wait_for_timeout(100)
            wait_until_idle(page)
        if following is None or kinds[following] == "slide":
            if code and "sliders." in cells[here].source:
                page.wait_for_selector(".jp-deck-mod-visible .widget-image")
            page.wait_for_timeout(250)
            faults += [f"{cells[here].id}: {fault}" for fault in page.evaluate(CUT_OFF)]
            if page.locator(".jp-deck-mod-visible [data-mime-type$='stderr']").count():
                faults.append(f"{cells[here].id}: shows an error or a warning")
            if pictures:
                page.screenshot(path=pictures / f"{path.stem[:2]}-{here:03}.png")
        if following is not None:
            page.keyboard.press("ArrowDown" if code else "Shift+Enter")
    return faults


def main() -> None:
    (pictures := Path(sys.argv[1])).mkdir(exist_ok=True)
    for path in [Path(name) for name in sys.argv[2:]] or NOTEBOOKS:
        with TemporaryDirectory() as home, course(Path(home)) as address, chromium() as page:
            open_notebook(page, address, path.name)
            print(path.name, *present(page, path, pictures), sep="\n  ", flush=True)


if __name__ == "__main__":
    main()
