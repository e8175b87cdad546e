package support;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.Stream;

/** What a compiler has written. */
public final class Output {
    /** Shows a digest of each class file, and then runs the main class. */
    public static void showAndRun(Path folder, String mainClass) throws IOException, ReflectiveOperationException {
        try (Stream<Path> files = Files.walk(folder);
             URLClassLoader loader = new URLClassLoader(new URL[] {folder.toUri().toURL()})) {
            for (Path file : files.filter(path -> path.toString().endsWith(".class")).sorted().toList())
                Show.show(folder.relativize(file).toString(), Arrays.hashCode(Files.readAllBytes(file)));
            loader.loadClass(mainClass).getMethod("main", String[].class).invoke(null, (Object) new String[0]);
        }
    }

    private Output() {}
}
