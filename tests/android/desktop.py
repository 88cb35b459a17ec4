"""Run the app's own classes, resources and native engine in a desktop JVM, under Robolectric."""

import os
import subprocess
import zipfile
from dataclasses import dataclass
from pathlib import Path

from android import androidx_stand_ins
from edgeleaf.apps.android import compiling, downloads
from edgeleaf.apps.android.sources import APP_ID, TARGET_SDK, java_files
from edgeleaf.apps.android.tools import Tools

JVM = Path(__file__).with_name("jvm")
ENGINE = "libtensorflowlite_jni.so"
CLASSPATH_GOAL = "org.apache.maven.plugins:maven-dependency-plugin:3.11.0:build-classpath"


def run(*command, **options):
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, errors="replace", **options
    )
    assert done.returncode == 0, (done.stdout + done.stderr)[-4000:]
    return done.stdout


@dataclass(frozen=True)
class Desktop:
    folder: Path
    class_path: str

    @classmethod
    def build(cls, folder):
        tools = Tools.find()
        _, generated = compiling.link(tools, APP_ID, folder)
        app = compiling.compile_java(tools, java_files() + generated, folder)
        run("mvn", "-q", "-B", "-f", JVM / "pom.xml", CLASSPATH_GOAL, f"-Dmdep.outputFile={folder / 'jars'}")
        class_path = os.pathsep.join([*map(str, app), (folder / "jars").read_text()])
        sources = [*JVM.glob("*.java"), *androidx_stand_ins.write(folder)]
        options = [f"-J{compiling.QUICK_START}", "--release", "25", "-proc:none"]
        run("javac", *options, "-cp", class_path, "-d", app[0], *sources)
        _port_engine(folder)
        return cls(folder, class_path)

    def command(self, work, apk, classes, sdk=TARGET_SDK, **properties):
        """Runs JUnit classes on that APK's resources. Start it in `work`."""
        settings = work / "com/android/tools/test_config.properties"
        settings.parent.mkdir(parents=True)
        manifest = self.folder / "AndroidManifest.xml"
        settings.write_text(f"android_resource_apk={apk}\nandroid_merged_manifest={manifest}\n")
        (work / "robolectric.properties").write_text(f"sdk={sdk}\nqualifiers=w360dp-h740dp-xhdpi\n")
        properties |= {
            "java.io.tmpdir": work,
            "java.library.path": self.folder,
            "robolectric.graphicsMode": "NATIVE",
        }
        opens = [f"--add-opens=java.base/{each}=ALL-UNNAMED" for each in ("java.io", "jdk.internal.access")]
        return [
            *(
                "java",
                compiling.QUICK_START,
                "-XX:+UseSerialGC",
                "--enable-native-access=ALL-UNNAMED",
                *opens,
                "-cp",
                f"{work}{os.pathsep}{self.class_path}",
            ),
            *(f"-D{name}={value}" for name, value in properties.items()),
            *(f"org.edgeleaf.demo.{name}" for name in ("Launcher", *classes)),
        ]

    def junit(self, work, *arguments, **options):
        """Each test's failure, or an empty string."""
        print(run(*self.command(work, *arguments, **options), cwd=work, timeout=600))
        return {path.stem: path.read_text() for path in work.glob("*.outcome")}


def _port_engine(folder):
    """Point the engine's x86_64 Android build at glibc, and at bionic.c for what glibc lacks."""
    engine, shim = folder / ENGINE, folder / "libbionic.so"
    with zipfile.ZipFile(downloads.ENGINE.fetch()) as archive:
        engine.write_bytes(archive.read(f"jni/x86_64/{ENGINE}"))
    (folder / "versions").write_text("LIBC { global: *; };")
    run(
        "gcc",
        "-std=gnu23",
        "-shared",
        "-fPIC",
        JVM / "bionic.c",
        "-o",
        shim,
        f"-Wl,--version-script={folder / 'versions'},--no-as-needed",
        "-lm",
    )

    def symbols(which, library):
        return {line.split("@")[0] for line in run("nm", "-Dj", which, library).split()}

    from_glibc = symbols("--undefined-only", engine) - symbols("--defined-only", shim)
    run("patchelf", *(word for name in from_glibc for word in ("--clear-symbol-version", name)), engine)
    for library in ("libc.so", "libm.so", "libdl.so", "liblog.so"):
        run("patchelf", "--replace-needed", library, shim, engine)
