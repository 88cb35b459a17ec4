package org.edgeleaf.core;

/** How a photo becomes a model's input. */
public final class Resize extends Size {
    /** The whole photo, whatever its aspect ratio, or its centre. */
    public enum Fit { SQUASH, CROP }

    public final Filter filter;
    public final Fit fit;
    /** Of the largest centre crop's side. */
    public final double share;

    public Resize(int width, int height) {
        this(width, height, Filter.BILINEAR, Fit.SQUASH, 1);
    }

    public Resize(int width, int height, Filter filter, Fit fit, double share) {
        super(width, height);
        if (!(share > 0 && share <= 1)) {
            throw new IllegalArgumentException("the share must be over 0 and at most 1, not " + share);
        }
        this.filter = filter;
        this.fit = fit;
        this.share = share;
    }

    /** Start and end, across and then down, of what is kept of an upright photo. It rounds as torchvision does. */
    double[][] kept(int photoWidth, int photoHeight) {
        if (fit == Fit.SQUASH) {
            return new double[][] {{0, photoWidth}, {0, photoHeight}};
        }
        double across = Math.rint(width / share);
        double down = Math.rint(height / share);
        return new double[][] {
            centre(width, Math.max(across, Math.floor(down * photoWidth / photoHeight)), photoWidth),
            centre(height, Math.max(down, Math.floor(across * photoHeight / photoWidth)), photoHeight),
        };
    }

    private static double[] centre(int side, double resized, int original) {
        double margin = Math.rint((resized - side) / 2);
        return new double[] {margin * original / resized, (margin + side) * original / resized};
    }
}
