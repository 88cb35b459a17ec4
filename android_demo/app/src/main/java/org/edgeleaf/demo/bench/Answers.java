package org.edgeleaf.demo.bench;

import java.io.IOException;
import java.util.Arrays;
import org.edgeleaf.Pictures;
import org.edgeleaf.core.LeafException;
import org.edgeleaf.core.Picture;
import org.edgeleaf.core.Resizer;
import org.json.JSONArray;
import org.json.JSONException;
import org.json.JSONObject;

/** A model's answers to the job's samples and photos, through the library's own decoder and resizer. */
final class Answers {
    private Answers() {}

    static void toSamples(Job job, Candidate.Loaded model) throws JSONException {
        JSONArray answers = new JSONArray();
        int length = model.candidate.size.rgbBytes();
        for (int start = 0; start < job.samples.length; start += length) {
            answers.put(json(model.engine.run(Arrays.copyOfRange(job.samples, start, start + length))));
        }
        model.candidate.record.put("sample_probabilities", answers);
    }

    static void toPhotos(Job job, Candidate.Loaded model, Progress progress) throws IOException, JSONException {
        JSONObject record = model.candidate.record;
        Resizer resizer = new Resizer(model.candidate.size);
        JSONArray answers = new JSONArray();
        JSONArray decoding = new JSONArray();
        JSONArray resizing = new JSONArray();
        JSONArray inference = new JSONArray();
        String step = model.candidate.role + " on " + record.getString("engine") + ": photo ";
        for (int i = 0; i < job.photos.length(); i++) {
            progress.at(step + (i + 1) + " of " + job.photos.length());
            long start = System.nanoTime();
            Picture picture;
            try {
                picture = Pictures.decode(job.read(job.photos.getString(i)), model.candidate.size);
            } catch (LeafException unreadable) {
                answers.put(JSONObject.NULL);
                continue;
            }
            decoding.put(Timing.millisecondsSince(start));
            start = System.nanoTime();
            byte[] pixels = resizer.resize(picture);
            resizing.put(Timing.millisecondsSince(start));
            start = System.nanoTime();
            float[] answer = model.engine.run(pixels);
            inference.put(Timing.millisecondsSince(start));
            answers.put(json(answer));
        }
        record.put("probabilities", answers).put("decode_ms", decoding);
        record.put("resize_ms", resizing).put("inference_ms", inference);
    }

    private static JSONArray json(float[] probabilities) throws JSONException {
        JSONArray json = new JSONArray();
        for (float value : probabilities) {
            if (!Float.isFinite(value)) {
                throw new IllegalStateException("The model's answer is not a number. Its values overflowed.");
            }
            json.put(value);
        }
        return json;
    }
}
