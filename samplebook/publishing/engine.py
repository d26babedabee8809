"""What templates/engine.js runs under plain Quarto: a JSON request in, a JSON answer out."""

import sys
from pathlib import Path

import msgspec

from samplebook.analyses.errors import InputError
from samplebook.publishing.manuscript import finish


def answer(source: str, path: str, params: dict[str, object], assets: str) -> dict[str, object]:
    try:
        manuscript = finish(source, Path(path), params, assets, hand_in=False)
    except InputError as error:
        return {"error": str(error)}
    return {"markdown": manuscript.markdown, "files": manuscript.files}


if __name__ == "__main__":
    request = msgspec.json.decode(sys.stdin.buffer.read())
    sys.stdout.buffer.write(msgspec.json.encode(answer(**request)))
