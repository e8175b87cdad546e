// maven: org.scala-lang:scala3-compiler_3:3.7.3
package ecosystem;

import static support.Show.show;

import java.nio.file.Files;
import java.nio.file.Path;
import support.Output;

/** The Scala 3 compiler compiles a program, which then runs. */
public class Scala {
    public static void main(String[] args) throws Exception {
        Path out = Files.createDirectories(Path.of("out"));
        String[] arguments = {"-usejavacp", "-d", "out", "Scala.scala"};
        show("errors", dotty.tools.dotc.Main.process(arguments).errorCount());
        Output.showAndRun(out, "sort");
    }
}
