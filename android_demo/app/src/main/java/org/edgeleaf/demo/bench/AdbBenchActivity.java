package org.edgeleaf.demo.bench;

import android.os.Bundle;
import android.util.Log;
import android.view.View;
import android.view.WindowManager;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.zip.ZipFile;
import org.edgeleaf.demo.R;
import org.json.JSONException;
import org.json.JSONObject;

/**
 * Runs the job that {@code edgeleaf bench} pushed. It is an activity because Android schedules a foreground app
 * as it will the real one. It answers in the app's media folder, which adb can read on every version.
 */
public final class AdbBenchActivity extends BenchActivity {
    private static final double BEAT_MS = 5000;

    private volatile boolean leftForeground;
    private long lastBeat;
    private int beats;

    @Override
    protected void onCreate(Bundle saved) {
        super.onCreate(saved);
        getWindow().addFlags(
                WindowManager.LayoutParams.FLAG_SHOW_WHEN_LOCKED | WindowManager.LayoutParams.FLAG_TURN_SCREEN_ON);
        View start = findViewById(R.id.start);
        start.setVisibility(View.GONE);
        if (saved == null) { // Android restarts an app that crashed, and the desktop must see the crash
            onClick(start);
        } else {
            onFailure(new IllegalStateException("Android restarted it"));
        }
    }

    @Override
    protected void onStop() {
        leftForeground = true;
        super.onStop();
    }

    @Override
    protected void onResume() {
        super.onResume();
        leftForeground &= beats > 1; // waking the screen stops an activity once, at its start
    }

    @Override
    public void at(String step) throws IOException {
        super.at(step);
        if (beats == 0 || Timing.millisecondsSince(lastBeat) > BEAT_MS) {
            lastBeat = System.nanoTime();
            write("state", "running " + ++beats + " " + step);
        }
    }

    @Override
    public void fallBackOn(JSONObject measurements) throws IOException {
        write("result.json", measurements == null ? "" : measurements.toString());
    }

    @Override
    JSONObject measure() throws IOException, JSONException {
        try (ZipFile zip = new ZipFile(getIntent().getStringExtra("job"))) {
            JSONObject found = new Steps(new Job(zip), new Phone(this), this).measure();
            if (leftForeground) {
                found.getJSONArray("notes").put("The app left the foreground, where Android slows it. Run again.");
            }
            write("result.json", found.toString());
            write("state", "done");
            return found;
        }
    }

    @Override
    void onFailure(Throwable error) {
        super.onFailure(error);
        try {
            write("state", "failed " + error);
        } catch (IOException unwritable) {
            Log.e("edgeleaf", "Cannot report " + error, unwritable);
        }
    }

    private void write(String name, String text) throws IOException {
        File folder = getExternalMediaDirs()[0];
        if (folder == null) {
            throw new IOException("The phone's shared storage is not mounted.");
        }
        Path draft = Files.write(new File(folder, name + ".part").toPath(), text.getBytes(StandardCharsets.UTF_8));
        Files.move(draft, draft.resolveSibling(name), StandardCopyOption.ATOMIC_MOVE);
    }
}
