package org.edgeleaf.demo.bench;

import java.io.IOException;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.json.JSONArray;
import org.json.JSONException;
import org.json.JSONObject;
import org.tensorflow.lite.Interpreter;

/** Times the tiny models from which {@code edgeleaf export --target} learns what each op costs here. */
final class Probes {
    private Probes() {}

    static JSONObject time(Job job, Progress progress, JSONArray notes) throws IOException, JSONException {
        Protocol brief = new Protocol();
        brief.warmupRuns = 3;
        brief.turnRuns = 5;
        brief.runs = 20;
        brief.seconds = 1;
        brief.settleSeconds = 0;
        List<Probe> probes = new ArrayList<>();
        for (Iterator<String> names = job.probes.keys(); names.hasNext(); ) {
            String name = names.next();
            try {
                probes.add(new Probe(name, job.model(job.probes.getString(name))));
            } catch (IllegalArgumentException | IllegalStateException error) {
                notes.put("The op-cost probe " + name + " did not load: " + error.getMessage());
            }
        }
        JSONObject times = new JSONObject();
        Iterator<JSONArray> samples = Timing.inTurn(probes, brief, progress, "timing single ops").iterator();
        for (Probe probe : probes) {
            times.put(probe.name, samples.next());
            probe.interpreter.close();
        }
        return times;
    }

    private static final class Probe implements Runnable {
        final String name;
        final Interpreter interpreter;
        private final ByteBuffer input;

        Probe(String name, ByteBuffer model) {
            this.name = name;
            interpreter = new Interpreter(model, new Interpreter.Options().setNumThreads(1));
            int length = interpreter.getInputTensor(0).numBytes();
            input = ByteBuffer.allocateDirect(length).order(ByteOrder.nativeOrder()).put(Candidate.noise(length));
        }

        @Override
        public void run() {
            ((Buffer) input).rewind();
            interpreter.run(input, null);
        }
    }
}
