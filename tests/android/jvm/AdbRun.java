package org.edgeleaf.demo;

import static org.robolectric.Shadows.shadowOf;

import android.content.Context;
import android.content.Intent;
import android.os.BatteryManager;
import android.os.PowerManager;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import org.edgeleaf.demo.bench.AdbBenchActivity;
import org.junit.Test;
import org.junit.runner.RunWith;
import org.robolectric.Robolectric;
import org.robolectric.RobolectricTestRunner;
import org.robolectric.RuntimeEnvironment;
import org.robolectric.annotation.Config;
import org.robolectric.annotation.Implementation;
import org.robolectric.annotation.Implements;
import org.robolectric.shadows.ShadowContextImpl;

/** The stand-in adb's "am start": the app's process on a warm phone. Robolectric starts only as a test. */
@RunWith(RobolectricTestRunner.class)
@Config(shadows = AdbRun.Storage.class)
public class AdbRun {
    @Implements(className = "android.app.ContextImpl")
    public static class Storage extends ShadowContextImpl {
        @Implementation
        protected File[] getExternalMediaDirs() {
            return new File[] {new File(System.getProperty("media"))};
        }
    }

    @Test
    public void liveUntilStopped() throws Exception {
        Files.createDirectories(Path.of(System.getProperty("media")));
        Context phone = RuntimeEnvironment.getApplication();
        shadowOf(phone.getSystemService(PowerManager.class)).setCurrentThermalStatus(2);
        phone.sendStickyBroadcast(new Intent(Intent.ACTION_BATTERY_CHANGED)
                .putExtra(BatteryManager.EXTRA_LEVEL, 80)
                .putExtra(BatteryManager.EXTRA_PLUGGED, BatteryManager.BATTERY_PLUGGED_USB)
                .putExtra(BatteryManager.EXTRA_TEMPERATURE, 315));
        Intent start = new Intent().putExtra("job", System.getProperty("job"));
        Robolectric.buildActivity(AdbBenchActivity.class, start).setup();
        Thread.sleep(600_000);
    }
}
