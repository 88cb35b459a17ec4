package org.edgeleaf.core;

import org.json.JSONException;
import org.json.JSONObject;

/** When an answer is unsure: the manifest's limits, and the rules of the package format. */
final class Thresholds {
    static final double BETWEEN_BELOW = 0.5; // the top class is then less likely than the others together
    private static final int BLANK = 9; // a mean squared change up to this is only grain, or a gradient
    private static final int LINES = 8; // every eighth row and column is enough to judge a photo by

    final double betweenBelow;
    private final double foreignBelow;
    private final double lookUpTo;
    private final double darkBelow;
    private final double blurredBelow;
    private final double noiseAbove;

    Thresholds(JSONObject json) throws JSONException {
        betweenBelow = json.getDouble("between_below");
        foreignBelow = json.getDouble("foreign_below");
        lookUpTo = json.getDouble("look_up_to");
        darkBelow = json.getDouble("dark_below");
        blurredBelow = json.getDouble("blurred_below");
        noiseAbove = json.getDouble("noise_above");
    }

    /** Why the photo cannot be trusted, or null. */
    Reason faultIn(byte[] rgb, Size size, Float familiarity) {
        double across = sharpness(rgb, size.height, 3 * size.width, size.width, 3);
        boolean foreign = across > noiseAbove || familiarity != null && familiarity < foreignBelow;
        // A dark photo is unfamiliar too, so most photos are spared the other checks.
        if (!foreign && across >= blurredBelow && familiarity != null && familiarity > lookUpTo) {
            return null;
        }
        if (brightness(rgb, size) < darkBelow) {
            return Reason.DARK;
        }
        double down = sharpness(rgb, size.width, 3, size.height, 3 * size.width);
        if (Math.min(across, down) < blurredBelow) { // a shake blurs only one way
            return Reason.BLURRED;
        }
        return foreign ? Reason.FOREIGN : null;
    }

    /** The green level that a twentieth of the pixels reach, so that a leaf on black is not dark. */
    private static int brightness(byte[] rgb, Size size) {
        int[] counts = new int[256];
        int total = 0;
        for (int y = 0; y < size.height; y += LINES) {
            for (int x = 0; x < size.width; x += LINES, total++) {
                counts[green(rgb, 3 * (y * size.width + x))]++;
            }
        }
        int level = 0;
        for (int reached = counts[0]; reached <= total * 19 / 20; reached += counts[level]) {
            level++;
        }
        return level;
    }

    /** Along lines, change over one pixel against change over four: 1/16 in a blur, 1 in noise or a blank. */
    private static double sharpness(byte[] rgb, int lines, int lineStep, int length, int step) {
        long near = 1;
        long far = 1;
        long pairs = 0;
        for (int line = 0; line < lines; line += LINES) {
            near += change(rgb, line * lineStep, length - 1, step, step);
            far += change(rgb, line * lineStep, length - 4, step, 4 * step);
            pairs += Math.max(length - 4, 0);
        }
        return far - 1 <= BLANK * pairs ? 1 : (double) near / far;
    }

    private static long change(byte[] rgb, int start, int pairs, int step, int apart) {
        long sum = 0;
        for (int at = start; at < start + pairs * step; at += step) {
            int difference = green(rgb, at + apart) - green(rgb, at);
            sum += difference * difference;
        }
        return sum;
    }

    private static int green(byte[] rgb, int pixel) {
        return rgb[pixel + 1] & 255;
    }
}
