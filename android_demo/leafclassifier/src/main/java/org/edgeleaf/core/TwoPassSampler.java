package org.edgeleaf.core;

/** Filters one way and then the other. Pixels are rounded in between, so the order shows in the result. */
final class TwoPassSampler extends Sampler {
    private final Taps across;
    private final Taps down;
    private final boolean downFirst;
    private final int[] wide;
    private final int[][] window;

    TwoPassSampler(int width, Taps across, Taps down, boolean downFirst) {
        super(down.widest(), downFirst ? width : across.first.length);
        this.across = across;
        this.down = down;
        this.downFirst = downFirst;
        wide = new int[width];
        window = new int[down.widest()][];
    }

    @Override
    void row(Picture picture, int y, int[] result) {
        for (int i = 0; i < down.weights[y].length; i++) {
            window[i] = source(picture, down.first[y] + i);
        }
        down.between(y, window, downFirst ? wide : result);
        if (downFirst) {
            across.along(wide, result);
        }
    }

    @Override
    void read(Picture picture, int y, int[] row) {
        super.read(picture, y, downFirst ? row : wide);
        if (!downFirst) {
            across.along(wide, row);
        }
    }
}
