import java.util.ArrayList;
import java.util.List;
import java.util.spi.ToolProvider;

/** Compiles the given sources into the given folder again and again, until javac's common paths are hot. */
public class Compilations {
    private static final int ROUNDS = 12;

    public static void main(String[] arguments) {
        ToolProvider javac = ToolProvider.findFirst("javac").orElseThrow();
        for (int round = 0; round < ROUNDS; round++) {
            List<String> options = new ArrayList<>(round % 2 == 0 ? List.of("-d") : List.of("-g", "-Xlint:all", "-d"));
            options.addAll(List.of(arguments));
            if (javac.run(System.out, System.err, options.toArray(String[] ::new)) != 0) System.exit(1);
        }
    }
}
