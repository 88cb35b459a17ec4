package org.edgeleaf.core;

/** What to know about a photo's file before decoding it. */
public final class EncodedPhoto {
    // A JPEG is decoded at a reduced size, but this much above the target, so the filter has detail to average.
    private static final double OVERSAMPLE = 1.5;
    // Reduced decoding would smooth the grain that an aliased filter keeps, so it stops at 12 megapixels.
    private static final int ALIASED_SIDE = 3000;
    private static final long MAX_PIXELS = 16_000_000; // 64 MB decoded
    private static final long MAX_JPEG_PIXELS = 48_000_000; // a 4:3 JPEG this large is halved for any filter
    private static final int START_OF_SCAN = 0xda;
    private static final int END_OF_IMAGE = 0xd9;

    private EncodedPhoto() {}

    /** The factor to shrink by while decoding. For a JPEG it is Python's, so both see the same pixels. */
    public static int subsampling(byte[] file, Size stored, Resize target) {
        int factor = 1;
        if (isJpeg(file)) {
            double side = Math.rint(OVERSAMPLE * Math.max(target.width, target.height) / target.share);
            side = target.filter.aliased() ? Math.max(side, ALIASED_SIDE) : side;
            int room = (int) (Math.min(stored.width, stored.height) / side);
            factor = Integer.highestOneBit(Math.max(1, Math.min(room, 8)));
        }
        // Other formats shrink by dropping pixels, which aliases, so they do only to fit in memory.
        while ((long) stored.width * stored.height / factor / factor > (isJpeg(file) ? MAX_JPEG_PIXELS : MAX_PIXELS)) {
            factor *= 2;
        }
        return factor;
    }

    /** Android decodes half a JPEG without complaint, and the model would classify the blank half too. */
    public static boolean isCutShortJpeg(byte[] file) {
        if (!isJpeg(file)) {
            return false;
        }
        int at = 2;
        // Skip the headers, whose thumbnail has an end marker of its own.
        while (at + 3 < file.length && !isMarker(file, at, START_OF_SCAN)) {
            boolean padding = file[at] != (byte) 0xff || file[at + 1] == (byte) 0xff;
            at += padding ? 1 : 2 + ((file[at + 2] & 255) << 8 | file[at + 3] & 255);
        }
        for (int end = file.length - 2; end > at; end--) {
            if (isMarker(file, end, END_OF_IMAGE)) {
                return false;
            }
        }
        return true;
    }

    private static boolean isJpeg(byte[] file) {
        return file.length > 2 && isMarker(file, 0, 0xd8);
    }

    private static boolean isMarker(byte[] file, int at, int marker) {
        return file[at] == (byte) 0xff && file[at + 1] == (byte) marker;
    }
}
