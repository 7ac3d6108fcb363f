"""Times a pass and an update of each distribution against a Numba loop, on one core."""

import os
import sys
from pathlib import Path

import common


def main() -> int:
    flags = common.parser(__doc__)
    flags.add_argument("--library", type=Path, help="a build of the `peers` benchmark to time")
    flags.add_argument("--only", default="", metavar="REGEX", help="run only the rows that match")
    flags.add_argument("--steps", type=int, default=300_000)
    args = flags.parse_args()
    common.enter_environment(args.python, ["numba", "scipy"])
    os.environ["NUMBA_CACHE_DIR"] = str(common.WORK / "numba")
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["RAYON_NUM_THREADS"] = "1"

    from peers import columns

    engine_only = ["--no-default-features", "--features", "files", "--bench", "peers"]
    library = args.library or common.build(*engine_only)
    return 0 if columns.report(library, args.only, args.steps) else 1


if __name__ == "__main__":
    sys.exit(main())
