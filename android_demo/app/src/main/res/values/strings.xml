<?xml version="1.0" encoding="utf-8"?>
<resources>
    <string name="app_name">Edgeleaf</string>
    <string name="loading">Loading the model…</string>
    <string name="no_model">No model</string>
    <string name="model_title">%1$s · %2$s</string>
    <string name="start_hint">Fill the picture with one leaf</string>
    <string name="photo_description">The last leaf</string>
    <string name="open_camera">Camera</string>
    <string name="take_photo">Take photo</string>
    <string name="pick_photo">Pick photo</string>
    <string name="new_plant">New plant</string>
    <string name="import_model">Import model</string>
    <string name="built_in_model">Built-in model</string>
    <string name="benchmark">Benchmark</string>

    <string name="unsure">Not sure, retake</string>
    <string name="unsure_foreign">This does not look like a leaf that the model knows. Fill the picture with one leaf of the crop that it was made for.</string>
    <string name="unsure_dark">The photo is too dark. Move into daylight, or light the leaf.</string>
    <string name="unsure_blurred">The photo is too blurred. Hold the phone and the leaf still, a little further apart.</string>
    <string name="unsure_between">The leaf could be more than one thing. Move closer to any marks, or add another leaf of this plant.</string>
    <string name="percent">%1$.0f%%</string>
    <string name="time">%1$.1f ms</string>
    <string name="plant_answer">%1$s, %2$.0f%%</string>
    <string name="plant_unsure">not sure, add a leaf</string>
    <string name="plant_seen">Its leaves show: %1$s</string>
    <string name="plant_left_out">%1$d left out: %2$s</string>
    <plurals name="plant">
        <item quantity="one">This plant, %1$d leaf: %2$s</item>
        <item quantity="other">This plant, %1$d leaves: %2$s</item>
    </plurals>

    <string name="damaged_package">That package is damaged or edited, or is not an edgeleaf package. Pick its model.tflite or its zip again. The model has not changed.</string>
    <string name="newer_package">That package is newer than this app. Update the app. The model has not changed.</string>
    <string name="unsupported_package">That model takes handcrafted features that only the Python runtime computes, so it cannot run on a phone. Pick another package. The model has not changed.</string>
    <string name="import_failed">That file could not be copied. Check that the phone has free space. The model has not changed.</string>
    <string name="import_lost">The imported model no longer opens, so the built-in one is in use. Import it again.</string>
    <string name="model_failed">The built-in model does not open on this phone. Import a model, or install the app again.</string>
    <string name="unreadable_photo">That photo cannot be read. Pick another.</string>
    <string name="camera_denied">The camera is not allowed. Allow it in Settings, or pick a photo.</string>
    <string name="camera_failed">The camera is missing or in use. Close other camera apps, or pick a photo.</string>
    <string name="no_picker">This phone has no app for picking files.</string>

    <string name="bench_hint">Times the current model on the CPU, and on the GPU where it loads. Keep this screen open.</string>
    <string name="bench_start">Start</string>
    <string name="bench_running">Measuring…</string>
    <string name="bench_emulated">This is an emulator. Its times say nothing about a phone.</string>
    <string name="bench_failed">The benchmark failed: %1$s</string>
    <string name="bench_latency">%1$s\np50 %2$.2f ms · p90 %3$.2f ms · p99 %4$.2f ms</string>
    <plurals name="bench_throughput">
        <item quantity="one">%1$d thread: %2$.0f photos/s</item>
        <item quantity="other">%1$d threads: %2$.0f photos/s</item>
    </plurals>
</resources>
