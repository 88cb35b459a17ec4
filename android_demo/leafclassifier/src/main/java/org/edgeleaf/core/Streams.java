package org.edgeleaf.core;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;

/** InputStream.readAllBytes, which Android lacks before version 13. */
public final class Streams {
    private Streams() {}

    public static byte[] readAll(InputStream stream) throws IOException {
        byte[] chunk = new byte[1 << 16];
        ByteArrayOutputStream all = new ByteArrayOutputStream(Math.max(stream.available(), chunk.length));
        for (int count; (count = stream.read(chunk)) != -1; ) {
            all.write(chunk, 0, count);
        }
        return all.toByteArray();
    }
}
