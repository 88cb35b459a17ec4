package org.edgeleaf.core;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.tensorflow.lite.DataType;
import org.tensorflow.lite.Interpreter;
import org.tensorflow.lite.Tensor;

/** A model on LiteRT: uint8 RGB in, probabilities and perhaps a familiarity out. For one thread at a time. */
public final class Engine implements AutoCloseable {
    public final Interpreter interpreter;
    private final ByteBuffer input;
    private final float[][] probabilities;
    private final float[][] familiarity = new float[1][1];
    private final Map<Integer, Object> outputs = new HashMap<>();

    public Engine(ByteBuffer model, Size size, int classes, Interpreter.Options options) throws LeafException {
        try {
            interpreter = new Interpreter(model, options);
        } catch (IllegalArgumentException | IllegalStateException error) {
            // Its hash was right, so the likely cause is an op that this engine does not have yet.
            String message = "This app's engine cannot load the model (" + error.getMessage() + "). Update the app.";
            throw new LeafException(LeafException.Kind.NEWER_PACKAGE, message, error);
        }
        boolean hasFamiliarity = interpreter.getOutputTensorCount() > 1;
        if (interpreter.getInputTensorCount() != 1
                || !is(interpreter.getInputTensor(0), DataType.UINT8, 1, size.height, size.width, 3)
                || !is(interpreter.getOutputTensor(0), DataType.FLOAT32, 1, classes)
                || hasFamiliarity && !is(interpreter.getOutputTensor(1), DataType.FLOAT32, 1, 1)) {
            interpreter.close();
            throw LeafException.damaged("the model does not match its manifest's input size and labels", null);
        }
        input = ByteBuffer.allocateDirect(size.rgbBytes()).order(ByteOrder.nativeOrder());
        probabilities = new float[1][classes];
        outputs.put(0, probabilities);
        if (hasFamiliarity) {
            outputs.put(1, familiarity);
        }
    }

    /** Returns the probabilities, which the next call overwrites. */
    public float[] run(byte[] rgb) {
        ((Buffer) input.put(rgb)).rewind();
        interpreter.runForMultipleInputsOutputs(new Object[] {input}, outputs);
        return probabilities[0];
    }

    /** The last run's, or null if the model has no such output. */
    public Float familiarity() {
        return outputs.size() > 1 ? Float.valueOf(familiarity[0][0]) : null;
    }

    @Override
    public void close() {
        interpreter.close();
    }

    private static boolean is(Tensor tensor, DataType type, int... shape) {
        return tensor.dataType() == type && Arrays.equals(tensor.shape(), shape);
    }
}
