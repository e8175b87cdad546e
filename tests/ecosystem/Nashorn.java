// maven: org.openjdk.nashorn:nashorn-core:15.7
package ecosystem;

import static support.Show.show;

import java.nio.file.Files;
import java.nio.file.Path;
import javax.script.ScriptEngineManager;

/** Nashorn, whose optimistic types recompile a function each time that its numbers outgrow them. */
public class Nashorn {
    public static void main(String[] args) throws Exception {
        String script = Files.readString(Path.of("Nashorn.js"));
        show("result", new ScriptEngineManager().getEngineByName("nashorn").eval(script));
    }
}
