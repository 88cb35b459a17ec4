package org.edgeleaf.demo.bench;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.ZipFile;
import org.edgeleaf.core.ModelFile;
import org.edgeleaf.core.Streams;
import org.json.JSONArray;
import org.json.JSONException;
import org.json.JSONObject;

/** What to measure: the desktop's job, or a lone model. */
final class Job {
    final List<Candidate> cpu = new ArrayList<>();
    final List<Candidate> gpu = new ArrayList<>();
    Protocol protocol = new Protocol();
    JSONArray photos = new JSONArray();
    JSONObject probes = new JSONObject();
    byte[] samples = {};
    private ZipFile zip;

    Job(ModelFile model) throws JSONException {
        add(Candidate.CPU, model, null);
        add(Candidate.GPU, model, null);
    }

    /** The zip holds job.json, the files that it names, model.tflite and perhaps reference/model.tflite. */
    Job(ZipFile zip) throws IOException, JSONException {
        this.zip = zip;
        JSONObject json = new JSONObject(new String(read("job.json"), StandardCharsets.UTF_8));
        protocol = Protocol.from(json.getJSONObject("protocol"));
        photos = json.getJSONArray("photos");
        probes = json.getJSONObject("probes");
        samples = json.isNull("samples") ? samples : read(json.getString("samples"));
        ModelFile model = new ModelFile(model("model.tflite"));
        ByteBuffer reference = zip.getEntry("reference/model.tflite") == null ? null : model("reference/model.tflite");
        JSONArray engines = json.getJSONArray("engines");
        for (int i = 0; i < engines.length(); i++) {
            add(engines.getString(i), model, reference);
        }
    }

    byte[] read(String name) throws IOException {
        try (InputStream stream = zip.getInputStream(zip.getEntry(name))) {
            return Streams.readAll(stream);
        }
    }

    ByteBuffer model(String name) throws IOException {
        byte[] bytes = read(name);
        return ByteBuffer.allocateDirect(bytes.length).order(ByteOrder.nativeOrder()).put(bytes);
    }

    private void add(String engine, ModelFile model, ByteBuffer reference) throws JSONException {
        List<Candidate> group = engine.equals(Candidate.GPU) ? gpu : cpu;
        if (reference != null) {
            group.add(new Candidate(engine, Candidate.REFERENCE, model.manifest, reference));
        }
        if (reference != null && group == gpu) {
            group.add(new Candidate(engine, Candidate.FLOAT16, model.manifest, reference));
        }
        group.add(new Candidate(engine, Candidate.PACKAGE, model.manifest, model.bytes));
    }
}
