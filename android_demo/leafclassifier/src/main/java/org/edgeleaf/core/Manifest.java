package org.edgeleaf.core;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.json.JSONArray;
import org.json.JSONException;
import org.json.JSONObject;

/** manifest.json: what a package holds and how to feed it. Unknown keys are ignored. */
public final class Manifest {
    private static final int FORMAT_VERSION = 2;
    private static final int MAX_SIDE = 4096;
    private static final String[] FIXED = {"labels", "input", "reference_input", "precision", "unsure", "temperature"};

    public final String name;
    public final List<String> labels;
    public final Resize input;
    public final Resize referenceInput;
    public final String precision;
    public final String licence;
    final String flatbufferHash;
    /** Null if the package has none: only a low confidence is then unsure. */
    final Thresholds unsure;
    private final Object fixed;

    private Manifest(JSONObject json) throws JSONException, LeafException {
        name = json.getString("name");
        labels = labels(json.getJSONArray("labels"));
        input = resize(json.getJSONObject("input"));
        referenceInput = resize(json.getJSONObject("reference_input"));
        precision = json.getString("precision");
        licence = json.getString("licence");
        flatbufferHash = json.getJSONObject("files").getString("flatbuffer");
        unsure = json.isNull("unsure") ? null : new Thresholds(json.getJSONObject("unsure"));
        fixed = comparable(new JSONObject(json, FIXED));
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

    /** Whether another manifest.json has the same values for the keys that decide an answer. */
    boolean agreesWith(String text) {
        try {
            return fixed.equals(comparable(new JSONObject(new JSONObject(text), FIXED)));
        } catch (JSONException error) {
            return false;
        }
    }

    private static Object comparable(Object value) throws JSONException {
        if (!(value instanceof JSONObject)) {
            return value instanceof Number ? (Object) ((Number) value).doubleValue() : value.toString();
        }
        Map<String, Object> members = new TreeMap<>();
        for (Iterator<String> keys = ((JSONObject) value).keys(); keys.hasNext(); ) {
            String key = keys.next();
            members.put(key, comparable(((JSONObject) value).get(key)));
        }
        return members;
    }

    private static List<String> labels(JSONArray json) throws JSONException {
        List<String> labels = new ArrayList<>();
        for (int i = 0; i < json.length(); i++) {
            labels.add(json.getString(i));
        }
        return Collections.unmodifiableList(labels);
    }

    private static Resize resize(JSONObject json) throws JSONException, LeafException {
        if (!json.isNull("threshold")) {
            String message = "The model takes handcrafted features that only the Python runtime computes, so it cannot "
                    + "run on Android. Use another model.";
            throw new LeafException(LeafException.Kind.UNSUPPORTED_PACKAGE, message, null);
        }
        int width = json.getInt("width");
        int height = json.getInt("height");
        if (Math.min(width, height) < 1 || Math.max(width, height) > MAX_SIDE) {
            throw new JSONException("the input size must be 1 to " + MAX_SIDE + " pixels a side");
        }
        String filter = json.optString("filter", "bilinear");
        String fit = json.optString("fit", "squash");
        double share = json.has("share") ? json.getDouble("share") : 1;
        try {
            return new Resize(width, height, Filter.valueOf(filter.toUpperCase(Locale.ROOT)),
                    Resize.Fit.valueOf(fit.toUpperCase(Locale.ROOT)), share);
        } catch (IllegalArgumentException error) {
            throw new JSONException("unknown way to resize: " + filter + ", " + fit + ", " + share);
        }
    }
}
