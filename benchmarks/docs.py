"""Writing a table into its place in docs/speed.md."""

import re
from pathlib import Path

from taps3d_core.reports.tables import markdown
from taps3d_core.runtime.files import write_whole

PAGE = Path(__file__).parents[1] / "docs/speed.md"


def publish(name: str, rows: list[list[str]]) -> None:
    print(table := markdown(rows))
    place = re.compile(f"(<!-- {name} -->\n).*?(<!-- end -->)", re.DOTALL)
    write_whole(PAGE, place.sub(lambda found: f"{found[1]}{table}\n{found[2]}", PAGE.read_text("utf-8")).encode())
