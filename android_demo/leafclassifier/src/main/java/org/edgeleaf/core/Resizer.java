package org.edgeleaf.core;

/** Makes a picture upright RGB of one size, as the Python runtime does. For one thread at a time. */
public final class Resizer {
    private final Size size;
    private final byte[] rgb;
    private int[] row = {};
    private int[] narrow = {}; // the picture at its new width and its old height
    private Taps across;
    private Taps down;

    public Resizer(Size size) {
        this.size = size;
        rgb = new byte[size.rgbBytes()];
    }

    /** Returns [H, W, 3] bytes, which the next call overwrites. Pictures of one size allocate nothing. */
    public byte[] resize(Picture picture) {
        // Turning after the resize moves far fewer pixels.
        across = taps(across, picture.width, picture.sideways() ? size.height : size.width);
        down = taps(down, picture.height, picture.sideways() ? size.width : size.height);
        row = atLeast(row, picture.width);
        narrow = atLeast(narrow, across.to * picture.height);
        for (int y = 0; y < picture.height; y++) {
            picture.row(y, row);
            layOnWhite(picture.width);
            for (int x = 0; x < across.to; x++) {
                narrow[y * across.to + x] = across.blend(x, row, 0, 1);
            }
        }
        for (int y = 0; y < down.to; y++) {
            for (int x = 0; x < across.to; x++) {
                int pixel = down.blend(y, narrow, x, across.to);
                int at = 3 * upright(picture, x, y);
                rgb[at] = (byte) (pixel >> 16);
                rgb[at + 1] = (byte) (pixel >> 8);
                rgb[at + 2] = (byte) pixel;
            }
        }
        return rgb;
    }

    private int upright(Picture picture, int x, int y) {
        int turn = picture.orientation;
        int column = turn == 2 || turn == 3 || turn == 7 || turn == 8 ? across.to - 1 - x : x;
        int line = turn == 3 || turn == 4 || turn == 6 || turn == 7 ? down.to - 1 - y : y;
        return picture.sideways() ? column * size.width + line : line * size.width + column;
    }

    /** Pixels under a cut-out are arbitrary: show the model what a viewer shows, white. */
    private void layOnWhite(int width) {
        for (int x = 0; x < width; x++) {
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

    private static Taps taps(Taps last, int from, int to) {
        return last != null && last.from == from && last.to == to ? last : new Taps(from, to);
    }

    private static int[] atLeast(int[] buffer, int length) {
        return buffer.length >= length ? buffer : new int[length];
    }
}
