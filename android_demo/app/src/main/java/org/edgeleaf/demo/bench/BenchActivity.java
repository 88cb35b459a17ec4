package org.edgeleaf.demo.bench;

import android.app.Activity;
import android.os.Bundle;
import android.view.View;
import android.widget.TextView;
import java.io.IOException;
import java.io.InterruptedIOException;
import org.edgeleaf.demo.ModelStore;
import org.edgeleaf.demo.R;
import org.json.JSONException;
import org.json.JSONObject;

/** Times the current model and shows the result. */
public class BenchActivity extends Activity implements View.OnClickListener, Progress {
    private Thread worker;

    @Override
    protected void onCreate(Bundle saved) {
        super.onCreate(saved);
        setContentView(R.layout.bench);
        findViewById(R.id.start).setOnClickListener(this);
    }

    @Override
    protected void onDestroy() {
        if (worker != null) {
            worker.interrupt();
        }
        super.onDestroy();
    }

    @Override
    public void onClick(View start) {
        show(getString(R.string.bench_running), false);
        worker = new Thread("benchmark") {
            @Override
            public void run() {
                try {
                    show(Report.text(getResources(), measure()), true);
                } catch (IOException | JSONException | RuntimeException | LinkageError | OutOfMemoryError error) {
                    onFailure(error);
                }
            }
        };
        worker.start();
    }

    @Override
    public void at(String step) throws IOException {
        if (Thread.interrupted()) {
            throw new InterruptedIOException("its screen was closed");
        }
    }

    @Override
    public void fallBackOn(JSONObject measurements) throws IOException {}

    JSONObject measure() throws IOException, JSONException {
        return new Steps(new Job(new ModelStore(this).current()), new Phone(this), this).measure();
    }

    void onFailure(Throwable error) {
        show(getString(R.string.bench_failed, error), true);
    }

    private void show(final String text, final boolean finished) {
        runOnUiThread(new Runnable() {
            @Override
            public void run() {
                BenchActivity.this.<TextView>findViewById(R.id.report).setText(text);
                findViewById(R.id.start).setEnabled(finished);
            }
        });
    }
}
