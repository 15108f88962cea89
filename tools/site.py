"""Build the website into site/, from the saved notebooks and the manual. A warning is an error.

uv run python -m tools.site
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def build(root: Path, site: Path) -> None:
    """Build a checkout's website afresh. Replace the folder ``site`` only if that succeeds."""
    with tempfile.TemporaryDirectory() as scratch:
        # myst-nb leaves its working files beside the output folder.
        pages, doctrees = Path(scratch, "pages"), Path(scratch, "doctrees")
        options = ["--fail-on-warning", "--quiet", "-c", str(root / "docs"), "-d", str(doctrees)]
        subprocess.run([sys.executable, "-m", "sphinx", *options, root, pages], check=True)
        if site.exists():
            shutil.rmtree(site)
        shutil.move(pages, site)


def main() -> None:
    try:
        build(ROOT, ROOT / "site")
    except subprocess.CalledProcessError:
        sys.exit("The website was not built. The messages above say why.")
    print("Open", (ROOT / "site" / "index.html").as_uri())


if __name__ == "__main__":
    main()
