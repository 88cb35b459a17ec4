"""What the build takes from Maven Central, pinned by hash and fetched once."""

from dataclasses import dataclass
from pathlib import Path

from edgeleaf.apps.pinned import download
from edgeleaf_export.cache import cache_folder

CENTRAL = "https://repo.maven.apache.org/maven2"
FOLDER = "android-downloads"


@dataclass(frozen=True)
class Artifact:
    coordinates: str  # group:name:version:extension
    sha256: str

    def fetch(self) -> Path:
        group, name, version, extension = self.coordinates.split(":")
        path = cache_folder(FOLDER) / f"{name}-{version}.{extension}"
        address = f"{CENTRAL}/{group.replace('.', '/')}/{name}/{version}/{path.name}"
        return download(address, path, self.sha256, f"Run again, or put that file in {path.parent}.")


DX = Artifact(
    "com.jakewharton.android.repackaged:dalvik-dx:16.0.1:jar",
    "1e4b645628e3bdb097b5331d669e177ef235a551582a8c646dbe36865e541907",
)
# The oldest Android that the app supports, so that a call which it lacks does not compile.
ANDROID_8 = Artifact(
    "org.robolectric:android-all:8.0.0_r4-robolectric-r1:jar",
    "3707dc100381e3bbcc57b85255fd313ae20875fc65cf3130c47e86f044ad77f0",
)
ENGINE = Artifact(
    "org.tensorflow:tensorflow-lite:2.16.1:aar",
    "34b065817e294e7dd3569504e8b9454938ceae453b6a459da54d5f6e45d3c94e",
)
ENGINE_API = Artifact(
    "org.tensorflow:tensorflow-lite-api:2.16.1:aar",
    "885b95bc9e47a4aa5cf8e71523aed9b05e397cfef1ea09773f13fea8b649fcee",
)
GPU = Artifact(
    "org.tensorflow:tensorflow-lite-gpu:2.16.1:aar",
    "4440e44d295e0e13964d4fe9d9e8c3d2c3f870b92fcb7b945e45036acdfcd459",
)
# Only the options class. This version has every method that the delegate above calls.
GPU_API = Artifact(
    "org.tensorflow:tensorflow-lite-gpu-api:2.14.0:aar",
    "3e7cece2c5eaaf05f93d0399e7d86eee83bd818b037965cbe52291223acae286",
)
LIBRARIES = (ENGINE, ENGINE_API, GPU, GPU_API)
