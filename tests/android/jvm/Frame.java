package org.edgeleaf.demo;

import android.graphics.ImageFormat;
import android.media.Image;
import java.nio.ByteBuffer;

/** A 640x480 camera frame with padded rows, made from [H, W, 3] YCbCr bytes. */
final class Frame extends Image {
    private final Plane[] planes;
    boolean closed;

    /** {@code colourStride} is 1 for planar colour and 2 for interleaved. */
    Frame(byte[] ycbcr, int colourStride) {
        planes = new Plane[] {
            plane(ycbcr, 0, 1, 1), plane(ycbcr, 1, 2, colourStride), plane(ycbcr, 2, 2, colourStride)
        };
    }

    static Frame filled(int y, int u, int v) {
        byte[] ycbcr = new byte[640 * 480 * 3];
        int[] colour = {y, u, v};
        for (int i = 0; i < ycbcr.length; i++) {
            ycbcr[i] = (byte) colour[i % 3];
        }
        return new Frame(ycbcr, 2);
    }

    private static Plane plane(byte[] ycbcr, int channel, int every, int pixelStride) {
        int width = 640 / every;
        int height = 480 / every;
        int rowStride = width * pixelStride + 64;
        // As on a phone, the last row ends at its last sample.
        ByteBuffer bytes = ByteBuffer.allocateDirect((height - 1) * rowStride + (width - 1) * pixelStride + 1);
        for (int y = 0; y < height; y++) {
            for (int x = 0; x < width; x++) {
                bytes.put(y * rowStride + x * pixelStride, ycbcr[3 * every * (y * 640 + x) + channel]);
            }
        }
        return new Plane() {
            @Override public int getRowStride() { return rowStride; }
            @Override public int getPixelStride() { return pixelStride; }
            @Override public ByteBuffer getBuffer() { return bytes; }
        };
    }

    @Override public int getFormat() { return ImageFormat.YUV_420_888; }
    @Override public int getWidth() { return 640; }
    @Override public int getHeight() { return 480; }
    @Override public long getTimestamp() { return 0; }
    @Override public int getTransform() { return 0; }
    @Override public int getScalingMode() { return 0; }
    @Override public Plane[] getPlanes() { return planes; }
    @Override public void close() { closed = true; }
}
