"""Sign an APK with a debug key that is made on first use."""

from pathlib import Path

from filelock import FileLock

from edgeleaf.apk.tools import Tools
from edgeleaf.cache import cache_folder
from edgeleaf.files import whole_file

PASSWORD = "android"  # the convention for debug keys, which no store accepts


def sign(tools: Tools, apk: Path) -> None:
    store = cache_folder("android") / "debug.keystore"
    # A phone updates an app only from the same key, so two first builds must not make one each.
    with FileLock(store.with_suffix(".lock")):
        if not store.exists():
            with whole_file(store) as draft:
                tools.run(
                    *("keytool", "-genkeypair", "-keystore", draft, "-storepass", PASSWORD),
                    *("-alias", "androiddebugkey", "-keypass", PASSWORD, "-dname", "CN=Android Debug"),
                    *("-keyalg", "RSA", "-keysize", "2048", "-validity", "10950"),
                )
                draft.chmod(0o600)
    tools.run("apksigner", "sign", "--ks", store, "--ks-pass", f"pass:{PASSWORD}", apk)
