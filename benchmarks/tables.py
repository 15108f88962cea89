"""Tables to paste into the manual."""

import pandas as pd


def markdown(table: pd.DataFrame) -> str:
    """Return a table as Markdown."""
    header = [str(name)[0].upper() + str(name)[1:] for name in table]
    lines = [header, ["---"] * len(header), *table.astype(str).to_numpy()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
