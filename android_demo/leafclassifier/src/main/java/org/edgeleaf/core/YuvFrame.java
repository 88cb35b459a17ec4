package org.edgeleaf.core;

import java.nio.ByteBuffer;

/** A camera's YUV 4:2:0 frame, planar or interleaved, read in place. */
public final class YuvFrame extends Picture {
    /** One channel, with the strides that the camera reports. */
    public static final class Plane {
        private final ByteBuffer bytes;
        private final int rowStride;
        private final int pixelStride;

        public Plane(ByteBuffer bytes, int rowStride, int pixelStride) {
            this.bytes = bytes;
            this.rowStride = rowStride;
            this.pixelStride = pixelStride;
        }

        int at(int x, int y) {
            return bytes.get(y * rowStride + x * pixelStride) & 255;
        }
    }

    private final Plane luma;
    private final Plane blue;
    private final Plane red;

    public YuvFrame(int width, int height, int rotationDegrees, Plane y, Plane u, Plane v) {
        super(width, height, orientationOf(rotationDegrees));
        luma = y;
        blue = u;
        red = v;
    }

    @Override
    public void row(int y, int[] argb) {
        int r = 0;
        int g = 0;
        int b = 0;
        for (int x = 0; x < width; x++) {
            if (x % 2 == 0) {
                // Android's cameras use JPEG's full-range BT.601. The factors are in 16-bit fixed point.
                int u = blue.at(x / 2, y / 2) - 128;
                int v = red.at(x / 2, y / 2) - 128;
                r = (91881 * v + 32768) >> 16;
                g = (-22554 * u - 46802 * v + 32768) >> 16;
                b = (116130 * u + 32768) >> 16;
            }
            int light = luma.at(x, y);
            argb[x] = rgb(light + r, light + g, light + b);
        }
    }
}
