package org.edgeleaf.core;

/** A filter along one axis, in Pillow's fixed point. It widens as it shrinks, so it antialiases. */
final class Taps {
    private static final int BITS = 22;
    private static final int HALF = 1 << (BITS - 1);

    /** For each new pixel, the first stored pixel that it reads, and the weights from there on. */
    final int[] first;
    final int[][] weights;

    Taps(Axis axis, Filter filter) {
        first = new int[axis.to];
        weights = new int[axis.to][];
        // Pillow holds the bounds as floats, and steps to the nearest pixel by adding. Both decide ties.
        float start = (float) axis.start;
        double scale = (double) ((float) axis.end - start) / axis.to;
        double stepped = start + scale / 2;
        for (int out = 0; out < axis.to; out++, stepped += scale) {
            if (filter == Filter.NEAREST) {
                first[out] = axis.stored((int) stepped);
                weights[out] = new int[] {1 << BITS};
            } else {
                weigh(out, axis, filter, start + (out + 0.5) * scale, Math.max(scale, 1));
            }
        }
    }

    private void weigh(int out, Axis axis, Filter filter, double centre, double stretch) {
        int low = Math.max((int) (centre - filter.reach * stretch + 0.5), 0);
        int count = Math.min((int) (centre + filter.reach * stretch + 0.5), axis.from) - low;
        double[] exact = new double[count];
        double sum = 0;
        for (int i = 0; i < count; i++) {
            exact[i] = filter.weight((low + i - centre + 0.5) * (1 / stretch));
            sum += exact[i];
        }
        first[out] = axis.stored(axis.mirrored ? low + count - 1 : low);
        weights[out] = new int[count];
        for (int i = 0; i < count; i++) {
            double weight = exact[i] / sum * (1 << BITS);
            weights[out][axis.mirrored ? count - 1 - i : i] = (int) (weight + Math.copySign(0.5, weight));
        }
    }

    int widest() {
        int most = 1;
        for (int[] each : weights) {
            most = Math.max(most, each.length);
        }
        return most;
    }

    /** Resizes one row. */
    void along(int[] row, int[] result) {
        for (int out = 0; out < first.length; out++) {
            int r = HALF;
            int g = HALF;
            int b = HALF;
            int at = first[out];
            for (int weight : weights[out]) {
                int pixel = row[at++];
                r += (pixel >> 16 & 255) * weight;
                g += (pixel >> 8 & 255) * weight;
                b += (pixel & 255) * weight;
            }
            result[out] = pixel(r, g, b);
        }
    }

    /** Blends new row {@code out} from the rows that it reads. */
    void between(int out, int[][] rows, int[] result) {
        int[] each = weights[out];
        for (int x = 0; x < result.length; x++) {
            int r = HALF;
            int g = HALF;
            int b = HALF;
            for (int i = 0; i < each.length; i++) {
                int pixel = rows[i][x];
                r += (pixel >> 16 & 255) * each[i];
                g += (pixel >> 8 & 255) * each[i];
                b += (pixel & 255) * each[i];
            }
            result[x] = pixel(r, g, b);
        }
    }

    private static int pixel(int r, int g, int b) {
        if ((r | g | b) >>> BITS > 255) { // rare: a filter with negative weights overshot an edge
            return Picture.rgb(r >> BITS, g >> BITS, b >> BITS);
        }
        return r >> BITS << 16 | g >> BITS << 8 | b >> BITS;
    }
}
