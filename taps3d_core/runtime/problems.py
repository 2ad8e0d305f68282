"""Files that were skipped or read with a warning, counted by cause."""

from collections import defaultdict
from collections.abc import Iterable

Problem = tuple[str, bool, str]  # the source, whether it was skipped, and the cause
NAMED = 3


def by_cause(problems: Iterable[Problem]) -> dict[str, list[str]]:
    """The sources under headings such as "skipped 2: a link to nothing", with skipped ones and rare causes first."""
    groups = defaultdict(list)
    for source, skipped, cause in problems:
        groups[bool(skipped), cause].append(source)
    order = sorted(groups.items(), key=lambda group: (not group[0][0], len(group[1])))
    return {
        f"{'skipped' if skipped else 'warning for'} {len(sources)}: {cause}": sources
        for (skipped, cause), sources in order
    }


def problem_lines(problems: Iterable[Problem], most: int | None = NAMED) -> list[str]:
    """Each cause, above at `most` so many of its sources."""
    lines = []
    for heading, sources in by_cause(problems).items():
        lines += [heading, *(f"  {source}" for source in sources[:most])]
        if unnamed := len(sources) - len(sources[:most]):
            lines.append(f"  and {unnamed} more")
    return lines
