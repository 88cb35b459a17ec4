package org.edgeleaf.core;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Several leaves as one answer: a mean, since a product would take them for independent evidence. */
final class Plant {
    private static final double CONVINCING = 0.8; // a diseased leaf this sure outweighs any number of healthy ones
    private static final List<String> NEGATIONS =
            Arrays.asList("un", "non", "not", "no", "semi", "less", "partly", "partially", "almost", "nearly");

    private Plant() {}

    static Prediction combine(List<Prediction> leaves) {
        if (leaves.isEmpty()) {
            throw new IllegalArgumentException("combine was given no leaves. Give at least one.");
        }
        List<String> labels = new ArrayList<>(leaves.get(0).probabilities.keySet());
        List<String> suspect = new ArrayList<>();
        Map<Reason, Integer> leftOut = new EnumMap<>(Reason.class);
        int usable = 0;
        boolean convincing = false;
        double milliseconds = 0;
        for (Prediction leaf : leaves) {
            if (!leaf.probabilities.keySet().equals(leaves.get(0).probabilities.keySet())) {
                throw new IllegalArgumentException("The leaves have different labels. Combine one model's answers.");
            }
            if (!leaf.unsure && !isHealthy(leaf.label)) {
                suspect.add(leaf.label);
                convincing |= leaf.confidence >= CONVINCING;
            }
            if (leaf.usable()) {
                usable++;
            } else {
                leftOut.put(leaf.reason, leftOut.containsKey(leaf.reason) ? leftOut.get(leaf.reason) + 1 : 1);
            }
            milliseconds += leaf.milliseconds;
        }
        List<Prediction> used = new ArrayList<>();
        for (Prediction leaf : leaves) {
            if (leaf.usable() && !(convincing && isHealthy(leaf.label))) { // a sick plant has healthy leaves too
                used.add(leaf);
            }
        }
        used = used.isEmpty() ? leaves : used;
        double[] mean = probabilities(used, labels);
        // The likeliest class may be a healthy one under another name, so it never outvotes these.
        List<String> also = new ArrayList<>(labels);
        also.remove(Prediction.likeliest(mean));
        also.retainAll(suspect);
        Reason fault = 2 * usable < leaves.size() ? commonest(leftOut) : also.isEmpty() ? null : Reason.BETWEEN;
        return new Prediction(
                labels, mean, familiarity(used), fault, leaves.get(0).betweenBelow, milliseconds, also, leftOut);
    }

    /** Whether the label says so. One that does not may still be a healthy class, as "grape leaf" is. */
    private static boolean isHealthy(String label) {
        String spaced = label.replaceAll("(?<=[a-z])(?=[A-Z])", " ").toLowerCase(Locale.ROOT);
        List<String> words = Arrays.asList(spaced.split("[^a-z]+"));
        int at = words.indexOf("healthy");
        return at == 0 || at > 0 && !NEGATIONS.contains(words.get(at - 1));
    }

    private static Reason commonest(Map<Reason, Integer> counts) {
        Reason commonest = null;
        for (Reason each : counts.keySet()) {
            if (commonest == null || counts.get(each) > counts.get(commonest)) {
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
