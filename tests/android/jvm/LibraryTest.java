package org.edgeleaf.demo;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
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
import org.edgeleaf.core.Resizer;
import org.edgeleaf.core.Size;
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
            String[] parts = name.split("@");
            Size size = new Size(Integer.parseInt(parts[1]), Integer.parseInt(parts[2]));
            Picture picture = Pictures.decode(context, Vectors.uri("resize/" + parts[0]), size);
            byte[] pixels = resizers.computeIfAbsent(parts[1], key -> new Resizer(size)).resize(picture);
            differences.put(name, largestDifference("resize/" + name, pixels));
        }
        System.out.println("Largest differences from Python: " + differences);
        differences.values().removeIf(difference -> difference <= 1);
        assertEquals(Map.of(), differences);
    }

    @Test
    public void aLargePhotoIsSubsampledAndBuffersAreReused() throws Exception {
        Size size = new Size(224, 224);
        Picture picture = Pictures.decode(context, Vectors.uri("resize/12MP-1.jpg"), size);
        assertEquals(4032 / 8, picture.width);
        Resizer resizer = new Resizer(size);
        assertSame(resizer.resize(picture), resizer.resize(picture));
    }

    @Test
    public void cameraFramesAreTurnedUpright() throws Exception {
        byte[] ycbcr = Files.readAllBytes(Vectors.file("frame.yuv").toPath());
        for (int colourStride : new int[] {1, 2}) {
            for (int degrees = -90; degrees < 360; degrees += 90) {
                Picture frame = Pictures.of(new Frame(ycbcr, colourStride), degrees);
                byte[] pixels = new Resizer(new Size(128, 96)).resize(frame);
                int difference = largestDifference("frame@" + (degrees + 360) % 360, pixels);
                // Pillow truncates its colour conversion and turns first, and each can move a value by one.
                assertTrue(degrees + " degrees differ by " + difference, difference <= 2);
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
    public void leavesAreAveraged() {
        List<String> labels = List.of("a", "b");
        Prediction plant = Prediction.combine(List.of(
                new Prediction(labels, new float[] {0.6f, 0.4f}, 1),
                new Prediction(labels, new float[] {0.1f, 0.9f}, 2)));
        assertEquals("b", plant.label);
        assertEquals(0.65, plant.confidence, 1e-6);
    }

    @Test
    public void badPackagesAreRefused() {
        for (String name : Vectors.matching("", "damaged-.*|newer.*")) {
            LeafException error =
                    assertThrows(name, LeafException.class, () -> LeafClassifier.fromFile(Vectors.file(name)));
            assertEquals(name, name.startsWith("newer") ? "NEWER_PACKAGE" : "DAMAGED_PACKAGE", error.kind.name());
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
