package org.edgeleaf.demo;

import android.graphics.Bitmap;
import org.edgeleaf.core.Picture;
import org.edgeleaf.core.Resize;
import org.edgeleaf.core.Resizer;

/** The picture that was classified, upright and in its own proportions, to show. */
final class Thumbnail {
    private static final double LONGEST_SIDE = 640;

    private Thumbnail() {}

    static Bitmap of(Picture picture) {
        double scale = Math.min(1, LONGEST_SIDE / Math.max(picture.width, picture.height));
        int across = (int) Math.ceil(picture.width * scale);
        int down = (int) Math.ceil(picture.height * scale);
        Resize size = picture.sideways() ? new Resize(down, across) : new Resize(across, down);
        byte[] rgb = new Resizer(size).resize(picture);
        int[] argb = new int[size.width * size.height];
        for (int i = 0; i < argb.length; i++) {
            argb[i] = 0xff000000 | (rgb[3 * i] & 255) << 16 | (rgb[3 * i + 1] & 255) << 8 | rgb[3 * i + 2] & 255;
        }
        return Bitmap.createBitmap(argb, size.width, size.height, Bitmap.Config.ARGB_8888);
    }
}
