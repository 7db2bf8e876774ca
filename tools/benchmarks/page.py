"""Writing a measured table into the documentation."""

from collections.abc import Iterable, Sequence
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
Row = Sequence[object]


def publish(name: str, rows: Iterable[Row]) -> None:
    """Replace what stands between two <!-- name --> markers, on whichever page has them."""
    lines = []
    for row in rows:
        lines.append("| " + " | ".join(map(str, row)) + " |")
        print(lines[-1], flush=True)
    table = "\n".join([lines[0], "|---" * len(row) + "|", *lines[1:]])
    marker = f"<!-- {name} -->"
    (page,) = (page for page in DOCS.glob("*.md") if marker in page.read_text("utf-8"))
    before, _, after = page.read_text("utf-8").split(marker)
    page.write_text(f"{before}{marker}\n\n{table}\n\n{marker}{after}", "utf-8")
