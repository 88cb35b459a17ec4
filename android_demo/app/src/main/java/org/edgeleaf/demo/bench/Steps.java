package org.edgeleaf.demo.bench;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.json.JSONArray;
import org.json.JSONException;
import org.json.JSONObject;

/** The protocol's steps, in order. The result is the Python runtime's Measurements, as JSON. */
final class Steps {
    private final Job job;
    private final Phone phone;
    private final Progress progress;
    private final JSONArray runs = new JSONArray();
    private final JSONArray during = new JSONArray();

    Steps(Job job, Phone phone, Progress progress) {
        this.job = job;
        this.phone = phone;
        this.progress = progress;
    }

    JSONObject measure() throws IOException, JSONException {
        JSONArray notes = new JSONArray();
        JSONObject found = phone.describe().put("runs", runs).put("notes", notes);
        found.put("before", phone.reading()).put("during", during);
        measureEngine(job.cpu);
        found.put("probe_ms", Probes.time(job, progress, notes));
        progress.fallBackOn(found.put("after", phone.reading()));
        measureEngine(job.gpu);
        progress.fallBackOn(null);
        sustain(); // last, so that its heat is in no other figure
        return found.put("after", phone.reading());
    }

    private void measureEngine(List<Candidate> candidates) throws IOException, JSONException {
        List<Candidate.Loaded> models = new ArrayList<>();
        try {
            // The package first: the process's peak memory is then its own, and after that the larger reference's.
            for (int i = candidates.size() - 1; i >= 0; i--) {
                startCold(candidates.get(i));
            }
            for (Candidate candidate : candidates) {
                runs.put(candidate.record);
                if (!candidate.record.has("error")) {
                    models.add(candidate.load(job.protocol.threads));
                }
            }
            if (!models.isEmpty()) {
                time(models);
            }
        } finally {
            for (Candidate.Loaded model : models) {
                model.close();
            }
        }
    }

    private void startCold(Candidate candidate) throws IOException, JSONException {
        progress.at("loading the " + candidate.role + " on " + candidate.record.getString("engine"));
        long start = System.nanoTime();
        try (Candidate.Loaded model = candidate.load(job.protocol.threads)) {
            double loading = Timing.millisecondsSince(start);
            double firstAnswer = Timing.milliseconds(model);
            Double memory = candidate.onGpu ? null : Phone.peakMemoryMb();
            candidate.record.put("placement", model.placement()).put("load_ms", loading);
            candidate.record.put("first_answer_ms", firstAnswer).put("peak_memory_mb", memory);
        } catch (IOException | IllegalArgumentException error) {
            candidate.record.put("error", error.getMessage());
        }
    }

    private void time(List<Candidate.Loaded> models) throws IOException, JSONException {
        String step = "timing " + models.get(0).candidate.record.getString("engine");
        Iterator<JSONArray> samples = Timing.inTurn(models, job.protocol, progress, step).iterator();
        during.put(phone.reading());
        for (Candidate.Loaded model : models) {
            Candidate candidate = model.candidate;
            JSONArray latency = samples.next();
            try {
                if (candidate.role.equals(Candidate.PACKAGE)) {
                    Answers.toSamples(job, model);
                }
                Answers.toPhotos(job, model, progress);
                candidate.record.put("latency_ms", latency).put("throughput", throughput(candidate));
            } catch (IllegalStateException | IllegalArgumentException error) {
                candidate.record.put("error", error.getMessage());
            }
        }
    }

    private JSONArray throughput(Candidate candidate) throws IOException, JSONException {
        JSONArray rates = new JSONArray();
        int most = candidate.onGpu ? 1 : phone.cores;
        for (int power = 1; power < 2 * most; power *= 2) {
            int threads = Math.min(power, most);
            progress.at("throughput of the " + candidate.role + " on " + candidate.record.getString("engine"));
            try (Candidate.Loaded model = candidate.load(threads)) {
                Timing.runFor(model, job.protocol.throughputSeconds / 4, "warm-up");
                rates.put(Timing.runFor(model, job.protocol.throughputSeconds, "photos").put("threads", threads));
            }
        }
        return rates;
    }

    private void sustain() throws IOException, JSONException {
        List<Candidate> first = job.cpu.isEmpty() ? job.gpu : job.cpu;
        Candidate candidate = first.get(first.size() - 1);
        if (job.protocol.sustainedSeconds <= 0 || candidate.record.has("error")) {
            return;
        }
        JSONArray windows = new JSONArray();
        try (Candidate.Loaded model = candidate.load(job.protocol.threads)) {
            model.run();
            for (double left = job.protocol.sustainedSeconds; left > 0; ) {
                progress.at("running the package, " + Math.round(left) + " s left");
                JSONObject window = Timing.runFor(model, Math.min(left, job.protocol.windowSeconds), "runs");
                windows.put(window.put("reading", phone.reading()));
                left -= window.getDouble("seconds");
            }
        }
        candidate.record.put("sustained", windows);
    }
}
