package org.edgeleaf.demo;

import static org.junit.Assert.assertTrue;

import java.nio.file.Path;
import java.util.List;
import org.junit.Test;
import org.junit.runner.RunWith;
import org.robolectric.RobolectricTestRunner;

@RunWith(RobolectricTestRunner.class)
public class LabelsTest {
    @Test
    public void agreesWithPython() throws Exception {
        List<Expected> all = Expected.read(Path.of("answers.tsv"));
        long labels = all.stream().filter(each -> each.label.equals(each.ours.label)).count();
        long reasons = all.stream().filter(each -> each.reason.equals(each.ourReason())).count();
        String result = "Python's label on " + labels + " and reason on " + reasons + " of " + all.size() + " photos";
        System.out.println(result);
        // The two engines' int8 kernels round differently, which can move a photo across a threshold.
        assertTrue(result, Math.min(labels, reasons) >= 0.995 * all.size());
    }
}
