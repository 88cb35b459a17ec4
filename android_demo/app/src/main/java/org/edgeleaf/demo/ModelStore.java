package org.edgeleaf.demo;

import android.content.Context;
import android.net.Uri;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.StandardCopyOption;
import org.edgeleaf.LeafClassifier;
import org.edgeleaf.core.ModelFile;
import org.edgeleaf.core.PackageImport;

/** The model in use: an imported one if there is one, or else the one built into the app. */
public final class ModelStore {
    private final Context context;
    private final File imported;

    public ModelStore(Context context) {
        this.context = context;
        imported = new File(context.getFilesDir(), "imported.tflite");
    }

    public ModelFile current() throws IOException {
        return hasImport() ? ModelFile.open(imported) : LeafClassifier.asset(context, "model.tflite");
    }

    boolean hasImport() {
        return imported.exists();
    }

    void dropImport() throws IOException {
        Files.deleteIfExists(imported.toPath());
    }

    /** The picked package replaces the last import only once the engine has loaded it. */
    LeafClassifier importFrom(Uri picked) throws IOException {
        File draft = new File(context.getFilesDir(), "draft.tflite");
        try (InputStream stream = context.getContentResolver().openInputStream(picked)) {
            if (stream == null) {
                throw new IOException("The file's app did not answer.");
            }
            PackageImport.copyModel(stream, draft);
            LeafClassifier classifier = LeafClassifier.fromFile(draft);
            Files.move(draft.toPath(), imported.toPath(), StandardCopyOption.ATOMIC_MOVE);
            return classifier;
        } finally {
            Files.deleteIfExists(draft.toPath());
        }
    }
}
