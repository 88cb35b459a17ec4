package org.edgeleaf.demo.bench;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.json.JSONArray;
import org.json.JSONException;
import org.json.JSONObject;

/** The timing loops of the Python runtime, which every other device runs. */
final class Timing {
    private Timing() {}

    static double millisecondsSince(long start) {
        return (System.nanoTime() - start) / 1e6;
    }

    static double milliseconds(Runnable call) {
        long start = System.nanoTime();
        call.run();
        return millisecondsSince(start);
    }

    /** Each call's samples in ms. Turns are short so that heat and other programs weigh on all alike. */
    static List<JSONArray> inTurn(List<? extends Runnable> calls, Protocol protocol, Progress progress, String step)
            throws IOException, JSONException {
        List<JSONArray> samples = new ArrayList<>();
        for (Runnable call : calls) {
            progress.at(step);
            samples.add(new JSONArray());
            for (int run = 0; run < protocol.warmupRuns; run++) {
                call.run();
            }
        }
        long start = System.nanoTime();
        while (!calls.isEmpty()
                && (samples.get(0).length() < protocol.runs || millisecondsSince(start) < protocol.seconds * 1000)) {
            for (int i = 0; i < calls.size(); i++) {
                progress.at(step);
                runFor(calls.get(i), protocol.settleSeconds, "runs");
                for (int run = 0; run < protocol.turnRuns; run++) {
                    samples.get(i).put(milliseconds(calls.get(i)));
                }
            }
        }
        return samples;
    }

    /** How many runs were made, at least one, under the name {@code count}, and the seconds that they took. */
    static JSONObject runFor(Runnable call, double seconds, String count) throws JSONException {
        long start = System.nanoTime();
        for (int runs = 1; ; runs++) {
            call.run();
            double elapsed = millisecondsSince(start) / 1000;
            if (elapsed >= seconds) {
                return new JSONObject().put(count, runs).put("seconds", elapsed);
            }
        }
    }
}
