package org.edgeleaf.demo;

import android.graphics.ImageFormat;
import android.graphics.Matrix;
import android.hardware.camera2.CameraAccessException;
import android.hardware.camera2.CameraCharacteristics;
import android.hardware.camera2.CameraManager;
import android.util.Size;

/** The camera to use, its frame size, and which way is up. */
final class Lens {
    // Every camera offers this size, and it is more than a model's input needs.
    private static final Size WANTED = new Size(640, 480);

    final String id;
    final Size size;
    private final int sensorDegrees;
    private final boolean front;

    private Lens(String id, CameraCharacteristics camera) {
        this.id = id;
        sensorDegrees = camera.get(CameraCharacteristics.SENSOR_ORIENTATION);
        front = camera.get(CameraCharacteristics.LENS_FACING) == CameraCharacteristics.LENS_FACING_FRONT;
        Size[] offered = camera.get(CameraCharacteristics.SCALER_STREAM_CONFIGURATION_MAP)
                .getOutputSizes(ImageFormat.YUV_420_888);
        Size nearest = offered[0];
        for (Size each : offered) {
            nearest = distance(each) < distance(nearest) ? each : nearest;
        }
        size = nearest;
    }

    /** The first camera that faces away, or else any. */
    static Lens choose(CameraManager cameras) throws CameraAccessException {
        Lens chosen = null;
        for (String id : cameras.getCameraIdList()) {
            if (chosen == null || chosen.front) {
                chosen = new Lens(id, cameras.getCameraCharacteristics(id));
            }
        }
        if (chosen == null) {
            throw new CameraAccessException(CameraAccessException.CAMERA_DISCONNECTED);
        }
        return chosen;
    }

    /** The clockwise turn that makes a frame upright. */
    int frameDegrees(int displayDegrees) {
        return sensorDegrees + (front ? displayDegrees : -displayDegrees);
    }

    /** A TextureView undoes the sensor's turn but not the display's, and stretches. This shows the whole frame. */
    Matrix previewTransform(int displayDegrees, float viewWidth, float viewHeight) {
        float width = sensorDegrees % 180 == 0 ? size.getWidth() : size.getHeight();
        float height = sensorDegrees % 180 == 0 ? size.getHeight() : size.getWidth();
        float fit = displayDegrees % 180 == 0
                ? Math.min(viewWidth / width, viewHeight / height)
                : Math.min(viewWidth / height, viewHeight / width);
        Matrix matrix = new Matrix();
        matrix.setScale(fit * width / viewWidth, fit * height / viewHeight, viewWidth / 2, viewHeight / 2);
        matrix.postRotate(-displayDegrees, viewWidth / 2, viewHeight / 2);
        return matrix;
    }

    private static int distance(Size size) {
        return Math.abs(size.getWidth() - WANTED.getWidth()) + Math.abs(size.getHeight() - WANTED.getHeight());
    }
}
