package org.edgeleaf.demo;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.runner.Description;
import org.junit.runner.JUnitCore;
import org.junit.runner.notification.Failure;
import org.junit.runner.notification.RunListener;

/** Runs JUnit classes and writes each test's failure, or nothing, to a file of its name. */
public final class Launcher {
    public static void main(String[] names) throws Exception {
        JUnitCore junit = new JUnitCore();
        junit.addListener(new RunListener() {
            @Override
            public void testStarted(Description test) throws Exception {
                Files.writeString(outcome(test), "");
            }

            @Override
            public void testFailure(Failure failure) throws Exception {
                Files.writeString(outcome(failure.getDescription()), failure.getTrace());
            }
        });
        for (String name : names) {
            junit.run(Class.forName(name));
        }
        System.exit(0);
    }

    private static Path outcome(Description test) {
        return Path.of(test.getTestClass().getSimpleName() + "." + test.getMethodName() + ".outcome");
    }
}
