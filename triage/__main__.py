"""The `triage` command."""

import os
import sys


def main() -> None:
    # The matrices here are small, and a pool of BLAS threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        from triage.cli.main import run_command

        run_command(sys.argv[1:])
    except KeyboardInterrupt:  # during the imports, before a command can say so itself
        sys.exit(130)


if __name__ == "__main__":
    main()
