package org.edgeleaf.core;

/** The ways to resample. All but the last two antialias. LINEAR is bilinear as OpenCV and TensorFlow do it. */
public enum Filter {
    BILINEAR(1), BICUBIC(2), LANCZOS(3), BOX(0.5), NEAREST(0), LINEAR(0);

    /** How far the kernel reaches, in pixels of the smaller picture. */
    final double reach;

    Filter(double reach) {
        this.reach = reach;
    }

    /** Whether it reads only the pixels at each sample, however far apart samples are. */
    boolean aliased() {
        return reach == 0;
    }

    double weight(double offset) {
        double x = Math.abs(offset);
        switch (this) {
            case BOX:
                return offset > -0.5 && offset <= 0.5 ? 1 : 0;
            case BICUBIC: // Catmull-Rom
                return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : x < 2 ? (1 - x) * (x - 2) * (x - 2) / 2 : 0;
            case LANCZOS:
                return x < 3 ? sinc(x) * sinc(x / 3) : 0;
            default:
                return Math.max(0, 1 - x);
        }
    }

    private static double sinc(double x) {
        return x == 0 ? 1 : Math.sin(Math.PI * x) / (Math.PI * x);
    }
}
