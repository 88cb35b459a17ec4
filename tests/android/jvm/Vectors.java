package org.edgeleaf.demo;

import static org.junit.Assert.assertFalse;

import android.net.Uri;
import java.io.File;
import java.util.Arrays;
import java.util.List;
import org.edgeleaf.core.Filter;
import org.edgeleaf.core.Resize;

/** The files that vectors.py wrote. */
final class Vectors {
    static final String RED = "<b>Rust</b> 100%s";
    static final String REFUSED = "(damaged|newer|unsupported).*";

    /** How the pixels in a file of that name were made. */
    static Resize resize(String name) {
        String[] parts = name.toUpperCase().split("@");
        return new Resize(Integer.parseInt(parts[1]), Integer.parseInt(parts[2]), Filter.valueOf(parts[3]),
                Resize.Fit.valueOf(parts[4]), Double.parseDouble(parts[5]));
    }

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
