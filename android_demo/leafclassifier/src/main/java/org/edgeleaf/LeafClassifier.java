package org.edgeleaf;

import android.content.Context;
import android.content.res.AssetFileDescriptor;
import android.graphics.Bitmap;
import android.media.Image;
import android.net.Uri;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.channels.FileChannel;
import org.edgeleaf.core.Engine;
import org.edgeleaf.core.LeafException;
import org.edgeleaf.core.Manifest;
import org.edgeleaf.core.ModelFile;
import org.edgeleaf.core.Picture;
import org.edgeleaf.core.Prediction;
import org.edgeleaf.core.Resizer;
import org.tensorflow.lite.Interpreter;

/** From a photo to a label, with an edgeleaf package's model.tflite. Threads may share one; keep it off the UI's. */
public final class LeafClassifier implements AutoCloseable {
    public final Manifest manifest;
    private final Engine engine;
    private final Resizer resizer;

    public LeafClassifier(ModelFile model, Interpreter.Options options) throws LeafException {
        manifest = model.manifest;
        engine = new Engine(model.bytes, manifest.input, manifest.labels.size(), options);
        resizer = new Resizer(manifest.input);
    }

    public LeafClassifier(ModelFile model) throws LeafException {
        this(model, new Interpreter.Options().setNumThreads(1));
    }

    public static LeafClassifier fromAsset(Context context, String name) throws IOException {
        return new LeafClassifier(asset(context, name));
    }

    public static LeafClassifier fromFile(File model) throws IOException {
        return new LeafClassifier(ModelFile.open(model));
    }

    /** Maps the asset in place, so it must be stored uncompressed, as Gradle stores every .tflite. */
    public static ModelFile asset(Context context, String name) throws IOException {
        try (AssetFileDescriptor asset = context.getAssets().openFd(name);
                FileInputStream apk = new FileInputStream(asset.getFileDescriptor())) {
            return new ModelFile(
                    apk.getChannel().map(FileChannel.MapMode.READ_ONLY, asset.getStartOffset(), asset.getLength()));
        }
    }

    /** Classifies an upright bitmap. */
    public Prediction classify(Bitmap photo) {
        return classify(Pictures.of(photo, 1));
    }

    /** Classifies a content: or file: photo, turned as its EXIF tag says. */
    public Prediction classify(Context context, Uri photo) throws LeafException {
        return classify(Pictures.decode(context, photo, manifest.input));
    }

    /** Classifies a YUV_420_888 frame that is upright after a clockwise turn of {@code rotationDegrees}. */
    public Prediction classify(Image frame, int rotationDegrees) {
        return classify(Pictures.of(frame, rotationDegrees));
    }

    public synchronized Prediction classify(Picture picture) {
        long start = System.nanoTime();
        byte[] rgb = resizer.resize(picture);
        float[] values = engine.run(rgb);
        return Prediction.of(manifest, rgb, values, engine.familiarity(), (System.nanoTime() - start) / 1e6);
    }

    @Override
    public synchronized void close() {
        engine.close();
    }
}
