"""An adb whose phone is the folder in PHONE. It runs the installed app's own benchmark in a desktop JVM.

phone.json there gives the phones to list, the command that starts the app, and a fault to act out.
"""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

HOME = Path(os.environ["PHONE"])
SETTINGS = json.loads((HOME / "phone.json").read_text())
FAULT = SETTINGS["fault"]
APK, PID = HOME / "storage/installed.apk", HOME / "pid"
MEDIA = "/sdcard/Android/media/org.edgeleaf.bench"


def stored(path):
    return HOME / "storage" / path.lstrip("/")


def place(path):
    stored(path).parent.mkdir(parents=True, exist_ok=True)
    return stored(path)


def start(job):
    assert APK.exists()
    if FAULT == "bad job":
        stored(job).write_text("cut short")
    if FAULT == "gpu crash":
        cpu = {"engine": "litert", "role": "package", "precision": "float32", "latency_ms": [1]}
        place(f"{MEDIA}/result.json").write_text(json.dumps({"hardware": "Phone", "runs": [cpu]}))
    if FAULT not in ("crash", "gpu crash"):
        app = ["sleep", "600"] if FAULT in ("freeze", "unplug", "interrupt") else SETTINGS["app"]
        with (HOME / "logcat").open("w") as log:
            PID.write_text(str(subprocess.Popen(app, cwd=HOME, stdout=log, stderr=log).pid))
    print("Status: ok")


def shell(words):
    match words:
        case [
            "am",
            "start",
            "-W",
            "-n",
            "org.edgeleaf.bench/org.edgeleaf.demo.bench.AdbBenchActivity",
            "--es",
            "job",
            job,
        ]:
            start(job)
        case ["pidof", _] if FAULT == "unplug":
            sys.exit("adb: device 'one' not found")
        case ["pidof", _] if FAULT == "interrupt":
            os.kill(os.getppid(), signal.SIGINT)
        case ["pidof", _]:
            status = Path("/proc", PID.read_text(), "cmdline") if PID.exists() else None
            if not (status and status.exists() and status.read_bytes()):
                sys.exit(1)
            print(PID.read_text())
        case ["pm", "uninstall", "org.edgeleaf.bench"]:
            if PID.exists():
                os.kill(int(PID.read_text()), signal.SIGKILL)
                PID.unlink()
            APK.unlink(missing_ok=True)
        case ["cat", path]:
            if not stored(path).exists():
                sys.exit(f"cat: {path}: No such file or directory")
            sys.stdout.buffer.write(stored(path).read_bytes())
        case ["rm" | "chmod" as program, option, *paths]:
            subprocess.run([program, option, *map(stored, paths)], check=True)
        case _:
            raise ValueError(words)


match sys.argv[1:]:
    case _ if FAULT == "hang":
        time.sleep(600)
    case ["devices"]:
        print("List of devices attached", *(f"{a}\t{b}" for a, b in SETTINGS["phones"].items()), "", sep="\n")
    case ["-s", serial, *_] if SETTINGS["phones"].get(serial) != "device":
        sys.exit(f"adb: device '{serial}' not found")
    case ["-s", _, "install", apk] if FAULT == "install":
        sys.exit(f"adb: failed to install {apk}: Failure [INSTALL_FAILED_OLDER_SDK]")
    case ["-s", _, "install", apk]:
        shutil.copyfile(apk, place(APK.name))
        print("Success")
    case ["-s", _, "push", _, to] if FAULT == "full":
        place(to).write_text("the start of the file")
        sys.exit("adb: error: failed to copy: remote No space left on device")
    case ["-s", _, "push", file, to]:
        shutil.copyfile(file, place(to))
    case ["-s", _, "shell", command]:
        shell(shlex.split(command))
    case unknown:
        raise ValueError(unknown)
