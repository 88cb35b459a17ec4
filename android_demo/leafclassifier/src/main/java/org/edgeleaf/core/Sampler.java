package org.edgeleaf.core;

import java.util.Arrays;

/** Resizes pictures of one size a row at a time. It reads only the rows that it needs, and keeps the last few. */
abstract class Sampler {
    private final int[][] kept;
    private final int[] keptRows;

    Sampler(int rows, int width) {
        kept = new int[rows][width];
        keptRows = new int[rows];
    }

    /** Fills {@code result} with row {@code y} of the resized picture. */
    abstract void row(Picture picture, int y, int[] result);

    /** Call it before each picture. */
    final void forget() {
        Arrays.fill(keptRows, -1);
    }

    final int[] source(Picture picture, int y) {
        int slot = y % kept.length;
        if (keptRows[slot] != y) {
            read(picture, y, kept[slot]);
            keptRows[slot] = y;
        }
        return kept[slot];
    }

    /** Pixels under a cut-out are arbitrary: show the model what a viewer shows, white. */
    void read(Picture picture, int y, int[] row) {
        picture.row(y, row);
        for (int x = 0; x < row.length; x++) {
            int alpha = row[x] >>> 24;
            if (alpha != 255) {
                int pixel = 0;
                for (int shift = 0; shift <= 16; shift += 8) {
                    pixel |= ((row[x] >> shift & 255) * alpha + 255 * (255 - alpha) + 127) / 255 << shift;
                }
                row[x] = pixel;
            }
        }
    }
}
