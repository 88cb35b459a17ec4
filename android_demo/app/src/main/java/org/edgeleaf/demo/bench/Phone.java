package org.edgeleaf.demo.bench;

import android.content.Context;
import android.content.Intent;
import android.content.IntentFilter;
import android.os.BatteryManager;
import android.os.Build;
import android.os.PowerManager;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.json.JSONException;
import org.json.JSONObject;
import org.tensorflow.lite.TensorFlowLite;

/** What this phone is, and the state that it is in. */
final class Phone {
    private static final List<String> EMULATORS = Arrays.asList("goldfish", "ranchu", "cutf_cvm", "robolectric");

    final boolean emulated = EMULATORS.contains(Build.HARDWARE);
    final int cores = Runtime.getRuntime().availableProcessors();
    private final Context context;

    Phone(Context context) {
        this.context = context;
    }

    JSONObject describe() throws JSONException {
        JSONObject system = new JSONObject()
                .put("os", "Android " + Build.VERSION.RELEASE + " (API " + Build.VERSION.SDK_INT + ")")
                .put("architecture", Build.SUPPORTED_ABIS[0])
                .put("chip", Build.HARDWARE)
                .put("cores", String.valueOf(cores));
        return new JSONObject()
                .put("hardware", Build.MANUFACTURER + " " + Build.MODEL)
                .put("system", system)
                .put("versions", new JSONObject().put("litert", TensorFlowLite.runtimeVersion()))
                .put("emulated", emulated);
    }

    JSONObject reading() throws JSONException {
        JSONObject reading = new JSONObject();
        List<String> details = new ArrayList<>();
        PowerManager power = context.getSystemService(PowerManager.class);
        int thermal = thermalStatus(power);
        if (thermal >= 0) {
            details.add("thermal status " + thermal);
        }
        if (power.isPowerSaveMode()) {
            details.add("battery saver");
        }
        if (thermal >= 0 || power.isPowerSaveMode()) {
            reading.put("throttled", thermal > 0 || power.isPowerSaveMode());
        }
        Intent battery = context.registerReceiver(null, new IntentFilter(Intent.ACTION_BATTERY_CHANGED));
        if (battery != null) {
            int scale = Math.max(1, battery.getIntExtra(BatteryManager.EXTRA_SCALE, 100));
            details.add("battery " + 100 * battery.getIntExtra(BatteryManager.EXTRA_LEVEL, 0) / scale + "%");
            details.add(battery.getIntExtra(BatteryManager.EXTRA_PLUGGED, 0) == 0 ? "unplugged" : "plugged in");
            // The battery's is the only thermometer that an app may read.
            reading.put("temperature_c", battery.getIntExtra(BatteryManager.EXTRA_TEMPERATURE, 0) / 10.0);
        }
        return reading.put("detail", String.join(", ", details));
    }

    /** The most that this process has held so far, or null where the system hides it. */
    static Double peakMemoryMb() {
        try {
            for (String line : Files.readAllLines(Paths.get("/proc/self/status"))) {
                if (line.startsWith("VmHWM:")) {
                    return Long.parseLong(line.replaceAll("\\D", "")) * 1024 / 1e6;
                }
            }
            return null;
        } catch (IOException error) {
            return null;
        }
    }

    /** 0 to 6, or -1 before Android 10. Found by name because the app is compiled against Android 8. */
    private static int thermalStatus(PowerManager power) {
        try {
            return (Integer) PowerManager.class.getMethod("getCurrentThermalStatus").invoke(power);
        } catch (ReflectiveOperationException error) {
            return -1;
        }
    }
}
