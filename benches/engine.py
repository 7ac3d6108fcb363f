"""Times the engine against hmmlearn, dynamax and a Numba loop, and prints Markdown tables."""

import os
import sys

import common

PACKAGES = ["hmmlearn==0.3.3", "dynamax==1.0.3", "numba"]
PARTS = ["cells", "varying", "sparse", "dense", "threads", "growth", "memory", "opening"]


def main() -> int:
    flags = common.parser(__doc__)
    flags.add_argument("--part", action="append", choices=PARTS, help="run only these parts")
    flags.add_argument("--only", default="", metavar="REGEX", help="run only the cells that match")
    flags.add_argument("--reuse", action="store_true", help="keep the peers' times of earlier runs")
    flags.add_argument("--no-commands", action="store_true", help="time only the library")
    args = flags.parse_args()
    common.enter_environment(args.python, PACKAGES)
    os.environ["JAX_ENABLE_X64"] = "1"
    os.environ["NUMBA_CACHE_DIR"] = str(common.WORK / "numba")

    from peers import cells, ours, scaling, varying

    # The library builds sooner alone, unless the whole program is to be built anyway.
    alone = (
        ["--no-default-features", "--features", "files"] if args.no_commands or args.binary else []
    )
    library = common.build(*alone, "--bench", "peers")
    us = ours.Ours(library, None if args.no_commands else common.binary(args.binary))
    parts = args.part or (["cells"] if args.only else PARTS)
    right = "cells" not in parts or cells.report(us, args.only, args.reuse)
    if "varying" in parts:
        varying.report(library)
    if others := [part for part in parts if part not in ("cells", "varying")]:
        scaling.report(us, others)
    return 0 if right else 1


if __name__ == "__main__":
    sys.exit(main())
