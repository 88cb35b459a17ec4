package org.edgeleaf.demo;

import android.app.Activity;
import android.text.TextUtils;
import android.view.View;
import android.view.ViewGroup;
import android.widget.ImageView;
import android.widget.ProgressBar;
import android.widget.TextView;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.edgeleaf.core.Prediction;
import org.edgeleaf.core.Reason;

/** Draws a {@link Screen}. */
final class Panel {
    private final Activity activity;

    Panel(Activity activity) {
        this.activity = activity;
    }

    void show(Screen screen) {
        Prediction answer = screen.answer;
        ImageView photo = activity.findViewById(R.id.photo);
        photo.setVisibility(screen.live ? View.GONE : View.VISIBLE);
        if (screen.photo == null) {
            photo.setImageResource(R.drawable.leaf);
        } else {
            photo.setImageBitmap(screen.photo);
        }
        if (screen.message != 0) {
            activity.findViewById(R.id.answers).scrollTo(0, 0);
        }
        write(R.id.message, screen.message == 0 ? null : activity.getString(screen.message));
        write(R.id.headline, headline(screen));
        boolean unsure = answer != null && answer.unsure;
        write(R.id.advice, unsure ? activity.getString(advice(answer.reason)) : null);
        showClasses(unsure ? null : answer); // a model can give a black frame 100%
        write(R.id.plant, screen.leaves.isEmpty() ? null : plant(screen.leaves));
        write(R.id.time, answer == null ? null : activity.getString(R.string.time, answer.milliseconds));
        write(R.id.model, screen.model == null
                ? null
                : activity.getString(R.string.model_title, screen.model.name, screen.model.precision));
        write(R.id.camera, activity.getString(screen.live ? R.string.take_photo : R.string.open_camera));
        activity.findViewById(R.id.built_in).setVisibility(screen.imported ? View.VISIBLE : View.GONE);
        for (int id : new int[] {R.id.camera, R.id.pick, R.id.benchmark}) {
            activity.findViewById(id).setEnabled(screen.model != null);
        }
    }

    private String headline(Screen screen) {
        if (screen.model == null) {
            return activity.getString(screen.loading ? R.string.loading : R.string.no_model);
        }
        if (screen.answer == null) {
            return activity.getString(R.string.start_hint);
        }
        return screen.answer.unsure ? activity.getString(R.string.unsure) : screen.answer.label;
    }

    private static int advice(Reason reason) {
        switch (reason) {
            case FOREIGN:
                return R.string.unsure_foreign;
            case DARK:
                return R.string.unsure_dark;
            case BLURRED:
                return R.string.unsure_blurred;
            default:
                return R.string.unsure_between;
        }
    }

    private void showClasses(Prediction answer) {
        ViewGroup rows = activity.findViewById(R.id.classes);
        List<String> top = answer == null ? Collections.<String>emptyList() : answer.top(rows.getChildCount());
        for (int i = 0; i < rows.getChildCount(); i++) {
            View row = rows.getChildAt(i);
            row.setVisibility(i < top.size() ? View.VISIBLE : View.GONE);
            if (i < top.size()) {
                float percent = 100 * answer.probabilities.get(top.get(i));
                row.<TextView>findViewById(R.id.label).setText(top.get(i));
                row.<ProgressBar>findViewById(R.id.bar).setProgress(Math.round(percent));
                row.<TextView>findViewById(R.id.percent).setText(activity.getString(R.string.percent, percent));
            }
        }
    }

    private String plant(List<Prediction> leaves) {
        Prediction plant = Prediction.combine(leaves);
        String answer = plant.unsure
                ? activity.getString(R.string.plant_unsure)
                : activity.getString(R.string.plant_answer, plant.label, 100 * plant.confidence);
        String text = activity.getResources().getQuantityString(R.plurals.plant, leaves.size(), leaves.size(), answer);
        if (!plant.also.isEmpty()) {
            List<String> seen = new ArrayList<>(plant.also);
            seen.add(0, plant.label);
            text += "\n" + activity.getString(R.string.plant_seen, TextUtils.join(", ", seen));
        }
        for (Reason reason : plant.leftOut.keySet()) {
            text += "\n" + activity.getString(R.string.plant_left_out, plant.leftOut.get(reason), reason.text);
        }
        return text;
    }

    private void write(int id, String text) {
        TextView view = activity.findViewById(id);
        view.setVisibility(text == null ? View.GONE : View.VISIBLE);
        if (text != null && !text.contentEquals(view.getText())) { // or a screen reader repeats it at each frame
            view.setText(text);
        }
    }
}
