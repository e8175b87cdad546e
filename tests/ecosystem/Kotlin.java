// maven: org.jetbrains.kotlin:kotlin-compiler-embeddable:2.2.21
package ecosystem;

import static support.Show.show;

import java.nio.file.Path;
import org.jetbrains.kotlin.cli.jvm.K2JVMCompiler;
import support.Output;

/** The Kotlin compiler compiles a program, which then runs. */
public class Kotlin {
    public static void main(String[] args) throws Exception {
        String library = kotlin.Unit.class.getProtectionDomain().getCodeSource().getLocation().getPath();
        String[] arguments = {"-no-stdlib", "-no-reflect", "-cp", library, "-d", "out", "Kotlin.kt"};
        show("compiler", new K2JVMCompiler().exec(System.err, arguments));
        Output.showAndRun(Path.of("out"), "KotlinKt");
    }
}
