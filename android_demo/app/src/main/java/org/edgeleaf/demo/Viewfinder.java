package org.edgeleaf.demo;

import android.app.Activity;
import android.graphics.Matrix;
import android.graphics.SurfaceTexture;
import android.hardware.camera2.CameraManager;
import android.view.TextureView;
import android.view.View;

/** Keeps the camera open exactly while it is wanted and its preview has a surface. */
final class Viewfinder implements TextureView.SurfaceTextureListener {
    private final Activity activity;
    private final Scanner scanner;
    private final TextureView view;
    private LiveCamera camera;

    Viewfinder(Activity activity, Scanner scanner) {
        this.activity = activity;
        this.scanner = scanner;
        view = activity.findViewById(R.id.preview);
        view.setSurfaceTextureListener(this);
    }

    void setLive(boolean live) {
        view.setVisibility(live ? View.VISIBLE : View.GONE);
        if (live && view.isAvailable()) {
            open(view.getSurfaceTexture());
        } else if (!live && camera != null) {
            camera.close();
            camera = null;
        }
    }

    @Override
    public void onSurfaceTextureAvailable(SurfaceTexture texture, int width, int height) {
        if (view.getVisibility() == View.VISIBLE) {
            open(texture);
        }
    }

    @Override
    public void onSurfaceTextureUpdated(SurfaceTexture texture) {
        // Checked at each frame, because a half turn of the phone sends no event.
        if (camera != null && camera.lens != null) {
            Matrix fitted = camera.lens.previewTransform(camera.displayDegrees(), view.getWidth(), view.getHeight());
            if (!fitted.equals(view.getTransform(null))) {
                view.setTransform(fitted);
                view.invalidate();
            }
        }
    }

    @Override
    public void onSurfaceTextureSizeChanged(SurfaceTexture texture, int width, int height) {
        // The view has just reset the buffer to its own size.
        if (camera != null && camera.lens != null) {
            texture.setDefaultBufferSize(camera.lens.size.getWidth(), camera.lens.size.getHeight());
        }
    }

    @Override
    public boolean onSurfaceTextureDestroyed(SurfaceTexture texture) {
        setLive(false);
        return true;
    }

    private void open(SurfaceTexture texture) {
        if (camera == null) {
            camera = new LiveCamera(activity.getWindowManager().getDefaultDisplay(), scanner.worker, scanner);
            camera.open(activity.getSystemService(CameraManager.class), texture);
        }
    }
}
