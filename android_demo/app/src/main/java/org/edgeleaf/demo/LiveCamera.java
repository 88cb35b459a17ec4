package org.edgeleaf.demo;

import android.graphics.ImageFormat;
import android.graphics.SurfaceTexture;
import android.hardware.camera2.CameraAccessException;
import android.hardware.camera2.CameraCaptureSession;
import android.hardware.camera2.CameraDevice;
import android.hardware.camera2.CameraManager;
import android.hardware.camera2.CaptureRequest;
import android.media.Image;
import android.media.ImageReader;
import android.os.Handler;
import android.util.Log;
import android.view.Display;
import android.view.Surface;
import java.util.Arrays;
import org.edgeleaf.Pictures;
import org.edgeleaf.core.Picture;

/** One opening of the camera. It all runs on the worker, so a frame is never freed while it is being read. */
final class LiveCamera extends CameraDevice.StateCallback implements ImageReader.OnImageAvailableListener {
    interface Listener {
        void onFrame(Picture frame);

        void onCameraFailure();
    }

    volatile Lens lens;
    private final Display display;
    private final Handler worker;
    private final Listener listener;
    private CameraDevice device;
    private ImageReader reader;
    private Surface preview;
    private boolean closed;

    LiveCamera(Display display, Handler worker, Listener listener) {
        this.display = display;
        this.worker = worker;
        this.listener = listener;
    }

    int displayDegrees() {
        return 90 * display.getRotation();
    }

    void open(final CameraManager cameras, final SurfaceTexture texture) {
        worker.post(new Step() {
            @Override
            void take() throws CameraAccessException {
                lens = Lens.choose(cameras);
                int width = lens.size.getWidth();
                int height = lens.size.getHeight();
                texture.setDefaultBufferSize(width, height);
                preview = new Surface(texture);
                reader = ImageReader.newInstance(width, height, ImageFormat.YUV_420_888, 3);
                reader.setOnImageAvailableListener(LiveCamera.this, worker);
                cameras.openCamera(lens.id, LiveCamera.this, worker);
            }
        });
    }

    void close() {
        worker.post(new Step() {
            @Override
            void take() {
                release();
            }
        });
    }

    @Override
    public void onOpened(CameraDevice opened) {
        device = opened;
        if (closed) {
            opened.close();
        }
        new Step() {
            @Override
            void take() throws CameraAccessException {
                device.createCaptureSession(Arrays.asList(preview, reader.getSurface()), new Streaming(), worker);
            }
        }.run();
    }

    @Override
    public void onDisconnected(CameraDevice lost) {
        lost.close();
        fail();
    }

    @Override
    public void onError(CameraDevice broken, int error) {
        onDisconnected(broken);
    }

    @Override
    public void onImageAvailable(ImageReader frames) {
        // The latest only: a slow model skips frames and never lags behind the preview.
        try (Image frame = closed ? null : frames.acquireLatestImage()) {
            if (frame != null) {
                listener.onFrame(Pictures.of(frame, lens.frameDegrees(displayDegrees())));
            }
        }
    }

    private void fail() {
        if (!closed) {
            release();
            listener.onCameraFailure();
        }
    }

    private void release() {
        closed = true;
        if (device != null) {
            device.close();
        }
        if (reader != null) {
            reader.close();
        }
        if (preview != null) {
            preview.release();
        }
    }

    /** A call that is skipped once the camera is closed. Cameras fail with unchecked exceptions too. */
    private abstract class Step implements Runnable {
        abstract void take() throws CameraAccessException;

        @Override
        public void run() {
            try {
                if (!closed) {
                    take();
                }
            } catch (CameraAccessException | RuntimeException error) {
                Log.w("edgeleaf", "The camera failed", error);
                fail();
            }
        }
    }

    private final class Streaming extends CameraCaptureSession.StateCallback {
        @Override
        public void onConfigured(final CameraCaptureSession session) {
            new Step() {
                @Override
                void take() throws CameraAccessException {
                    // This template focuses and exposes continuously.
                    CaptureRequest.Builder request = device.createCaptureRequest(CameraDevice.TEMPLATE_PREVIEW);
                    request.addTarget(preview);
                    request.addTarget(reader.getSurface());
                    session.setRepeatingRequest(request.build(), null, worker);
                }
            }.run();
        }

        @Override
        public void onConfigureFailed(CameraCaptureSession session) {
            fail();
        }
    }
}
