package org.edgeleaf.demo.bench;

import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.Random;
import org.edgeleaf.core.Engine;
import org.edgeleaf.core.Manifest;
import org.edgeleaf.core.Resize;
import org.json.JSONException;
import org.json.JSONObject;
import org.tensorflow.lite.Interpreter;
import org.tensorflow.lite.gpu.GpuDelegate;
import org.tensorflow.lite.gpu.GpuDelegateFactory;

/** One model on the CPU or the GPU, and the record of what is measured of it. */
final class Candidate {
    static final String CPU = "litert";
    static final String GPU = "litert-gpu";
    static final String PACKAGE = "package";
    static final String REFERENCE = "reference";
    static final String FLOAT16 = "float16";

    final String role;
    final boolean onGpu;
    final Resize size;
    final JSONObject record;
    private final ByteBuffer model;
    private final int classes;
    private final byte[] noise;

    Candidate(String engine, String role, Manifest manifest, ByteBuffer model) throws JSONException {
        this.role = role;
        this.model = model;
        onGpu = engine.equals(GPU);
        size = role.equals(PACKAGE) ? manifest.input : manifest.referenceInput;
        classes = manifest.labels.size();
        noise = noise(size.rgbBytes());
        String precision = role.equals(PACKAGE) ? manifest.precision : role.equals(FLOAT16) ? FLOAT16 : "float32";
        record = new JSONObject().put("engine", engine).put("role", role).put("precision", precision);
    }

    static byte[] noise(int length) {
        byte[] bytes = new byte[length];
        new Random(0).nextBytes(bytes);
        return bytes;
    }

    Loaded load(int threads) throws IOException {
        Interpreter.Options options = new Interpreter.Options().setNumThreads(threads);
        if (!onGpu) {
            return new Loaded(new Engine(model, size, classes, options), null);
        }
        GpuDelegate gpu = null;
        try {
            GpuDelegateFactory.Options settings = new GpuDelegateFactory.Options();
            settings.setPrecisionLossAllowed(!record.optString("precision").equals("float32"));
            settings.setInferencePreference(GpuDelegateFactory.Options.INFERENCE_PREFERENCE_SUSTAINED_SPEED);
            gpu = new GpuDelegate(settings);
            // With XNNPACK off, only the GPU can shorten the plan, which shows how much of the model it took.
            return new Loaded(new Engine(model, size, classes, options.setUseXNNPACK(false).addDelegate(gpu)), gpu);
        } catch (IOException | RuntimeException | LinkageError error) {
            if (gpu != null) {
                gpu.close();
            }
            Throwable cause = error.getCause() == null ? error : error.getCause();
            String firstLine = String.valueOf(cause.getMessage()).split("\n", 2)[0];
            throw new IOException("The GPU delegate did not load: " + firstLine, error);
        }
    }

    /** Runs on fixed random pixels. */
    final class Loaded implements Runnable, AutoCloseable {
        final Candidate candidate = Candidate.this;
        final Engine engine;
        private final GpuDelegate gpu;

        private Loaded(Engine engine, GpuDelegate gpu) {
            this.engine = engine;
            this.gpu = gpu;
        }

        @Override
        public void run() {
            engine.run(noise);
        }

        /** Where the graph runs. A delegate leaves what it cannot run to the CPU without a word. */
        String placement() throws IOException {
            int ops;
            try (Engine plain = new Engine(model, size, classes, new Interpreter.Options().setUseXNNPACK(false))) {
                ops = steps(plain);
            }
            int steps = steps(engine);
            if (onGpu && 2 * steps > ops) {
                throw new IOException("The GPU delegate left most of the model's " + ops + " ops to the CPU.");
            }
            if (steps == ops) {
                return "CPU: built-in kernels";
            }
            return (onGpu ? "GPU delegate: " : "CPU: XNNPACK, ") + ops + " ops run as " + steps
                    + (steps == 1 ? " step" : " steps");
        }

        @Override
        public void close() {
            engine.close();
            if (gpu != null) {
                gpu.close();
            }
        }
    }

    private static int steps(Engine engine) throws IOException {
        try {
            // The engine has no public way to ask.
            Method length = Interpreter.class.getSuperclass().getDeclaredMethod("getExecutionPlanLength");
            length.setAccessible(true);
            return (Integer) length.invoke(engine.interpreter);
        } catch (ReflectiveOperationException error) {
            throw new IOException("This version of the engine does not say where the model runs.", error);
        }
    }
}
