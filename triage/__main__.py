"""The `triage` command."""

import gc
import os
import sys


def main() -> None:
    # The matrices here are small, and a pool of BLAS threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make most of the objects and none of the garbage, so collecting early is wasted.
    gc.set_threshold(200_000, 10, 10)
    try:
        from triage.cli.main import run_command

        run_command(sys.argv[1:])
    except KeyboardInterrupt:  # during the imports, before a command can say so itself
        sys.exit(130)
    finally:
        gc.freeze()  # or the exit would walk through every object that LangGraph made


if __name__ == "__main__":
    main()
