package org.edgeleaf.core;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/** Several leaves as one answer: a mean, since a product would take them for independent evidence. */
final class Plant {
    private static final double CONVINCING = 0.8; // a diseased leaf this sure outweighs any number of healthy ones
    private static final Pattern NEGATED = Pattern.compile("(un|non|not)healthy|(?<![a-z])(un|non|not)[^a-z]+healthy");

    private Plant() {}

    static Prediction combine(List<Prediction> leaves) {
        if (leaves.isEmpty()) {
            throw new IllegalArgumentException("combine was given no leaves. Give at least one.");
        }
        List<String> labels = new ArrayList<>(leaves.get(0).probabilities.keySet());
        boolean diseased = false;
        boolean convincing = false;
        double milliseconds = 0;
        for (Prediction leaf : leaves) {
            if (!leaf.probabilities.keySet().equals(leaves.get(0).probabilities.keySet())) {
                throw new IllegalArgumentException("The leaves have different labels. Combine one model's answers.");
            }
            if (!leaf.unsure && !isHealthy(leaf.label)) {
                diseased = true;
                convincing |= leaf.confidence >= CONVINCING;
            }
            milliseconds += leaf.milliseconds;
        }
        List<Prediction> used = new ArrayList<>();
        for (Prediction leaf : leaves) {
            if (leaf.usable() && !(convincing && isHealthy(leaf.label))) { // a sick plant has healthy leaves too
                used.add(leaf);
            }
        }
        Reason fault = used.isEmpty() ? commonestReason(leaves) : null;
        used = used.isEmpty() ? leaves : used;
        double[] mean = probabilities(used, labels);
        if (diseased && isHealthy(labels.get(Prediction.likeliest(mean)))) {
            fault = Reason.BETWEEN;
        }
        return new Prediction(labels, mean, familiarity(used), fault, leaves.get(0).betweenBelow, milliseconds);
    }

    private static boolean isHealthy(String label) {
        String words = label.replaceAll("(?<=[a-z])(?=[A-Z])", " ").toLowerCase(Locale.ROOT);
        return words.contains("healthy") && !NEGATED.matcher(words).find();
    }

    private static Reason commonestReason(List<Prediction> leaves) {
        List<Reason> reasons = new ArrayList<>();
        for (Prediction leaf : leaves) {
            reasons.add(leaf.reason);
        }
        Reason commonest = Reason.FOREIGN;
        for (Reason each : Reason.values()) {
            if (Collections.frequency(reasons, each) > Collections.frequency(reasons, commonest)) {
                commonest = each;
            }
        }
        return commonest;
    }

    private static double[] probabilities(List<Prediction> leaves, List<String> labels) {
        double[] mean = new double[labels.size()];
        for (int i = 0; i < mean.length; i++) {
            for (Prediction leaf : leaves) {
                mean[i] += leaf.probabilities.get(labels.get(i));
            }
            mean[i] /= leaves.size();
        }
        return mean;
    }

    private static Float familiarity(List<Prediction> leaves) {
        double sum = 0;
        int count = 0;
        for (Prediction leaf : leaves) {
            if (leaf.familiarity != null) {
                sum += leaf.familiarity;
                count++;
            }
        }
        return count == 0 ? null : Float.valueOf((float) (sum / count));
    }
}
