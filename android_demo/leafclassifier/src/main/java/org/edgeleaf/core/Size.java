package org.edgeleaf.core;

/** A width and a height in pixels. */
public final class Size {
    public final int width;
    public final int height;

    public Size(int width, int height) {
        this.width = width;
        this.height = height;
    }

    public int rgbBytes() {
        return width * height * 3;
    }
}
