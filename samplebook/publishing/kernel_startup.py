"""Runs in the Jupyter kernel before a document's {python} cells, as its PYTHONSTARTUP file.

It lists the files that the cells read or import, so that `build` sees when one changes. It also
ends the kernel if samplebook is killed. It leaves no name behind in the cells' namespace.
"""


def _watch() -> None:
    import os
    import sys
    import threading
    import time
    from pathlib import Path
    from typing import Any

    log = os.open(os.environ["SAMPLEBOOK_READS"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)

    def record(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            if arguments[2] & os.O_WRONLY:
                return
        elif event not in ("os.listdir", "os.scandir"):
            return
        elif sys._getframe(1).f_code.co_filename.startswith("<frozen importlib"):
            return  # An import lists every folder on the path.
        if isinstance(arguments[0], str | bytes | os.PathLike):
            os.write(log, bytes(Path(os.fsdecode(arguments[0])).absolute()) + b"\0")

    def exit_with(process: int) -> None:
        try:
            while True:
                os.kill(process, 0)
                time.sleep(0.5)
        except ProcessLookupError:
            os._exit(1)

    sys.addaudithook(record)
    # Elsewhere, os.kill would end the process that it asks about.
    if os.name == "posix":
        samplebook = int(os.environ["SAMPLEBOOK_PROCESS"])
        threading.Thread(target=exit_with, args=[samplebook], daemon=True).start()


if __name__ == "__main__":
    _watch()
    del _watch
