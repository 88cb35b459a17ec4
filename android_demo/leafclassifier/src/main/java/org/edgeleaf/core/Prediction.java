package org.edgeleaf.core;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The answer for one leaf, or for several leaves of one plant. */
public final class Prediction {
    private static final float UNSURE_BELOW = 0.5f; // the top class is then less likely than the others together

    public final String label;
    public final float confidence;
    /** Every label's probability, in the model's order. */
    public final Map<String, Float> probabilities;
    public final boolean unsure;
    /** The time that resizing and inference took. */
    public final double milliseconds;

    public Prediction(List<String> labels, float[] values, double milliseconds) {
        Map<String, Float> byLabel = new LinkedHashMap<>();
        int best = 0;
        for (int i = 0; i < values.length; i++) {
            byLabel.put(labels.get(i), values[i]);
            best = values[i] > values[best] ? i : best;
        }
        label = labels.get(best);
        confidence = values[best];
        probabilities = Collections.unmodifiableMap(byLabel);
        unsure = confidence < UNSURE_BELOW;
        this.milliseconds = milliseconds;
    }

    /** The {@code count} likeliest labels, likeliest first. */
    public List<String> top(int count) {
        List<String> labels = new ArrayList<>(probabilities.keySet());
        Collections.sort(labels, new Comparator<String>() {
            @Override
            public int compare(String one, String other) {
                return probabilities.get(other).compareTo(probabilities.get(one));
            }
        });
        return labels.subList(0, Math.min(count, labels.size()));
    }

    /** The mean of one model's answers. A product would treat leaves of one plant as independent evidence. */
    public static Prediction combine(List<Prediction> leaves) {
        List<String> labels = new ArrayList<>(leaves.get(0).probabilities.keySet());
        float[] mean = new float[labels.size()];
        double milliseconds = 0;
        for (Prediction leaf : leaves) {
            for (int i = 0; i < mean.length; i++) {
                mean[i] += leaf.probabilities.get(labels.get(i)) / leaves.size();
            }
            milliseconds += leaf.milliseconds;
        }
        return new Prediction(labels, mean, milliseconds);
    }
}
