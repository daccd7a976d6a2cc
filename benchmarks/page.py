"""Print the speed page's table and redraw its chart: python benchmarks/page.py FILE.

FILE is what run.py has saved.
"""

import json
import sys
from pathlib import Path

import matplotlib as mpl
from matplotlib import pyplot

CHART = Path(__file__).parents[1] / "docs" / "figures" / "speed.png"
HEADINGS = ("Job", "Size", "rselect (ms)", "Peers' time over ours", "Aim", "Violations")
COLOURS = {True: "#0072B2", False: "#D55E00"}


def ratio(row):
    return min(row["peers"].values()) / row["seconds"]


def rounded(number):
    return f"{number:,.0f}" if number >= 20 else f"{number:.1f}" if number >= 1 else f"{number:.2f}"


def cells(row):
    peers = sorted(row["peers"].items(), key=lambda item: item[1])
    ratios = ", ".join(f"{peer} {rounded(time / row['seconds'])}" for peer, time in peers)
    aim = (
        f"{row['target']:g}" + ("" if ratio(row) >= row["target"] else " **missed**")
        if peers
        else ""
    )
    checked = [name for name in ("rselect", *dict(peers)) if name in row["violations"]]
    violations = ", ".join(
        f"{row['violations'][name]:.0e}".replace("e-0", "e-") for name in checked
    )
    size = "{:,} x {:,}".format(*row["shape"])
    return row["name"], size, rounded(row["seconds"] * 1e3), ratios, aim, violations


def draw(rows):
    rows = sorted((row for row in rows if row["peers"]), key=ratio)
    figure, ax = pyplot.subplots(figsize=(7, 1 + 0.17 * len(rows)), layout="constrained")
    for place, row in enumerate(rows):
        colour = COLOURS[ratio(row) >= row["target"]]
        ax.hlines(place, 1, ratio(row), colour, linewidth=1)
        ax.plot(ratio(row), place, "o", color=colour, markersize=4)
    ax.plot([], [], "o", color=COLOURS[True], label="aim met")
    ax.plot([], [], "o", color=COLOURS[False], label="aim missed")
    ax.plot([row["target"] for row in rows], range(len(rows)), "|", color="black", label="aim")
    ax.axvline(1, color="grey", linewidth=0.8)
    ax.set_yticks(range(len(rows)), [row["name"] for row in rows], fontsize=8)
    ax.set(xscale="log", xlabel="The fastest peer's time over rselect's", ylim=(-1, len(rows)))
    ax.xaxis.set_major_formatter("{x:,g}")
    ax.legend(loc="lower right")
    figure.savefig(CHART, dpi=100)


def main(file):
    rows = json.loads(Path(file).read_text())
    for line in HEADINGS, ["---"] * len(HEADINGS), *map(cells, rows):
        print(f"| {' | '.join(line)} |")
    mpl.use("Agg")
    draw(rows)


if __name__ == "__main__":
    main(sys.argv[1])
