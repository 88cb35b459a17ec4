"""The Android demo app with a package inside: as an APK built without Gradle, or as a Gradle project."""
