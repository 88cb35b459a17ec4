package org.edgeleaf.core;

/** Makes a picture upright RGB of one size, as the Python runtime does. For one thread at a time. */
public final class Resizer {
    private final Resize size;
    /** Python turns the photo first where rounding favours its top left. Here, the axes are turned instead. */
    private final boolean turnsFirst;
    private final byte[] rgb;

    // For the last picture's size and orientation.
    private Axis across;
    private Axis down;
    private int orientation;
    private Sampler sampler;
    private int[] row;

    public Resizer(Resize size) {
        this.size = size;
        turnsFirst = size.fit == Resize.Fit.CROP || size.filter == Filter.NEAREST;
        rgb = new byte[size.rgbBytes()];
    }

    /** Returns [H, W, 3] bytes, which the next call overwrites. Pictures of one size allocate nothing. */
    public byte[] resize(Picture picture) {
        if (picture.orientation != orientation || picture.width != across.from || picture.height != down.from) {
            plan(picture);
        }
        sampler.forget();
        int stepAcross = 3 * (picture.sideways() ? size.width : 1);
        int stepDown = 3 * (picture.sideways() ? 1 : size.width);
        boolean leftwards = !turnsFirst && picture.mirrorsRows();
        boolean upwards = !turnsFirst && picture.mirrorsColumns();
        for (int y = 0; y < down.to; y++) {
            sampler.row(picture, y, row);
            int at = (upwards ? down.to - 1 - y : y) * stepDown + (leftwards ? row.length - 1 : 0) * stepAcross;
            for (int pixel : row) {
                rgb[at] = (byte) (pixel >> 16);
                rgb[at + 1] = (byte) (pixel >> 8);
                rgb[at + 2] = (byte) pixel;
                at += leftwards ? -stepAcross : stepAcross;
            }
        }
        return rgb;
    }

    private void plan(Picture picture) {
        boolean sideways = picture.sideways();
        double[][] kept =
                size.kept(sideways ? picture.height : picture.width, sideways ? picture.width : picture.height);
        across = new Axis(picture.width, sideways ? size.height : size.width, kept[sideways ? 1 : 0],
                turnsFirst && picture.mirrorsRows());
        down = new Axis(picture.height, sideways ? size.width : size.height, kept[sideways ? 0 : 1],
                turnsFirst && picture.mirrorsColumns());
        boolean swapped = turnsFirst && sideways;
        if (size.filter == Filter.LINEAR) {
            sampler = new LinearSampler(across, down, swapped);
        } else {
            boolean downFirst = swapped ? !goesFirst(across, down) : goesFirst(down, across);
            sampler = new TwoPassSampler(across.from, new Taps(across, size.filter), new Taps(down, size.filter),
                    downFirst && size.filter != Filter.NEAREST); // which rounds nothing, so takes the quick order
        }
        row = new int[across.to];
        orientation = picture.orientation;
    }

    /** Pillow filters across first, unless the height loses over twice the pixels that the width does. */
    private static boolean goesFirst(Axis height, Axis width) {
        return height.from - height.to > Math.max(0, 2 * (width.from - width.to));
    }
}
