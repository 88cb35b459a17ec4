"""Robolectric reports to androidx.test, which is not on Maven Central. These classes take the reports."""

LIFECYCLE = "androidx.test.runner.lifecycle"
INTENT = "androidx.test.runner.intent"
INTERNAL = "androidx.test.internal"

# Full name -> the declaration, with NAME for the class's own.
CLASSES = {
    f"{LIFECYCLE}.Stage": """enum NAME {
        PRE_ON_CREATE, CREATED, STARTED, RESUMED, PAUSED, STOPPED, RESTARTED, DESTROYED
    }""",
    f"{LIFECYCLE}.ApplicationStage": "enum NAME { PRE_ON_CREATE, CREATED }",
    f"{INTENT}.IntentStubberRegistry": "class NAME { public static boolean isLoaded() { return false; } }",
    "androidx.test.platform.app.InstrumentationRegistry": """class NAME {
        private static android.app.Instrumentation kept;
        public static android.app.Instrumentation getInstrumentation() { return kept; }
        public static void registerInstance(android.app.Instrumentation it, android.os.Bundle b) {
            kept = it;
        }
    }""",
}
MONITORS = {
    ("lifecycle", "ActivityLifecycle"): f"signalLifecycleChange({LIFECYCLE}.Stage s, android.app.Activity a)",
    ("lifecycle", "ApplicationLifecycle"): (
        f"signalLifecycleChange(android.app.Application a, {LIFECYCLE}.ApplicationStage s)"
    ),
    ("intent", "Intent"): "signalIntent(android.content.Intent i)",
}
for (package, subject), report in MONITORS.items():
    monitor = f"androidx.test.runner.{package}.{subject}Monitor"
    CLASSES[monitor] = "interface NAME {}"
    CLASSES[f"{monitor}Registry"] = f"class NAME {{ public static void registerInstance({monitor} m) {{}} }}"
    CLASSES[f"{INTERNAL}.runner.{package}.{subject}MonitorImpl"] = (
        f"class NAME implements {monitor} {{ public void {report} {{}} }}"
    )


def write(folder):
    for full_name, declaration in CLASSES.items():
        package, _, name = full_name.rpartition(".")
        path = folder / f"{name}.java"
        path.write_text(f"package {package};\npublic {declaration.replace('NAME', name)}\n")
        yield path
