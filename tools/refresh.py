"""Run the notebooks, save their outputs, and record where their quoted numbers come from.

uv run python -m tools.refresh [NOTEBOOK ...]
"""

import base64
import json
import os
import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from tools.quotes import LEDGER, sources

ROOT = Path(__file__).parents[1]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
SLIDE_STYLE = Path(__file__).with_name("slide_style.json")


def run(notebook: nbformat.NotebookNode, folder: Path = ROOT / "notebooks") -> None:
    """Run a notebook in a fresh kernel, and keep only what opens without one."""
    client = NotebookClient(notebook, store_widget_state=False, record_timing=False)
    client.execute(env=os.environ | {"TQDM_DISABLE": "1"}, cwd=str(folder))
    notebook.metadata.language_info = {"name": "python", "pygments_lexer": "ipython3"}
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            output.get("data", {}).pop("application/vnd.jupyter.widget-view+json", None)


def main() -> None:
    for path in [Path(name) for name in sys.argv[1:]] or NOTEBOOKS:
        notebook = nbformat.read(path, 4)
        run(notebook)
        notebook.metadata["@deathbeds/jupyterlab-fonts"] = json.loads(SLIDE_STYLE.read_text())
        nbformat.write(notebook, path)
        print("Saved", path.name)
        for cell in notebook.cells:
            if "readme" in cell.metadata.get("tags", []):
                png = base64.b64decode(cell.outputs[-1].data["image/png"])
                (ROOT / "docs" / "picture.png").write_bytes(png)
    ledger = {path.name: sources(nbformat.read(path, 4)) for path in NOTEBOOKS}
    LEDGER.write_text(json.dumps(ledger, indent=1) + "\n")


if __name__ == "__main__":
    main()
