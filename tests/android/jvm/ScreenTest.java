package org.edgeleaf.demo;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertNotSame;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertTrue;
import static org.robolectric.Shadows.shadowOf;

import android.app.Activity;
import android.content.Intent;
import android.view.View;
import android.widget.ProgressBar;
import android.widget.TextView;
import java.io.File;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.edgeleaf.demo.bench.BenchActivity;
import org.junit.After;
import org.junit.Before;
import org.junit.Test;
import org.junit.runner.RunWith;
import org.robolectric.Robolectric;
import org.robolectric.RobolectricTestRunner;
import org.robolectric.shadows.ShadowLooper;

@RunWith(RobolectricTestRunner.class)
public class ScreenTest {
    private Driver user;

    @Before
    public void openApp() {
        user = new Driver();
    }

    @After
    public void closeApp() {
        user.close();
    }

    @Test
    public void aPickedPhotoShowsItsClassesAndTime() throws Exception {
        user.screenshot("start");
        user.pick(R.id.pick, "red.png");
        assertEquals(Vectors.RED, user.text(R.id.headline));
        assertEquals("91%", user.text(R.id.percent));
        assertTrue(user.text(R.id.time).matches("[0-9.]+ ms"));
        user.screenshot("answer");
    }

    @Test
    public void anUnsurePhotoShowsItsReasonAndNoClass() throws Exception {
        user.pick(R.id.import_model, "familiar.tflite");
        Map<String, Integer> reasons = Map.of("blue-good", R.string.unsure_foreign, "red-dark", R.string.unsure_dark,
                "red-blurred", R.string.unsure_blurred, "grey-good", R.string.unsure_between);
        for (String name : reasons.keySet()) {
            user.pick(R.id.pick, "answer-" + name + ".png");
            assertEquals("Not sure, retake", user.text(R.id.headline));
            assertEquals(name, user.string(reasons.get(name)), user.text(R.id.advice));
            assertNull(user.text(R.id.label));
            assertNull(user.text(R.id.percent));
            user.screenshot("unsure-" + name);
        }
        assertEquals("This plant, 4 leaves: not sure, add a leaf\n1 left out: not a leaf that this model knows\n"
                + "1 left out: too dark\n1 left out: too blurred", user.text(R.id.plant));
        user.pick(R.id.pick, "answer-red-good.png");
        assertEquals(Vectors.RED, user.text(R.id.label));
        assertNull(user.text(R.id.advice));
    }

    @Test
    public void aDiseasedLeafOutweighsHealthyOnes() {
        for (String leaf : List.of("green.png", "red.png", "green.png")) {
            user.pick(R.id.pick, leaf);
        }
        assertEquals("This plant, 3 leaves: " + Vectors.RED + ", 91%", user.text(R.id.plant));
        user.tap(R.id.new_plant);
        assertNull(user.text(R.id.plant));
    }

    @Test
    public void noLeafIsOutvotedByAClassThatMayBeHealthy() throws Exception {
        user.pick(R.id.import_model, "other.tflite");
        for (String leaf : List.of("green.png", "green.png", "green.png", "green.png", "red.png")) {
            user.pick(R.id.pick, leaf);
        }
        assertEquals("This plant, 5 leaves: not sure, add a leaf\nIts leaves show: Sound, Rot", user.text(R.id.plant));
        user.screenshot("two-classes");
    }

    @Test
    public void rotationKeepsTheAnswerAndButtonsStayLarge() throws Exception {
        user.pick(R.id.import_model, "other.tflite");
        user.pick(R.id.pick, "green.png");
        Activity upright = user.activity();
        assertButtonsAreLarge();
        user.rotate();
        assertNotSame(upright, user.activity());
        assertEquals("This plant, 1 leaf: Sound, 83%", user.text(R.id.plant));
        assertEquals(83, user.activity().<ProgressBar>findViewById(R.id.bar).getProgress());
        assertButtonsAreLarge();
        user.screenshot("landscape");
    }

    @Test
    public void anImportLastsUntilTheBuiltInModelIsChosen() {
        user.pick(R.id.pick, "red.png");
        user.pick(R.id.import_model, "other.zip");
        assertNull(user.text(R.id.plant));
        reopenApp();
        user.pick(R.id.pick, "red.png");
        assertEquals("Rot", user.text(R.id.headline));
        user.tap(R.id.built_in);
        assertEquals("colours · float32", user.text(R.id.model));
    }

    @Test
    public void aBadPackageGivesAMessageAndThePreviousModelKeepsWorking() throws Exception {
        user.pick(R.id.import_model, "other.tflite");
        for (String name : Vectors.matching("", Vectors.REFUSED)) {
            user.pick(R.id.import_model, name);
            int message = name.startsWith("newer") ? R.string.newer_package
                    : name.startsWith("unsupported") ? R.string.unsupported_package : R.string.damaged_package;
            assertEquals(name, user.string(message), user.text(R.id.message));
            user.pick(R.id.pick, "red.png");
            assertEquals("Rot", user.text(R.id.headline));
            assertNull(user.text(R.id.message));
        }
        for (String name : List.of("edited-manifest.zip", "edited-labels.zip")) {
            user.pick(R.id.import_model, name);
            assertEquals(name, user.string(R.string.damaged_package), user.text(R.id.message));
        }
        user.pick(R.id.import_model, "damaged-bit.tflite");
        user.screenshot("damaged");
        assertEquals(List.of("imported.tflite"), List.of(user.activity().getFilesDir().list()));
        reopenApp();
        assertEquals("other · float32", user.text(R.id.model));
    }

    @Test
    public void anImportThatRotsFallsBackOnTheBuiltInModel() throws Exception {
        Files.writeString(new File(user.activity().getFilesDir(), "imported.tflite").toPath(), "rot");
        reopenApp();
        assertEquals(user.string(R.string.import_lost), user.text(R.id.message));
        assertEquals("colours · float32", user.text(R.id.model));
    }

    @Test
    public void anUnreadablePhotoGivesAMessageAndLosesNothing() {
        for (String name : List.of("unreadable-text.jpg", "unreadable-half.jpg", "absent.jpg")) {
            user.pick(R.id.pick, "green.png");
            user.pick(R.id.pick, name);
            assertEquals(name, user.string(R.string.unreadable_photo), user.text(R.id.message));
        }
        assertEquals("This plant, 3 leaves: Healthy, 83%", user.text(R.id.plant));
    }

    @Test
    public void theBenchmarkScreenTimesTheCpuAndSaysThatThereIsNoGpu() throws Exception {
        user.tap(R.id.benchmark);
        Intent opened = shadowOf(user.activity()).getNextStartedActivity();
        assertEquals(BenchActivity.class.getName(), opened.getComponent().getClassName());
        Activity bench = Robolectric.buildActivity(BenchActivity.class, opened).setup().get();
        View start = bench.findViewById(R.id.start);
        start.performClick();
        while (!start.isEnabled()) {
            Thread.sleep(50);
            ShadowLooper.idleMainLooper();
        }
        String report = bench.<TextView>findViewById(R.id.report).getText().toString();
        assertTrue(report, report.matches("(?s).*CPU: XNNPACK.*p99.*1 thread: .*The GPU delegate did not load.*"));
        Driver.screenshot(bench, "benchmark");
    }

    private void reopenApp() {
        closeApp();
        openApp();
    }

    private void assertButtonsAreLarge() {
        float least = 56 * user.activity().getResources().getDisplayMetrics().density;
        int[] buttons = {R.id.camera, R.id.pick, R.id.new_plant, R.id.import_model, R.id.built_in, R.id.benchmark};
        for (int id : buttons) {
            View button = user.activity().findViewById(id);
            assertTrue(user.text(id), Math.min(button.getWidth(), button.getHeight()) >= least);
        }
    }
}
