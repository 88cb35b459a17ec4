package org.edgeleaf.demo;

import android.graphics.Bitmap;
import java.util.ArrayList;
import java.util.List;
import org.edgeleaf.core.Manifest;
import org.edgeleaf.core.Prediction;

/** What the main screen shows. The worker thread changes it, and hands the UI thread a copy. */
final class Screen {
    boolean loading = true;
    Manifest model;
    boolean imported;
    boolean live;
    Bitmap photo;
    Prediction answer;
    /** The answers for this plant's photos. */
    List<Prediction> leaves = new ArrayList<>();
    /** A string resource, or 0. */
    int message;

    Screen copy() {
        Screen copy = new Screen();
        copy.loading = loading;
        copy.model = model;
        copy.imported = imported;
        copy.live = live;
        copy.photo = photo;
        copy.answer = answer;
        copy.leaves = new ArrayList<>(leaves);
        copy.message = message;
        return copy;
    }

    void forgetPlant() {
        photo = null;
        answer = null;
        leaves.clear();
    }
}
