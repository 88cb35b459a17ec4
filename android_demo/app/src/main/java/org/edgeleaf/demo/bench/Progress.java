package org.edgeleaf.demo.bench;

import java.io.IOException;
import org.json.JSONObject;

/** Hears from a running benchmark, on its thread and never inside a timed call. */
interface Progress {
    /** Called often, with the current step. Throwing stops the benchmark. */
    void at(String step) throws IOException;

    /** What to report if the process dies now, or null. A GPU's driver can take it down. */
    void fallBackOn(JSONObject measurements) throws IOException;
}
