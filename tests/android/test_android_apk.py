import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import edgeleaf
from android import vectors
from android.desktop import run
from android.dex import Dex
from edgeleaf.apps.android import compiling, downloads, signing, sources, tools
from edgeleaf_export.cache import cache_folder
from edgeleaf_runtime.errors import EdgeleafError, InputError
from telltale import TELLTALE, leaks, written

ROOT = Path(__file__).parents[2]


@pytest.mark.slow
def test_the_apk_is_signed_and_aligned(apk):
    assert "(APK Signature Scheme v2): true" in run("apksigner", "verify", "-v", apk)
    assert "Verification succes" in run("zipalign", "-c", "-v", "4", apk)


@pytest.mark.slow
def test_the_manifest_asks_only_for_the_camera(apk):
    badging = run("aapt", "dump", "badging", apk)
    assert re.findall(r"uses-permission: name='(.*?)'", badging) == ["android.permission.CAMERA"]
    for line in (
        "sdkVersion:'26'",
        "targetSdkVersion:'35'",
        "launchable-activity: name='org.edgeleaf.demo.Main",
    ):
        assert line in badging
    assert "debuggable" not in badging  # it would slow the Java that the benchmark times


@pytest.mark.slow
def test_other_apps_cannot_start_a_benchmark(apk):
    activities = run("aapt", "dump", "xmltree", apk, "AndroidManifest.xml").split("E: activity")[1:]
    guarded = re.compile(r'exported\(\w+\)=\(type 0x12\)0x0\n|permission\(\w+\)="android.permission.DUMP"')
    assert len(activities) == 3
    assert ["MainActivity" in each for each in activities if not guarded.search(each)] == [True]


@pytest.mark.slow
def test_the_engine_and_the_uncompressed_model_are_inside(apk, colour_package):
    with zipfile.ZipFile(apk) as archive:
        for abi, elf_machine in (("arm64-v8a", 183), ("armeabi-v7a", 40)):
            for library in ("jni", "gpu_jni"):
                assert archive.read(f"lib/{abi}/libtensorflowlite_{library}.so")[18] == elf_machine
        for name in ("assets/model.tflite", "resources.arsc"):
            assert archive.getinfo(name).compress_type == zipfile.ZIP_STORED
        assert archive.read("assets/model.tflite") == colour_package.read_bytes()


@pytest.mark.slow
def test_the_dex_has_no_invoke_custom_and_no_unresolved_reference(apk):
    dex = Dex(apk)
    assert not re.search("invoke-(custom|polymorphic)", dex.text)
    assert not dex.missing_classes()
    references = dex.member_references()
    assert any("GpuDelegateFactory$Options" in owner for owner, _ in references)
    assert not [each for each in references if not dex.has(*each)]
    assert not dex.has("Lorg/tensorflow/lite/Interpreter;", "absent:()V")


@pytest.mark.slow
def test_a_lambda_fails_the_build(build_tools, tmp_path, monkeypatch):
    source = tmp_path / "Lambda.java"
    source.write_text("class Lambda { Runnable call = () -> {}; }")
    monkeypatch.setattr(compiling, "java_files", list)
    with pytest.raises(EdgeleafError, match="invokedynamic"):
        compiling.dex(tools.Tools.find(), [source], tmp_path)


@pytest.mark.slow
def test_a_damaged_dex_is_compiled_again(build_tools, tmp_path, monkeypatch):
    source = tmp_path / "Plain.java"
    source.write_text("class Plain {}")
    monkeypatch.setattr(compiling, "java_files", list)

    def dex(work):
        (tmp_path / work).mkdir()
        return compiling.dex(tools.Tools.find(), [source], tmp_path / work)

    before = set(cache_folder("android").iterdir())
    first = dex("first")
    (kept,) = set(cache_folder("android").iterdir()) - before
    assert dex("cached") == first and not (tmp_path / "cached/classes.dex").exists()
    kept.write_bytes(kept.read_bytes()[:-1] + b"?")
    assert dex("again") == first and (tmp_path / "again/classes.dex").exists()


@pytest.mark.slow
def test_the_mango_apk_is_under_8_mb(build_tools, mango_package, tmp_path):
    assert edgeleaf.android(mango_package, out=tmp_path / "mango.apk").apk.stat().st_size < 8_000_000


@pytest.mark.slow
def test_an_installed_wheel_builds_the_apk_and_the_project(build_tools, colour_package, tmp_path):
    run(sys.executable, "-m", "uv", "build", "--wheel", "--out-dir", tmp_path, ROOT)
    site = tmp_path / "site"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    # Started in the unpacked wheel, Python imports that copy.
    assert str(site) in run(
        sys.executable, "-c", "from edgeleaf.apps.android.sources import ROOT; print(ROOT)", cwd=site
    )
    options = ["--out", "../-my app.apk", "--project", "../my project", "--json"]
    written = json.loads(run(sys.executable, "-m", "edgeleaf", "android", colour_package, *options, cwd=site))

    assert "Signer #1" in run("apksigner", "verify", "--print-certs", site / written["apk"])
    project = site / written["project"]
    assert (project / "app/src/main/assets/model.tflite").read_bytes() == colour_package.read_bytes()
    for file in sources.java_files():
        assert (project / file.relative_to(sources.ROOT)).read_bytes() == file.read_bytes()
    app = (project / "app/build.gradle").read_text()
    for line in (f"minSdk {sources.MIN_SDK}", f"targetSdk {sources.TARGET_SDK}", f"'{sources.APP_ID}'"):
        assert line in app
    assert "com.google.ai.edge.litert:litert:1.4" in (project / "leafclassifier/build.gradle").read_text()


@pytest.mark.slow
def test_the_default_name_stays_in_the_current_folder_and_is_rebuilt(build_tools, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("model.tflite").write_bytes(vectors.colour_model(name="../my <model>"))
    assert (
        edgeleaf.android("model.tflite").apk == edgeleaf.android("model.tflite").apk == Path("my-model.apk")
    )
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model.tflite", "my-model.apk"]


@pytest.mark.slow
def test_another_model_of_the_same_name_gets_its_own_apk_and_the_key_outlives_the_cache(
    build_tools, colour_package, tmp_path, monkeypatch
):
    def signer(apk):
        return re.search("SHA-256 digest: (.*)", run("apksigner", "verify", "--print-certs", apk))[1]

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EDGELEAF_DATA_HOME", str(tmp_path / "first"))
    first = edgeleaf.android(colour_package).apk
    cached = cache_folder("android") / "debug.keystore"
    shutil.move("first/android/debug.keystore", cached)
    monkeypatch.setenv("EDGELEAF_DATA_HOME", str(tmp_path / "second"))
    Path("model.tflite").write_bytes(vectors.colour_model(labels=("x", "y", "z")))
    second = edgeleaf.android("model.tflite").apk
    assert second == first.with_stem(f"{first.stem}-2") and signer(second) == signer(first)
    assert not cached.exists() and Path("second/android/debug.keystore").stat().st_mode & 0o077 == 0
    with pytest.raises(InputError, match="replaces only its own"):
        edgeleaf.android("model.tflite", out=first)


@pytest.mark.slow
def test_an_app_names_no_private_folder(build_tools, tiny_package, tmp_path, monkeypatch):
    work = shutil.copytree(tiny_package, tmp_path / f"{TELLTALE} home/{TELLTALE} work")
    monkeypatch.setenv("HOME", str(work.parent))
    monkeypatch.chdir(work)
    edgeleaf.android(work, out=work / "out/app.apk", project=work / "out/project")
    assert not leaks(written(work / "out"), tmp_path)


def test_a_second_key_in_the_cache_is_kept_beside_the_one_in_use(tmp_path):
    (tmp_path / "debug.keystore").write_bytes(b"in use")
    (cache_folder("android") / "debug.keystore").write_bytes(b"other")
    signing._move_from_cache(tmp_path / "debug.keystore")
    assert (tmp_path / "debug.keystore").read_bytes() == b"in use"
    assert [path.read_bytes() for path in tmp_path.glob("debug-*")] == [b"other"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"out": "theirs.apk"}, "replaces only its own"),
        ({"out": "app.zip"}, "ends in .apk"),
        ({"project": "."}, "not an empty folder"),
        ({"project": "theirs.apk"}, "not an empty folder"),
        ({"project": "new", "out": "new/app.apk"}, "cannot be inside"),
    ],
)
def test_nothing_of_the_users_is_replaced(colour_package, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    Path("theirs.apk").write_text("theirs")
    with pytest.raises(InputError, match=message):
        edgeleaf.android(colour_package, **options)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["theirs"]


def test_a_damaged_package_gets_one_message(colour_package, tmp_path):
    (tmp_path / "model.tflite").write_bytes(colour_package.read_bytes()[:-30])
    command = [sys.executable, "-m", "edgeleaf", "android", "model.tflite"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "is damaged" in done.stderr


@pytest.mark.parametrize(
    ("command", "options"), [("android", {"out": "a.apk", "project": "p"}), ("bench", {"device": "android"})]
)
def test_handcrafted_features_are_refused_before_any_tool_is_needed(tmp_path, monkeypatch, command, options):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    Path("model.tflite").write_bytes(vectors.colour_model(input=vectors.HANDCRAFTED))
    with pytest.raises(InputError, match="handcrafted features that only the Python runtime computes"):
        getattr(edgeleaf, command)("model.tflite", **options)
    assert [path.name for path in tmp_path.iterdir()] == ["model.tflite"]


def test_missing_tools_are_named(colour_package, tmp_path, monkeypatch):
    monkeypatch.setattr(tools, "find_program", lambda name: None if name in ("aapt2", "zipalign") else name)
    with pytest.raises(EdgeleafError, match=r"needs aapt2, zipalign\..*apt install aapt zipalign\."):
        edgeleaf.android(colour_package, out=tmp_path / "app.apk")
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_the_newest_tools_of_an_installed_sdk_are_used(build_tools, colour_package, tmp_path, monkeypatch):
    sdk = tmp_path / "my sdk"
    links = {f"build-tools/{version}/aapt2": shutil.which("aapt2") for version in ("9.0.0", "35.0.1")}
    for name, target in (links | {"platforms/android-35/android.jar": downloads.ANDROID_8.fetch()}).items():
        (sdk / name).parent.mkdir(parents=True)
        (sdk / name).symlink_to(target)
    monkeypatch.setattr(tools, "STUDIO_SDKS", ())
    monkeypatch.delenv("ANDROID_SDK_ROOT", raising=False)
    monkeypatch.setenv("ANDROID_HOME", str(sdk))
    found = tools.Tools.find()
    assert found.programs["aapt2"] == str(sdk / "build-tools/35.0.1/aapt2")
    assert found.platform == sdk / "platforms/android-35/android.jar"
    assert zipfile.is_zipfile(edgeleaf.android(colour_package, out=tmp_path / "app.apk").apk)


def test_a_download_that_does_not_match_its_hash_is_not_kept(tmp_path, monkeypatch):
    (tmp_path / "g/a/1").mkdir(parents=True)
    (tmp_path / "g/a/1/a-1.jar").write_text("something else")
    monkeypatch.setattr(downloads, "CENTRAL", tmp_path.as_uri())
    monkeypatch.setenv("EDGELEAF_CACHE", str(tmp_path / "cache"))
    with pytest.raises(EdgeleafError, match="does not match its hash"):
        downloads.Artifact("g:a:1:jar", "0" * 64).fetch()
    assert not list((tmp_path / "cache" / downloads.FOLDER).iterdir())
