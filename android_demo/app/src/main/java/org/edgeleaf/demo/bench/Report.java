package org.edgeleaf.demo.bench;

import android.content.res.Resources;
import java.util.Arrays;
import org.edgeleaf.demo.R;
import org.json.JSONArray;
import org.json.JSONException;
import org.json.JSONObject;

/** Measurements as text for the benchmark screen. */
final class Report {
    private Report() {}

    static String text(Resources strings, JSONObject found) throws JSONException {
        StringBuilder text = new StringBuilder(found.getString("hardware"));
        text.append('\n').append(found.getJSONObject("after").getString("detail"));
        if (found.getBoolean("emulated")) {
            text.append('\n').append(strings.getString(R.string.bench_emulated));
        }
        JSONArray runs = found.getJSONArray("runs");
        for (int i = 0; i < runs.length(); i++) {
            JSONObject run = runs.getJSONObject(i);
            text.append("\n\n").append(run.has("error") ? run.getString("error") : times(strings, run));
        }
        return text.toString();
    }

    private static String times(Resources strings, JSONObject run) throws JSONException {
        JSONArray samples = run.getJSONArray("latency_ms");
        double[] sorted = new double[samples.length()];
        for (int i = 0; i < sorted.length; i++) {
            sorted[i] = samples.getDouble(i);
        }
        Arrays.sort(sorted);
        String where = run.getString("precision") + ", " + run.getString("placement");
        StringBuilder text = new StringBuilder(strings.getString(
                R.string.bench_latency, where, quantile(sorted, 0.5), quantile(sorted, 0.9), quantile(sorted, 0.99)));
        JSONArray rates = run.getJSONArray("throughput");
        for (int i = 0; i < rates.length(); i++) {
            JSONObject rate = rates.getJSONObject(i);
            int threads = rate.getInt("threads");
            double perSecond = rate.getInt("photos") / rate.getDouble("seconds");
            text.append('\n');
            text.append(strings.getQuantityString(R.plurals.bench_throughput, threads, threads, perSecond));
        }
        return text.toString();
    }

    private static double quantile(double[] sorted, double share) {
        return sorted[(int) Math.ceil(share * sorted.length) - 1];
    }
}
