package org.edgeleaf.core;

import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;

/** Gets the model.tflite out of what a user picked: that file itself, or the package's zip. */
public final class PackageImport {
    private PackageImport() {}

    public static void copyModel(InputStream picked, File model) throws IOException {
        File copy = new File(model.getPath() + ".picked");
        try {
            Files.copy(picked, copy.toPath(), REPLACE_EXISTING);
            if (ModelFile.isTflite(ModelFile.map(copy))) {
                Files.move(copy.toPath(), model.toPath(), REPLACE_EXISTING);
            } else {
                unzip(copy, model);
            }
        } finally {
            Files.deleteIfExists(copy.toPath());
        }
    }

    private static void unzip(File archive, File model) throws IOException {
        try (ZipFile zip = new ZipFile(archive)) {
            List<ZipEntry> found = new ArrayList<>();
            for (ZipEntry entry : Collections.list(zip.entries())) {
                String path = "/" + entry.getName();
                if (path.endsWith("/model.tflite") && !path.endsWith("/reference/model.tflite")) {
                    found.add(entry);
                }
            }
            if (found.size() != 1 || found.get(0).getSize() > Integer.MAX_VALUE) {
                throw LeafException.damaged("the zip must hold one model.tflite of up to 2 GB", null);
            }
            Files.copy(zip.getInputStream(found.get(0)), model.toPath(), REPLACE_EXISTING);
            Manifest inner = ModelFile.open(model).manifest;
            String manifest = textBeside(zip, found.get(0), "manifest.json");
            String labels = textBeside(zip, found.get(0), "labels.txt");
            if (manifest != null && !inner.agreesWith(manifest)
                    || labels != null && !inner.labels.equals(Arrays.asList(labels.split("\r?\n")))) {
                throw LeafException.damaged("manifest.json or labels.txt was changed after the export", null);
            }
        } catch (ZipException | IllegalArgumentException error) {
            throw LeafException.damaged("it is cut short or is not an edgeleaf package", error);
        }
    }

    private static String textBeside(ZipFile zip, ZipEntry model, String name) throws IOException {
        ZipEntry entry = zip.getEntry(model.getName().replaceFirst("model.tflite$", name));
        try {
            return entry == null ? null : new String(Streams.readAll(zip.getInputStream(entry)), StandardCharsets.UTF_8);
        } catch (OutOfMemoryError error) {
            throw LeafException.damaged(name + " is too large", error);
        }
    }
}
