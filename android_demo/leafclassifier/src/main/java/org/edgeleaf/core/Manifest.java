package org.edgeleaf.core;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.json.JSONArray;
import org.json.JSONException;
import org.json.JSONObject;

/** manifest.json: what a package holds and how to feed it. Unknown keys are ignored. */
public final class Manifest {
    private static final int FORMAT_VERSION = 1;
    private static final int MAX_SIDE = 4096;

    public final String name;
    public final List<String> labels;
    public final Size input;
    public final Size referenceInput;
    public final String precision;
    public final String licence;
    final String flatbufferHash;

    private Manifest(JSONObject json) throws JSONException {
        name = json.getString("name");
        labels = labels(json.getJSONArray("labels"));
        input = size(json.getJSONObject("input"));
        referenceInput = size(json.getJSONObject("reference_input"));
        precision = json.getString("precision");
        licence = json.getString("licence");
        flatbufferHash = json.getJSONObject("files").getString("flatbuffer");
    }

    static Manifest parse(String text) throws LeafException {
        try {
            JSONObject json = new JSONObject(text);
            int version = json.getInt("format_version");
            if (version > FORMAT_VERSION) {
                String message = "The package has format " + version + ", and this app reads up to format "
                        + FORMAT_VERSION + ". Update the app.";
                throw new LeafException(LeafException.Kind.NEWER_PACKAGE, message, null);
            }
            return new Manifest(json);
        } catch (JSONException error) {
            throw LeafException.damaged("manifest.json cannot be read (" + error.getMessage() + ")", error);
        }
    }

    private static List<String> labels(JSONArray json) throws JSONException {
        List<String> labels = new ArrayList<>();
        for (int i = 0; i < json.length(); i++) {
            labels.add(json.getString(i));
        }
        return Collections.unmodifiableList(labels);
    }

    private static Size size(JSONObject json) throws JSONException {
        Size size = new Size(json.getInt("width"), json.getInt("height"));
        if (Math.min(size.width, size.height) < 1 || Math.max(size.width, size.height) > MAX_SIDE) {
            throw new JSONException("the input size must be 1 to " + MAX_SIDE + " pixels a side");
        }
        String way = json.optString("filter", "bilinear") + ", " + json.optString("fit", "squash");
        if (!way.equals("bilinear, squash")) {
            throw new JSONException("unknown way to resize: " + way);
        }
        return size;
    }
}
