"""Put new text in the policy file in one step, so that a running bridge never reads half of it."""

import os
import shutil
import stat
import tempfile
from pathlib import Path


def is_writable(file: Path) -> bool:
    """Tell whether `replace_file` can be expected to work. A file that is mounted by itself cannot be swapped."""
    file = file.resolve()
    if not os.access(file.parent, os.W_OK):
        return False
    if not file.exists():
        return True
    # Renaming would succeed over a file that its owner has made read-only.
    return bool(file.stat().st_mode & stat.S_IWUSR) and os.access(file, os.W_OK) and not os.path.ismount(file)


def replace_file(file: Path, text: str) -> None:
    """Swap the file, or what it links to, keeping its mode and owner. Raises `OSError`."""
    if not is_writable(file):
        raise PermissionError("it is read-only")
    file = file.resolve()
    old = file.stat() if file.exists() else None
    descriptor, name = tempfile.mkstemp(prefix=f".{file.name}.", dir=file.parent)
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as stream:
            stream.write(text.encode())
            stream.flush()
            os.fsync(descriptor)
        if old:
            shutil.copymode(file, draft)
            if (old.st_uid, old.st_gid) != (draft.stat().st_uid, draft.stat().st_gid):
                shutil.chown(draft, old.st_uid, old.st_gid)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
