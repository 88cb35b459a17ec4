package org.edgeleaf.demo;

import static org.junit.Assert.assertFalse;

import android.net.Uri;
import java.io.File;
import java.util.Arrays;
import java.util.List;

/** The files that vectors.py wrote. */
final class Vectors {
    static final String RED = "<b>Rust</b> 100%s";

    static File file(String name) {
        return new File(System.getProperty("vectors"), name);
    }

    static Uri uri(String name) {
        return Uri.fromFile(file(name));
    }

    static List<String> matching(String folder, String pattern) {
        List<String> names = Arrays.stream(file(folder).list()).filter(name -> name.matches(pattern)).sorted().toList();
        assertFalse(pattern, names.isEmpty());
        return names;
    }
}
