"""Prints the speed table, and fails if a figure is over its limit."""

import argparse
import os
import shutil
import sys

from healbench.speed import commits, large, repairs

PARTS = {"commits": commits.rows, "repairs": repairs.rows, "long-suite": repairs.long_suite_rows, "large": large.rows}


def main() -> int:
    parser = argparse.ArgumentParser(prog="healbench.speed", description=__doc__)
    parser.add_argument("--heal", default="heal")
    parser.add_argument("--part", nargs="+", choices=PARTS, default=list(PARTS))
    options = parser.parse_args()
    heal = shutil.which(options.heal) or parser.error(f"{options.heal} was not found")
    print("| Work | Against | Figure | Limit | Detail |\n|---|---|--:|--:|---|")
    holds = True
    for part in options.part:
        for row in PARTS[part](os.path.abspath(heal)):
            figure, limit = f"{row.figure:.3g}{row.unit}", f"{row.limit:g}{row.unit}"
            print(f"| {row.work} | {row.against} | {figure} | {limit} | {row.detail} |", flush=True)
            holds &= row.figure <= row.limit
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main())
