"""Compiled kernels on disk. It is disposable: any trouble here costs a recompile and no more.

An entry is named by its key's SHA-256, and holds the SHA-256 of key and binary, then the binary.
"""

import hashlib
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from arrayapi_gpu import _settings

_MAX_BYTES = 256 << 20
_DIGEST_BYTES = 32
# Listing the folder is slow, so only about one write in this many does it.
_PRUNE_EVERY = 64


def _path(key: str) -> Path:
    return _settings.cache_folder / "kernels" / hashlib.sha256(key.encode()).hexdigest()


def _digest(key: str, binary: bytes) -> bytes:
    return hashlib.sha256(key.encode() + binary).digest()


def read(key: str) -> bytes | None:
    with suppress(OSError):
        entry = _path(key).read_bytes()
        binary = entry[_DIGEST_BYTES:]
        # Drivers crash on damaged binaries.
        if _digest(key, binary) == entry[:_DIGEST_BYTES]:
            return binary
    return None


def write(key: str, binary: bytes) -> None:
    path = _path(key)
    with suppress(OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        handle, draft = tempfile.mkstemp(dir=path.parent)
        try:
            with open(handle, "wb") as file:
                file.write(_digest(key, binary) + binary)
            os.replace(draft, path)
        finally:
            Path(draft).unlink(missing_ok=True)
        if int(path.name, 16) % _PRUNE_EVERY == 0:
            _prune(path.parent)


def _prune(folder: Path) -> None:
    entries = []
    for path in folder.iterdir():
        # Other processes rename and delete files meanwhile.
        with suppress(FileNotFoundError):
            entries.append((path.stat(), path))
    total = 0
    for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
        total += status.st_size
        if total > _MAX_BYTES:
            path.unlink(missing_ok=True)
