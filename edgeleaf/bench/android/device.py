"""Install the app on a phone, run the job in its process, fetch the answer and leave nothing behind."""

import logging
import tempfile
import time
import zipfile
from dataclasses import replace
from pathlib import Path

from edgeleaf.apps.android.build import build_apk
from edgeleaf.apps.android.sources import APP_ID, check_runs_on_android
from edgeleaf.bench.android.adb import Phone, choose_phone
from edgeleaf.bench.results import parse_measurements
from edgeleaf.bench.staging import Request, model_files
from edgeleaf_runtime.errors import EdgeleafError, InputError, last_line
from edgeleaf_runtime.manifest import TFLITE
from edgeleaf_runtime.measuring.job import JOB
from edgeleaf_runtime.measuring.measurements import Measurements

log = logging.getLogger(__name__)

BENCH_ID = "org.edgeleaf.bench"  # not the demo's, which the user may have installed and filled
ACTIVITY = f"{BENCH_ID}/{APP_ID}.bench.AdbBenchActivity"
PUSHED = "/data/local/tmp/edgeleaf-job.zip"
ANSWERS = f"/sdcard/Android/media/{BENCH_ID}"
POLL_SECONDS = 2.0  # each look takes a little of the phone's time
SILENT_SECONDS = 180.0  # the app reports every few seconds, but not from inside a turn of a slow model
LOG_SECONDS = 15.0


def measure(request: Request) -> Measurements:
    check_runs_on_android(request.package.manifest)
    if request.job.engines and "litert" not in request.job.engines:
        raise InputError("The Android app runs only LiteRT. Add --engine litert, or leave --engine out.")
    phone = choose_phone(request.serial)
    with tempfile.TemporaryDirectory(prefix="edgeleaf-android-") as folder:
        apk, job = Path(folder, "bench.apk"), Path(folder, "job.zip")
        build_apk(request.package.read(TFLITE), apk, BENCH_ID)
        _write_job(request, job)
        _clean(phone)  # a run that lost its link could not
        try:
            log.info(
                "  installing the app on %s, and sending %.1f MB", phone.serial, job.stat().st_size / 1e6
            )
            phone.install(apk)
            phone.push(job, PUSHED)
            return _run(phone)
        finally:
            try:
                _clean(phone)
            except EdgeleafError:
                log.warning("  could not clean up. Run: adb uninstall %s; adb shell rm %s", BENCH_ID, PUSHED)


def _write_job(request: Request, path: Path) -> None:
    """One file, because adb is slow at many small ones."""
    job, package = replace(request.job, engines=["litert", "litert-gpu"]), request.package
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(JOB, job.to_json())
        for name in model_files(package, ["litert"]):
            archive.writestr(name, package.read(name))
        for name in job.inputs:
            archive.write(request.folder / name, name)


def _clean(phone: Phone) -> None:
    phone.shell("pm", "uninstall", BENCH_ID)
    phone.shell("rm", "-rf", PUSHED, ANSWERS)


def _run(phone: Phone) -> Measurements:
    phone.shell("chmod", "644", PUSHED)
    started = phone.run("shell", f"am start -W -n {ACTIVITY} --es job {PUSHED}")
    if started.returncode or "Error" in started.stdout + started.stderr:
        complaint = last_line(started.stdout + started.stderr)
        raise EdgeleafError(f"The app did not start: {complaint}. Unlock the phone, and run again.")
    finished = _wait(phone)
    answer = phone.shell("cat", f"{ANSWERS}/result.json", seconds=SILENT_SECONDS)
    if finished:
        return parse_measurements(answer)
    if not answer:
        raise EdgeleafError(
            "The app crashed, or Android stopped it for lack of memory. Close other apps and run again. "
            "For the cause, run: adb logcat -d -b crash"
        )
    found = parse_measurements(answer)  # the app leaves the CPU's figures here while it tries the GPU
    found.notes.append("The app crashed in the GPU delegate, so there is no GPU row and no sustained run.")
    return found


def _wait(phone: Phone) -> bool:
    """Whether the app finished, rather than died."""
    last, heard, logged = "", time.monotonic(), -LOG_SECONDS
    while True:
        alive = phone.shell("pidof", BENCH_ID).strip()  # first, so that a dead app's state is its last
        state = phone.shell("cat", f"{ANSWERS}/state")
        now = time.monotonic()
        if state == "done":
            return True
        if state.startswith("failed "):
            reason = last_line(state.removeprefix("failed "))
            raise EdgeleafError(
                f"The benchmark failed on the phone: {reason}. Close other apps, and run again."
            )
        if not alive:
            return False
        if state != last:
            last, heard = state, now
            if now - logged >= LOG_SECONDS:
                log.info("  %s", state.split(" ", 2)[-1])  # after "running" and a count
                logged = now
        elif now - heard > SILENT_SECONDS:
            raise EdgeleafError(
                f"Timed out: the app made no progress for {SILENT_SECONDS:.0f} s. "
                "Keep the phone unlocked with the app in front, and run again."
            )
        time.sleep(POLL_SECONDS)
