package org.edgeleaf.demo;

import android.content.Context;
import android.net.Uri;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.edgeleaf.LeafClassifier;
import org.edgeleaf.core.Prediction;
import org.robolectric.RuntimeEnvironment;

/** A line that answer_vectors.py wrote: Python's answer for a leaf or a plant, beside the library's. */
final class Expected {
    final String line;
    final String label;
    final String reason;
    final double confidence;
    final Double familiarity;
    final String notes;
    final Prediction ours;

    private Expected(String line, Prediction ours) {
        String[] cells = line.split("\t");
        this.line = line;
        label = cells[2];
        reason = cells[3];
        confidence = Double.parseDouble(cells[4]);
        familiarity = cells[5].equals("None") ? null : Double.valueOf(cells[5]);
        notes = cells[6];
        this.ours = ours;
    }

    String ourReason() {
        return ours.unsure ? ours.reason.text : "None";
    }

    String ourNotes() {
        List<String> notes = new ArrayList<>(ours.also);
        ours.leftOut.forEach((why, count) -> notes.add(count + " " + why.text));
        return String.join("|", notes) + "|";
    }

    static List<Expected> read(Path file) throws IOException {
        Context context = RuntimeEnvironment.getApplication();
        Map<String, LeafClassifier> models = new HashMap<>();
        Map<String, Prediction> known = new HashMap<>();
        List<Expected> all = new ArrayList<>();
        for (String line : Files.readAllLines(file)) {
            String[] cells = line.split("\t");
            if (!models.containsKey(cells[0])) {
                models.put(cells[0], LeafClassifier.fromFile(new File(cells[0])));
            }
            List<Prediction> leaves = new ArrayList<>();
            for (String photo : cells[1].split("\\|")) {
                if (!known.containsKey(cells[0] + photo)) {
                    Uri uri = Uri.fromFile(new File(photo));
                    known.put(cells[0] + photo, models.get(cells[0]).classify(context, uri));
                }
                leaves.add(known.get(cells[0] + photo));
            }
            all.add(new Expected(line, leaves.size() == 1 ? leaves.get(0) : Prediction.combine(leaves)));
        }
        models.values().forEach(LeafClassifier::close);
        return all;
    }
}
