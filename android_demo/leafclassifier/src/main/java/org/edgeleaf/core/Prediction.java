package org.edgeleaf.core;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The answer for one leaf, or for several leaves of one plant. */
public final class Prediction {
    public final String label;
    public final float confidence;
    /** Every label's probability, in the model's order. */
    public final Map<String, Float> probabilities;
    public final boolean unsure;
    /** Why it is unsure, or null. */
    public final Reason reason;
    /** 0 to 1, or null if the model has no such output. */
    public final Float familiarity;
    /** The time that resizing and inference took. */
    public final double milliseconds;
    /** For a plant: the other classes, but for healthy ones, that a leaf is sure of. */
    public final List<String> also;
    /** For a plant: how many photos were not used, for each reason. */
    public final Map<Reason, Integer> leftOut;
    final double betweenBelow;

    /** An answer that only a low confidence makes unsure. */
    public Prediction(List<String> labels, float[] values, double milliseconds) {
        this(labels, widened(values), null, null, Thresholds.BETWEEN_BELOW, milliseconds);
    }

    private Prediction(List<String> labels, double[] values, Float familiarity, Reason fault, double betweenBelow,
            double milliseconds) {
        this(labels, values, familiarity, fault, betweenBelow, milliseconds, Collections.<String>emptyList(),
                Collections.<Reason, Integer>emptyMap());
    }

    Prediction(List<String> labels, double[] values, Float familiarity, Reason fault, double betweenBelow,
            double milliseconds, List<String> also, Map<Reason, Integer> leftOut) {
        Map<String, Float> byLabel = new LinkedHashMap<>();
        for (int i = 0; i < values.length; i++) {
            byLabel.put(labels.get(i), (float) values[i]);
        }
        int best = likeliest(values);
        label = labels.get(best);
        confidence = (float) values[best];
        probabilities = Collections.unmodifiableMap(byLabel);
        reason = fault == null && values[best] < betweenBelow ? Reason.BETWEEN : fault;
        unsure = reason != null;
        this.familiarity = familiarity;
        this.betweenBelow = betweenBelow;
        this.milliseconds = milliseconds;
        this.also = Collections.unmodifiableList(also);
        this.leftOut = Collections.unmodifiableMap(leftOut);
    }

    /** The answer for the model's input {@code rgb} and its outputs, by the manifest's thresholds. */
    public static Prediction of(Manifest manifest, byte[] rgb, float[] values, Float familiarity, double milliseconds) {
        Thresholds limits = manifest.unsure;
        Reason fault = limits == null ? null : limits.faultIn(rgb, manifest.input, familiarity);
        double betweenBelow = limits == null ? Thresholds.BETWEEN_BELOW : limits.betweenBelow;
        return new Prediction(manifest.labels, widened(values), familiarity, fault, betweenBelow, milliseconds);
    }

    /** Whether the photo counts towards a plant's answer. One that is only between classes does. */
    public boolean usable() {
        return reason == null || reason == Reason.BETWEEN;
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

    /** One answer for a plant. Unusable photos are left out and counted. No leaf that may be diseased is outvoted. */
    public static Prediction combine(List<Prediction> leaves) {
        return Plant.combine(leaves);
    }

    static int likeliest(double[] values) {
        int best = 0;
        for (int i = 1; i < values.length; i++) {
            best = values[i] > values[best] ? i : best;
        }
        return best;
    }

    private static double[] widened(float[] values) {
        double[] wide = new double[values.length];
        for (int i = 0; i < values.length; i++) {
            wide[i] = values[i];
        }
        return wide;
    }
}
