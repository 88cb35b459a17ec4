package org.edgeleaf.demo;

import static org.junit.Assert.assertTrue;

import android.net.Uri;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.edgeleaf.LeafClassifier;
import org.junit.Test;
import org.junit.runner.RunWith;
import org.robolectric.RobolectricTestRunner;
import org.robolectric.RuntimeEnvironment;

@RunWith(RobolectricTestRunner.class)
public class LabelsTest {
    @Test
    public void agreesWithPython() throws Exception {
        List<String> lines = Files.readAllLines(Path.of("labels.tsv"));
        int same = 0;
        try (LeafClassifier classifier = LeafClassifier.fromFile(new File(System.getProperty("model")))) {
            for (String line : lines) {
                String[] photoAndLabel = line.split("\t");
                Uri photo = Uri.fromFile(new File(photoAndLabel[0]));
                String label = classifier.classify(RuntimeEnvironment.getApplication(), photo).label;
                same += label.equals(photoAndLabel[1]) ? 1 : 0;
            }
        }
        String result = "Python's label on " + same + " of " + lines.size() + " photos";
        System.out.println(result);
        assertTrue(result, same >= 0.995 * lines.size());
    }
}
