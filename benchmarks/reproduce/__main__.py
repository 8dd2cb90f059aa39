"""python -m benchmarks.reproduce [table2] [figure1] [figure2] --data FOLDER"""

import argparse
from pathlib import Path

from benchmarks.instances.feasible import CROWD_FILE
from benchmarks.reproduce import __doc__ as description
from benchmarks.reproduce import figure1, figure2, table2
from benchmarks.reproduce.store import Store

FILES = {"table2": CROWD_FILE, "figure1": "caption_641.csv", "figure2": "drosophila_rnai.csv"}
METHODS = sorted({*table2.METHODS, *figure1.METHODS, *figure2.METHODS})


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.reproduce", description=description)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(FILES)}; all by default")
    parser.add_argument("--data", type=Path, help="the folder of public data sets that docs/papers.md names")
    parser.add_argument("--trials", type=int, help="in place of 50 for Table 2, 40 for Figure 1 and 100 for Figure 2")
    parser.add_argument(
        "--only", nargs="*", choices=METHODS, metavar="METHOD", help="run these, and read the others' kept numbers"
    )
    parser.add_argument("--out", type=Path, default=Path("build/reproduce"), help="where the numbers are kept")
    parser.add_argument("--plots", type=Path, help="where the plots go, if not beside the numbers")
    options = parser.parse_args()
    if options.trials is not None and options.trials < 1:
        parser.error("--trials must be at least 1")
    for part in options.parts or FILES:
        if part not in FILES:
            parser.error(f"unknown part {part!r}: choose from {', '.join(FILES)}")
        if options.data and not (options.data / FILES[part]).is_file():
            parser.error(f"{part} needs {options.data / FILES[part]}: docs/papers.md names its source")

    store = Store(options.out, options.only)
    for part in options.parts or FILES:
        print(f"\n## {part[:-1].capitalize()} {part[-1]}", flush=True)
        if part == "table2":
            table2.report(store, options.data, options.trials)
            if not options.data:
                print("\nThe crowd's row is left out: it needs --data.")
        elif options.data:
            picture = (options.plots or options.out) / f"{part}.svg"
            (figure1 if part == "figure1" else figure2).report(store, options.data, options.trials, picture)
            print(f"\nThe plot is {picture}.")
        else:
            print("\nLeft out: it needs --data.")


main()
