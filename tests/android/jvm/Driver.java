package org.edgeleaf.demo;

import static org.junit.Assert.assertTrue;
import static org.robolectric.Shadows.shadowOf;

import android.app.Activity;
import android.content.Intent;
import android.graphics.Bitmap;
import android.graphics.Canvas;
import android.net.Uri;
import android.view.View;
import android.widget.TextView;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import org.robolectric.Robolectric;
import org.robolectric.RuntimeEnvironment;
import org.robolectric.android.controller.ActivityController;
import org.robolectric.shadows.ShadowLooper;

/** A user's hands and eyes on the main screen. */
final class Driver implements AutoCloseable {
    final ActivityController<MainActivity> controller = Robolectric.buildActivity(MainActivity.class).setup();

    Driver() {
        settle();
    }

    MainActivity activity() {
        return controller.get();
    }

    /** Lets the worker and the UI thread answer each other until both are done. */
    void settle() {
        Scanner scanner = (Scanner) activity().onRetainNonConfigurationInstance();
        for (int round = 0; round < 3; round++) {
            shadowOf(scanner.worker.getLooper()).idle();
            ShadowLooper.idleMainLooper();
        }
    }

    void tap(int id) {
        View button = activity().findViewById(id);
        assertTrue(button.isShown() && button.isEnabled() && button.performClick());
        settle();
    }

    void pick(int button, Uri file) {
        tap(button);
        Intent picker = shadowOf(activity()).getNextStartedActivityForResult().intent;
        shadowOf(activity()).receiveResult(picker, Activity.RESULT_OK, new Intent().setData(file));
        settle();
    }

    void pick(int button, String vector) {
        pick(button, Vectors.uri(vector));
    }

    void rotate() {
        RuntimeEnvironment.setQualifiers("+land");
        controller.configurationChange().visible();
        settle();
    }

    /** Null when the view is hidden. */
    String text(int id) {
        TextView view = activity().findViewById(id);
        return view.isShown() ? view.getText().toString() : null;
    }

    String string(int id) {
        return activity().getString(id);
    }

    void screenshot(String name) throws IOException {
        screenshot(activity(), name);
    }

    static void screenshot(Activity activity, String name) throws IOException {
        View window = activity.getWindow().getDecorView();
        Bitmap bitmap = Bitmap.createBitmap(window.getWidth(), window.getHeight(), Bitmap.Config.ARGB_8888);
        window.draw(new Canvas(bitmap));
        try (OutputStream file = new FileOutputStream(name + ".png")) {
            bitmap.compress(Bitmap.CompressFormat.PNG, 100, file);
        }
    }

    @Override
    public void close() {
        controller.close();
    }
}
