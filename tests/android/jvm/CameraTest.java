package org.edgeleaf.demo;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertTrue;
import static org.robolectric.Shadows.shadowOf;

import android.Manifest;
import android.content.pm.PackageManager;
import android.graphics.ImageFormat;
import android.graphics.RectF;
import android.graphics.SurfaceTexture;
import android.hardware.camera2.CameraCharacteristics;
import android.hardware.camera2.CameraManager;
import android.media.Image;
import android.media.ImageReader;
import android.os.Handler;
import android.util.Size;
import android.view.Surface;
import android.view.TextureView;
import android.widget.ImageView;
import org.junit.After;
import org.junit.Before;
import org.junit.Test;
import org.junit.runner.RunWith;
import org.robolectric.RobolectricTestRunner;
import org.robolectric.annotation.Config;
import org.robolectric.annotation.Implementation;
import org.robolectric.annotation.Implements;
import org.robolectric.annotation.RealObject;
import org.robolectric.shadow.api.Shadow;
import org.robolectric.shadows.ShadowCameraCharacteristics;
import org.robolectric.shadows.ShadowLog;
import org.robolectric.shadows.StreamConfigurationMapBuilder;

@RunWith(RobolectricTestRunner.class)
@Config(shadows = CameraTest.Sensor.class)
public class CameraTest {
    /** Robolectric's camera opens and streams but makes no frames, so the test hands them to the reader. */
    @Implements(ImageReader.class)
    public static class Sensor {
        static Sensor last;
        @RealObject ImageReader reader;
        ImageReader.OnImageAvailableListener listener;
        Handler handler;
        Image next;
        boolean closed;

        @Implementation
        protected static void __staticInitializer__() {}

        @Implementation
        protected static ImageReader newInstance(int width, int height, int format, int most) {
            assertEquals(new Size(640, 480), new Size(width, height));
            ImageReader reader = Shadow.newInstanceOf(ImageReader.class);
            last = Shadow.extract(reader);
            return reader;
        }

        @Implementation
        protected void setOnImageAvailableListener(ImageReader.OnImageAvailableListener listener, Handler handler) {
            this.listener = listener;
            this.handler = handler;
        }

        @Implementation protected Surface getSurface() { return new Surface(new SurfaceTexture(0)); }
        @Implementation protected Image acquireLatestImage() { return next; }
        @Implementation protected void close() { closed = true; }
    }

    private Driver user;
    private CameraManager cameras;

    @Before
    public void openApp() {
        user = new Driver();
        cameras = user.activity().getSystemService(CameraManager.class);
    }

    @After
    public void closeApp() {
        user.close();
    }

    @Test
    public void aDeniedCameraGivesAMessageAndPickingStillWorks() throws Exception {
        answerPermission(PackageManager.PERMISSION_DENIED);
        assertEquals(user.string(R.string.camera_denied), user.text(R.id.message));
        user.screenshot("denied");
        user.pick(R.id.pick, "green.png");
        assertEquals("Healthy", user.text(R.id.headline));
    }

    @Test
    public void aMissingCameraGivesAMessage() {
        goLive();
        assertEquals(user.string(R.string.camera_failed), user.text(R.id.message));
        assertEquals("Camera", user.text(R.id.camera));
    }

    @Test
    public void framesAreClassifiedLiveAndOneIsKept() throws Exception {
        addCameras();
        goLive();
        deliver(Frame.filled(100, 100, 200));
        assertEquals(Vectors.RED, user.text(R.id.headline));
        assertNull(user.text(R.id.plant));
        user.screenshot("live");
        user.tap(R.id.camera);
        deliver(Frame.filled(140, 90, 70));
        assertTrue(user.text(R.id.plant).startsWith("This plant, 1 leaf: Healthy"));
        // The sensor lies on its side, so an upright frame is tall.
        assertEquals(480, user.activity().<ImageView>findViewById(R.id.photo).getDrawable().getIntrinsicWidth());
        assertTrue(Sensor.last.closed);
    }

    @Test
    public void theCameraIsFreedOnRotationAndInTheBackground() {
        addCameras();
        goLive();
        Sensor first = Sensor.last;
        user.rotate();
        offerSurface();
        assertTrue(first.closed);
        assertFalse(Sensor.last.closed);
        user.controller.pause().stop();
        user.settle();
        assertTrue(Sensor.last.closed);
    }

    @Test
    public void theBackCameraIsChosenAndItsPreviewIsNotStretched() throws Exception {
        addCameras();
        Lens lens = Lens.choose(cameras);
        assertEquals("back", lens.id);
        assertEquals(0, lens.frameDegrees(90));
        RectF upright = new RectF(0, 0, 800, 400);
        lens.previewTransform(0, 800, 400).mapRect(upright);
        assertEquals(300, upright.width(), 0.1);
        assertEquals(400, upright.height(), 0.1);
        RectF turned = new RectF(0, 0, 800, 300);
        lens.previewTransform(90, 800, 300).mapRect(turned);
        assertEquals(400, turned.width(), 0.1);
        assertEquals(300, turned.height(), 0.1);
    }

    private void addCameras() {
        for (String id : new String[] {"front", "back"}) {
            CameraCharacteristics camera = ShadowCameraCharacteristics.newCameraCharacteristics();
            shadowOf(camera).set(CameraCharacteristics.SENSOR_ORIENTATION, 90);
            shadowOf(camera).set(CameraCharacteristics.LENS_FACING, id.equals("front")
                    ? CameraCharacteristics.LENS_FACING_FRONT
                    : CameraCharacteristics.LENS_FACING_BACK);
            shadowOf(camera).set(CameraCharacteristics.SCALER_STREAM_CONFIGURATION_MAP,
                    StreamConfigurationMapBuilder.newBuilder()
                            .addOutputSize(ImageFormat.YUV_420_888, new Size(4032, 3024))
                            .addOutputSize(ImageFormat.YUV_420_888, new Size(640, 480))
                            .build());
            shadowOf(cameras).addCamera(id, camera);
        }
    }

    private void answerPermission(int answer) {
        user.tap(R.id.camera);
        String[] asked = shadowOf(user.activity()).getLastRequestedPermission().requestedPermissions;
        assertEquals(Manifest.permission.CAMERA, asked[0]);
        shadowOf(user.activity()).getNextStartedActivityForResult(); // the system's question
        if (answer == PackageManager.PERMISSION_GRANTED) {
            shadowOf(user.activity()).grantPermissions(asked);
        }
        user.activity().onRequestPermissionsResult(0, asked, new int[] {answer});
        user.settle();
    }

    private void goLive() {
        answerPermission(PackageManager.PERMISSION_GRANTED);
        offerSurface();
    }

    /** Without a GPU a TextureView never gets its surface. */
    private void offerSurface() {
        TextureView preview = user.activity().findViewById(R.id.preview);
        preview.getSurfaceTextureListener().onSurfaceTextureAvailable(new SurfaceTexture(0), 1, 1);
        user.settle();
    }

    private void deliver(Frame frame) {
        Sensor sensor = Sensor.last;
        sensor.next = frame;
        sensor.handler.post(() -> sensor.listener.onImageAvailable(sensor.reader));
        user.settle();
        assertTrue(ShadowLog.getLogsForTag("edgeleaf").toString(), frame.closed);
    }
}
