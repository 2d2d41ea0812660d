"""The `triage` command."""

import gc
import os
import signal
import sys
import threading


def _interrupt_again(lost: "sys.UnraisableHookArgs") -> None:
    """Python drops a Ctrl-C that lands in a finalizer, and the command would go on."""
    if lost.exc_type is KeyboardInterrupt:
        threading.Timer(0.01, os.kill, (os.getpid(), signal.SIGINT)).start()
    else:
        sys.__unraisablehook__(lost)


def main() -> None:
    # Some daemons start a program with these closed. In this order, each gets its own number back.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115, PTH123
    # The matrices here are small, and a pool of BLAS threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make most of the objects and none of the garbage, so collecting early is wasted.
    gc.set_threshold(200_000, 10, 10)
    sys.unraisablehook = _interrupt_again
    try:
        from triage.cli.main import run_command

        run_command(sys.argv[1:])
    except KeyboardInterrupt:  # during the imports, before a command can say so itself
        sys.exit(130)
    finally:
        gc.freeze()  # or the exit would walk through every object that LangGraph made


if __name__ == "__main__":
    main()
