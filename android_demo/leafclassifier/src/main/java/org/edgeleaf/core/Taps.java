package org.edgeleaf.core;

/** Pillow's bilinear filter along one axis, in its fixed point. It widens as it shrinks, so it antialiases. */
final class Taps {
    private static final int BITS = 22;

    final int from;
    final int to;
    private final int[] first;
    private final int[][] weights;

    Taps(int from, int to) {
        this.from = from;
        this.to = to;
        first = new int[to];
        weights = new int[to][];
        double scale = (double) from / to;
        double support = Math.max(scale, 1);
        for (int out = 0; out < to; out++) {
            double centre = (out + 0.5) * scale;
            first[out] = Math.max((int) (centre - support + 0.5), 0);
            double[] exact = new double[Math.min((int) (centre + support + 0.5), from) - first[out]];
            double sum = 0;
            for (int i = 0; i < exact.length; i++) {
                exact[i] = Math.max(0, 1 - Math.abs(first[out] + i + 0.5 - centre) / support);
                sum += exact[i];
            }
            weights[out] = new int[exact.length];
            for (int i = 0; i < exact.length; i++) {
                weights[out][i] = (int) (0.5 + exact[i] / sum * (1 << BITS));
            }
        }
    }

    /** RGB pixel {@code out} of the line that starts at {@code start} and has a pixel every {@code step}. */
    int blend(int out, int[] pixels, int start, int step) {
        int r = 1 << (BITS - 1);
        int g = r;
        int b = r;
        int at = start + first[out] * step;
        for (int weight : weights[out]) {
            int pixel = pixels[at];
            r += (pixel >> 16 & 255) * weight;
            g += (pixel >> 8 & 255) * weight;
            b += (pixel & 255) * weight;
            at += step;
        }
        return Math.min(r >> BITS, 255) << 16 | Math.min(g >> BITS, 255) << 8 | Math.min(b >> BITS, 255);
    }
}
