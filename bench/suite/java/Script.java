import java.nio.file.Files;
import java.nio.file.Path;
import javax.script.Invocable;
import javax.script.ScriptEngine;
import javax.script.ScriptEngineManager;

/** Calls the function `work` of a script over and over. The arguments are the engine's name and the file. */
public class Script {
    public static void main(String[] args) throws Exception {
        ScriptEngine engine = new ScriptEngineManager().getEngineByName(args[0]);
        engine.eval(Files.readString(Path.of(args[1])));
        Harness.steadyState(() -> ((Number)((Invocable)engine).invokeFunction("work")).longValue());
    }
}
