package org.edgeleaf.core;

/** A width and a height in pixels. */
public class Size {
    public final int width;
    public final int height;

    public Size(int width, int height) {
        this.width = width;
        this.height = height;
    }

    public final int rgbBytes() {
        return width * height * 3;
    }
}
