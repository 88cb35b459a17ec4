package org.edgeleaf.demo;

import android.content.Context;
import android.net.Uri;
import android.os.Handler;
import android.os.HandlerThread;
import android.os.Looper;
import java.io.IOException;
import org.edgeleaf.LeafClassifier;
import org.edgeleaf.Pictures;
import org.edgeleaf.core.LeafException;
import org.edgeleaf.core.Picture;

/** The main screen's work, done in order on one thread. It outlives the activity when the phone is turned. */
final class Scanner implements LiveCamera.Listener {
    interface Watcher {
        void show(Screen screen);
    }

    enum Action {
        LOAD, ADD_PHOTO, IMPORT, USE_BUILT_IN, GO_LIVE, STOP_LIVE, TAKE_PHOTO, DENY_CAMERA, NO_PICKER, NEW_PLANT, CLOSE
    }

    final Handler worker;
    private final Handler ui = new Handler(Looper.getMainLooper());
    private final Context context;
    private final ModelStore store;

    // The UI thread's.
    private Screen shown = new Screen();
    private Watcher watcher;

    // The worker's.
    private final Screen screen = new Screen();
    private LeafClassifier classifier;
    private boolean keepNextFrame;

    Scanner(Context application) {
        context = application;
        store = new ModelStore(application);
        HandlerThread thread = new HandlerThread("scanner");
        thread.start();
        worker = new Handler(thread.getLooper());
        request(Action.LOAD, null);
    }

    void watch(Watcher next) {
        watcher = next;
        if (next != null) {
            next.show(shown);
        }
    }

    /** {@code picked} is the file for ADD_PHOTO and IMPORT. */
    void request(final Action action, final Uri picked) {
        worker.post(new Runnable() {
            @Override
            public void run() {
                screen.message = 0;
                try {
                    perform(action, picked);
                } catch (LeafException error) {
                    screen.message = messageFor(error.kind);
                } catch (IOException | SecurityException error) {
                    screen.message = R.string.import_failed;
                }
                publish();
            }
        });
    }

    @Override
    public void onFrame(Picture frame) {
        if (!screen.live) {
            return;
        }
        if (keepNextFrame) {
            addLeaf(frame);
        } else {
            screen.answer = classifier.classify(frame);
        }
        publish();
    }

    @Override
    public void onCameraFailure() {
        stopLive();
        screen.message = R.string.camera_failed;
        publish();
    }

    private void perform(Action action, Uri picked) throws IOException {
        switch (action) {
            case LOAD:
                load();
                break;
            case ADD_PHOTO:
                if (classifier != null) {
                    addLeaf(Pictures.decode(context, picked, classifier.manifest.input));
                }
                break;
            case IMPORT:
                use(store.importFrom(picked));
                break;
            case USE_BUILT_IN:
                store.dropImport();
                load();
                break;
            case GO_LIVE:
                screen.live = classifier != null;
                screen.photo = null;
                screen.answer = null;
                keepNextFrame = false;
                break;
            case STOP_LIVE:
                stopLive();
                break;
            case TAKE_PHOTO:
                keepNextFrame = true;
                break;
            case DENY_CAMERA:
                screen.message = R.string.camera_denied;
                break;
            case NO_PICKER:
                screen.message = R.string.no_picker;
                break;
            case NEW_PLANT:
                screen.forgetPlant();
                break;
            case CLOSE:
                use(null);
                worker.getLooper().quitSafely();
                break;
        }
    }

    private void load() throws IOException {
        screen.loading = false;
        try {
            use(new LeafClassifier(store.current()));
        } catch (IOException | LinkageError error) {
            boolean wasImported = store.hasImport();
            screen.message = wasImported ? R.string.import_lost : R.string.model_failed;
            if (wasImported) {
                store.dropImport();
                load();
            }
        }
    }

    private void use(LeafClassifier next) {
        if (classifier != null) {
            classifier.close();
        }
        classifier = next;
        screen.model = next == null ? null : next.manifest;
        screen.imported = store.hasImport();
        screen.live = false;
        screen.forgetPlant(); // two models' answers cannot be combined
    }

    private void addLeaf(Picture picture) {
        screen.live = false;
        screen.answer = classifier.classify(picture);
        screen.photo = Thumbnail.of(picture);
        screen.leaves.add(screen.answer);
    }

    private void stopLive() {
        if (screen.live) {
            screen.live = false;
            screen.answer = null;
        }
    }

    private void publish() {
        final Screen copy = screen.copy();
        ui.post(new Runnable() {
            @Override
            public void run() {
                shown = copy;
                watch(watcher);
            }
        });
    }

    private static int messageFor(LeafException.Kind kind) {
        switch (kind) {
            case UNREADABLE_PHOTO:
                return R.string.unreadable_photo;
            case NEWER_PACKAGE:
                return R.string.newer_package;
            case UNSUPPORTED_PACKAGE:
                return R.string.unsupported_package;
            default:
                return R.string.damaged_package;
        }
    }
}
