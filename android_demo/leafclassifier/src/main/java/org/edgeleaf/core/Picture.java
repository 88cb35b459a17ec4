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

    /** The orientation of a picture that is upright after a clockwise turn of {@code degrees}. */
    public static int orientationOf(int degrees) {
        if (degrees % 90 != 0) {
            throw new IllegalArgumentException("The rotation must be a multiple of 90, not " + degrees + ".");
        }
        return new int[] {1, 6, 3, 8}[Math.floorMod(degrees / 90, 4)];
    }
}
