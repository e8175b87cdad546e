// flags: -XX:MaxMetaspaceSize=24m -XX:CompressedClassSpaceSize=16m
// skip: stress-collect (too slow)
// skip: verify-heap (too slow)

import static support.Forge.function;
import static support.Show.show;

import java.util.ArrayList;
import java.util.List;
import support.Forge;

/** Dropped loaders never fill a limited Metaspace; kept ones do, and dropping them makes room again. */
public class MetaspaceLimit {
    static class Once extends ClassLoader {
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }

    public static void main(String[] args) throws Throwable {
        byte[] bytes = new Forge()
                           .add("Wide",
                                builder -> {
                                    for (int index = 0; index < 100; index++)
                                        function(builder, "method" + index, "()V", code -> code.return_());
                                })
                           .file("Wide");

        int defined = 0;
        while (defined < 10_000) defined += new Once().define(bytes).getName().length() / 4;
        show("dropped", defined);

        List<Class<?>> kept = new ArrayList<>();
        String message = null;
        try {
            while (kept.size() < 100_000) kept.add(new Once().define(bytes));
        } catch (OutOfMemoryError error) {
            kept.clear();
            message = error.getMessage();
        }
        show("kept", message);
        show("afterwards", new Once().define(bytes).getName());
    }
}
