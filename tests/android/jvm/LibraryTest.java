package org.edgeleaf.demo;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertSame;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import android.content.Context;
import android.graphics.Bitmap;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.edgeleaf.LeafClassifier;
import org.edgeleaf.Pictures;
import org.edgeleaf.core.LeafException;
import org.edgeleaf.core.Picture;
import org.edgeleaf.core.Prediction;
import org.edgeleaf.core.Resize;
import org.edgeleaf.core.Resizer;
import org.junit.Test;
import org.junit.runner.RunWith;
import org.robolectric.RobolectricTestRunner;
import org.robolectric.RuntimeEnvironment;

@RunWith(RobolectricTestRunner.class)
public class LibraryTest {
    private final Context context = RuntimeEnvironment.getApplication();

    @Test
    public void photosBecomePythonsPixels() throws Exception {
        Map<String, Integer> differences = new TreeMap<>();
        Map<String, Resizer> resizers = new TreeMap<>(); // shared, so that stale buffers would show
        for (String name : Vectors.matching("resize", ".*@.*")) {
            String[] photoAndWay = name.split("@", 2);
            Resize size = Vectors.resize(name);
            Picture picture = Pictures.decode(context, Vectors.uri("resize/" + photoAndWay[0]), size);
            byte[] pixels = resizers.computeIfAbsent(photoAndWay[1], key -> new Resizer(size)).resize(picture);
            differences.put(name, largestDifference("resize/" + name, pixels));
        }
        differences.values().removeIf(difference -> difference == 0);
        System.out.println("Largest differences from Python: " + differences);
        differences.values().removeIf(difference -> difference <= 1);
        assertEquals(Map.of(), differences);
    }

    @Test
    public void aLargePhotoIsSubsampledAndBuffersAreReused() throws Exception {
        Resize size = new Resize(224, 224);
        Picture picture = Pictures.decode(context, Vectors.uri("resize/12MP-1.jpg"), size);
        assertEquals(4032 / 8, picture.width);
        Resizer resizer = new Resizer(size);
        assertSame(resizer.resize(picture), resizer.resize(picture));
    }

    @Test
    public void cameraFramesAreTurnedUpright() throws Exception {
        byte[] ycbcr = Files.readAllBytes(Vectors.file("frame.yuv").toPath());
        for (int colourStride : new int[] {1, 2}) {
            Frame frame = new Frame(ycbcr, colourStride);
            for (int degrees = -90; degrees < 360; degrees += 90) {
                String ways = colourStride == 1 ? "@.*@bilinear@squash.*" : "@.*";
                for (String name : Vectors.matching("", "frame" + (degrees + 360) % 360 + ways)) {
                    byte[] pixels = new Resizer(Vectors.resize(name)).resize(Pictures.of(frame, degrees));
                    int difference = largestDifference(name, pixels);
                    // Pillow truncates its colour conversion, and a filter can round that to two.
                    assertTrue(name + " differs by " + difference, difference <= 2);
                }
            }
        }
    }

    @Test
    public void aBitmapAUriAndAFrameAreClassified() throws Exception {
        try (LeafClassifier classifier = LeafClassifier.fromAsset(context, "model.tflite")) {
            Prediction red = classifier.classify(context, Vectors.uri("red.png"));
            assertEquals(List.of(Vectors.RED, "Healthy", "Mildiú"), red.top(5));
            assertEquals(1 / (1 + Math.exp(-2.8) + Math.exp(-3.2)), red.confidence, 1e-4);
            assertFalse(red.unsure);
            assertTrue(classifier.classify(context, Vectors.uri("grey.png")).unsure);
            Bitmap blue = Bitmap.createBitmap(50, 70, Bitmap.Config.RGB_565);
            blue.eraseColor(0xff0000ff);
            assertEquals("Mildiú", classifier.classify(blue).label);
            assertEquals("Healthy", classifier.classify(Frame.filled(140, 90, 70), 90).label);
            assertEquals(Vectors.RED, red.label); // a later answer does not change an earlier one
        }
    }

    @Test
    public void leavesAndPlantsGetPythonsAnswerAndReason() throws Exception {
        for (Expected python : Expected.read(Vectors.file("answers.tsv").toPath())) {
            assertEquals(python.line, python.reason, python.ourReason());
            assertEquals(python.line, python.notes, python.ourNotes());
            assertEquals(python.line, python.label, python.ours.label);
            assertEquals(python.line, python.confidence, python.ours.confidence, 1e-4);
            if (python.familiarity == null) {
                assertNull(python.line, python.ours.familiarity);
            } else {
                assertEquals(python.line, python.familiarity, python.ours.familiarity, 1e-4);
            }
        }
    }

    @Test
    public void leavesAreAveraged() {
        List<String> labels = List.of("a", "b");
        Prediction plant = Prediction.combine(List.of(
                new Prediction(labels, new float[] {0.6f, 0.4f}, 1),
                new Prediction(labels, new float[] {0.1f, 0.9f}, 2)));
        assertEquals("b", plant.label);
        assertEquals(0.65, plant.confidence, 1e-6);
        Prediction stranger = new Prediction(List.of("a", "c"), new float[] {1, 0}, 1);
        assertThrows(IllegalArgumentException.class, () -> Prediction.combine(List.of(plant, stranger)));
        assertThrows(IllegalArgumentException.class, () -> Prediction.combine(List.of()));
    }

    @Test
    public void badPackagesAreRefused() {
        for (String name : Vectors.matching("", Vectors.REFUSED)) {
            LeafException error =
                    assertThrows(name, LeafException.class, () -> LeafClassifier.fromFile(Vectors.file(name)));
            assertEquals(name, name.split("[-.]")[0].toUpperCase() + "_PACKAGE", error.kind.name());
        }
    }

    private static int largestDifference(String expectedFile, byte[] pixels) throws Exception {
        byte[] expected = Files.readAllBytes(Vectors.file(expectedFile).toPath());
        assertEquals(expected.length, pixels.length);
        int largest = 0;
        for (int i = 0; i < pixels.length; i++) {
            largest = Math.max(largest, Math.abs((expected[i] & 255) - (pixels[i] & 255)));
        }
        return largest;
    }
}
