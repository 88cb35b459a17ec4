package org.edgeleaf.demo.bench;

import org.json.JSONException;
import org.json.JSONObject;

/** How to time: the Python runtime's Protocol, which defines these fields. */
final class Protocol {
    int threads = 1;
    int warmupRuns = 10;
    int turnRuns = 10;
    int runs = 200;
    double seconds = 3;
    double throughputSeconds = 0.3;
    double sustainedSeconds;
    double windowSeconds = 5;
    double settleSeconds = 0.02;

    static Protocol from(JSONObject json) throws JSONException {
        Protocol protocol = new Protocol();
        protocol.threads = json.getInt("threads");
        protocol.warmupRuns = json.getInt("warmup_runs");
        protocol.turnRuns = json.getInt("turn_runs");
        protocol.runs = json.getInt("runs");
        protocol.seconds = json.getDouble("seconds");
        protocol.throughputSeconds = json.getDouble("throughput_seconds");
        protocol.sustainedSeconds = json.getDouble("sustained_seconds");
        protocol.windowSeconds = json.getDouble("window_seconds");
        protocol.settleSeconds = json.getDouble("settle_seconds");
        return protocol;
    }
}
