"""Sign an APK with a debug key that is made on first use."""

import logging
import os
from pathlib import Path

import platformdirs
from filelock import FileLock

from edgeleaf.apps.android.tools import Tools
from edgeleaf_export.cache import cache_folder
from edgeleaf_export.files import whole_file
from edgeleaf_runtime.package import sha256

log = logging.getLogger(__name__)

PASSWORD = "android"  # the convention for debug keys, which no store accepts
KEY = "debug.keystore"


def sign(tools: Tools, apk: Path) -> None:
    # A phone updates an app only from the same key, so it is no cache, and two first builds must share one.
    home = os.environ.get("EDGELEAF_DATA_HOME") or platformdirs.user_data_dir("edgeleaf")
    store = Path(home, "android", KEY).absolute()
    store.parent.mkdir(0o700, parents=True, exist_ok=True)
    with FileLock(store.with_suffix(".lock")):
        _move_from_cache(store)
        if not store.exists():
            log.info("Making a signing key, %s. Keep it: installed apps update only from this key.", store)
            with whole_file(store) as draft:
                tools.run(
                    *("keytool", "-genkeypair", "-keystore", draft, "-storepass", PASSWORD),
                    *("-alias", "androiddebugkey", "-keypass", PASSWORD, "-dname", "CN=Android Debug"),
                    *("-keyalg", "RSA", "-keysize", "2048", "-validity", "10950"),
                )
                draft.chmod(0o600)
    tools.run("apksigner", "sign", "--ks", store, "--ks-pass", f"pass:{PASSWORD}", apk)


def _move_from_cache(store: Path) -> None:
    """A key that differs from the one in use is kept beside it."""
    cached = cache_folder("android") / KEY
    if not cached.exists() or cached.parent.samefile(store.parent):
        return
    key = cached.read_bytes()
    if store.exists() and store.read_bytes() != key:
        store = store.with_stem(f"debug-{sha256(key)[:8]}")
    with whole_file(store) as draft:
        draft.touch(0o600)
        draft.write_bytes(key)
    cached.unlink()
    log.info("Moved the signing key from the cache to %s", store)
