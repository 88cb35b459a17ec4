package org.edgeleaf.core;

/** Blends the four pixels around each sample, with no antialiasing, and rounds down as Pillow's transform does. */
final class LinearSampler extends Sampler {
    private final Neighbours across;
    private final Neighbours down;
    private final boolean downFirst;

    LinearSampler(Axis across, Axis down, boolean downFirst) {
        super(2, across.from);
        this.across = new Neighbours(across);
        this.down = new Neighbours(down);
        this.downFirst = downFirst;
    }

    @Override
    void row(Picture picture, int y, int[] result) {
        int[] above = source(picture, down.before[y]);
        int[] below = source(picture, down.after[y]);
        for (int x = 0; x < result.length; x++) {
            int left = across.before[x];
            int right = across.after[x];
            result[x] = downFirst
                    ? blend(above[left], below[left], above[right], below[right], down.part[y], across.part[x])
                    : blend(above[left], above[right], below[left], below[right], across.part[x], down.part[y]);
        }
    }

    private static int blend(int a, int b, int c, int d, double withinPairs, double betweenPairs) {
        int pixel = 0;
        for (int shift = 0; shift <= 16; shift += 8) {
            double one = mix(a >> shift & 255, b >> shift & 255, withinPairs);
            double other = mix(c >> shift & 255, d >> shift & 255, withinPairs);
            pixel |= (int) mix(one, other, betweenPairs) << shift;
        }
        return pixel;
    }

    private static double mix(double from, double to, double part) {
        return from + (to - from) * part;
    }

    /** The stored pixels on either side of each sample, and its part of the way between them. */
    private static final class Neighbours {
        final int[] before;
        final int[] after;
        final double[] part;

        Neighbours(Axis axis) {
            before = new int[axis.to];
            after = new int[axis.to];
            part = new double[axis.to];
            for (int out = 0; out < axis.to; out++) {
                double position = (axis.end - axis.start) / axis.to * (out + 0.5) + axis.start - 0.5;
                int whole = (int) Math.floor(position);
                before[out] = axis.stored(whole);
                after[out] = axis.stored(whole + 1);
                part[out] = position - whole;
            }
        }
    }
}
