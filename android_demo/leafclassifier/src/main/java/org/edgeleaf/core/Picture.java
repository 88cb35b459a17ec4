package org.edgeleaf.core;

/** Pixels as they are stored, read a row at a time so that no full-size copy is made. */
public abstract class Picture {
    public final int width;
    public final int height;
    /** The EXIF orientation, 1 to 8. */
    public final int orientation;

    protected Picture(int width, int height, int orientation) {
        this.width = width;
        this.height = height;
        this.orientation = orientation >= 1 && orientation <= 8 ? orientation : 1; // cameras also write 0
    }

    /** Fills {@code argb} with row {@code y}, not premultiplied. */
    public abstract void row(int y, int[] argb);

    /** Whether width and height swap when it is turned upright. */
    public final boolean sideways() {
        return orientation >= 5;
    }

    /** Whether each stored row runs backwards when it is turned upright. */
    final boolean mirrorsRows() {
        return orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
    }

    final boolean mirrorsColumns() {
        return orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
    }

    /** An opaque pixel, with each value clipped to a byte. */
    static int rgb(int r, int g, int b) {
        return 0xff000000 | clip(r) << 16 | clip(g) << 8 | clip(b);
    }

    private static int clip(int value) {
        return Math.max(0, Math.min(255, value));
    }

    /** The orientation of a picture that is upright after a clockwise turn of {@code degrees}. */
    public static int orientationOf(int degrees) {
        if (degrees % 90 != 0) {
            throw new IllegalArgumentException("The rotation must be a multiple of 90, not " + degrees + ".");
        }
        return new int[] {1, 6, 3, 8}[Math.floorMod(degrees / 90, 4)];
    }
}
