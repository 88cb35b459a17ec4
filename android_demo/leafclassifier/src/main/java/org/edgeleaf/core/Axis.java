package org.edgeleaf.core;

/** One direction of a resize: the part from {@code start} to {@code end} of a line becomes {@code to} pixels. */
final class Axis {
    final int from;
    final int to;
    final double start;
    final double end;
    /** Whether positions count from the stored line's far end. */
    final boolean mirrored;

    Axis(int from, int to, double[] kept, boolean mirrored) {
        this.from = from;
        this.to = to;
        start = kept[0];
        end = kept[1];
        this.mirrored = mirrored;
    }

    /** Where a position's pixel is stored. Past either end, that is the edge's. */
    int stored(int position) {
        int inside = Math.max(0, Math.min(position, from - 1));
        return mirrored ? from - 1 - inside : inside;
    }
}
