// maven: org.apache.groovy:groovy:5.0.2
package ecosystem;

import groovy.lang.GroovyShell;
import java.nio.file.Files;
import java.nio.file.Path;

/** Groovy's dynamic dispatch, with a metaclass that changes under hot call sites. */
public class Groovy {
    public static void main(String[] args) throws Exception {
        new GroovyShell().evaluate(Files.readString(Path.of("Groovy.groovy")));
    }
}
