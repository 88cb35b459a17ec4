package org.edgeleaf.core;

import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;

/** A model.tflite whose flatbuffer matches the hash in the manifest zipped onto its end. */
public final class ModelFile {
    private static final int TFL3 = 0x334c4654;
    private static final int ZIP_END = 0x06054b50;
    private static final int ZIP_END_BYTES = 22;

    public final ByteBuffer bytes;
    public final Manifest manifest;

    /** {@code bytes} is a direct or mapped buffer that holds the whole file. */
    public ModelFile(ByteBuffer bytes) throws LeafException {
        this.bytes = bytes;
        int zipStart = zipStart(bytes.duplicate().order(ByteOrder.LITTLE_ENDIAN));
        manifest = Manifest.parse(manifestText(part(zipStart, bytes.capacity())));
        if (!sha256(part(0, zipStart)).equals(manifest.flatbufferHash)) {
            throw LeafException.damaged("the model does not match its hash", null);
        }
    }

    public static ModelFile open(File file) throws IOException {
        return new ModelFile(map(file));
    }

    static ByteBuffer map(File file) throws IOException {
        if (file.length() > Integer.MAX_VALUE) {
            throw LeafException.damaged("it is larger than 2 GB", null);
        }
        try (FileInputStream stream = new FileInputStream(file)) {
            return stream.getChannel().map(FileChannel.MapMode.READ_ONLY, 0, file.length());
        }
    }

    static boolean isTflite(ByteBuffer bytes) {
        return bytes.capacity() >= 8 && bytes.duplicate().order(ByteOrder.LITTLE_ENDIAN).getInt(4) == TFL3;
    }

    /** ZipFile cannot open an asset in place, so follow the zip's own offsets to its first member. */
    private static int zipStart(ByteBuffer file) throws LeafException {
        long end = file.capacity() - ZIP_END_BYTES;
        if (isTflite(file) && offsetAt(file, end) == ZIP_END) {
            long directory = offsetAt(file, end + 16);
            long firstMember = directory < 0 ? -1 : offsetAt(file, directory + 42);
            if (firstMember > 0 && firstMember < end) {
                return (int) firstMember;
            }
        }
        throw LeafException.damaged("it is cut short or is not an edgeleaf package", null);
    }

    private static long offsetAt(ByteBuffer file, long index) {
        return index < 0 || index > file.capacity() - 4 ? -1 : file.getInt((int) index);
    }

    private static String manifestText(ByteBuffer tail) throws LeafException {
        try {
            byte[] zipped = new byte[tail.remaining()];
            tail.get(zipped);
            ZipInputStream zip = new ZipInputStream(new ByteArrayInputStream(zipped));
            for (ZipEntry member; (member = zip.getNextEntry()) != null; ) {
                if (member.getName().equals("manifest.json")) {
                    return new String(Streams.readAll(zip), StandardCharsets.UTF_8);
                }
            }
        } catch (IOException | IllegalArgumentException | OutOfMemoryError error) {
            throw LeafException.damaged("its manifest cannot be unpacked", error);
        }
        throw LeafException.damaged("it holds no manifest", null);
    }

    private ByteBuffer part(int start, int end) {
        ByteBuffer part = bytes.duplicate();
        ((Buffer) part).limit(end).position(start); // ByteBuffer's own overloads are missing on old phones
        return part;
    }

    private static String sha256(ByteBuffer data) {
        try {
            MessageDigest digest = MessageDigest.getInstance("SHA-256");
            digest.update(data);
            return String.format("%064x", new BigInteger(1, digest.digest()));
        } catch (NoSuchAlgorithmException error) {
            throw new AssertionError(error); // every Java has it
        }
    }
}
