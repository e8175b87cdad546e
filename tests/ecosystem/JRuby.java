// maven: org.jruby:jruby-complete:10.0.2.0
// flags: --enable-native-access=ALL-UNNAMED
// javac: -Xlint:none
package ecosystem;

/** JRuby, which compiles hot Ruby to invokedynamic, and reaches the C library through its own foreign interface. */
public class JRuby {
    public static void main(String[] args) { org.jruby.Main.main(new String[] {"--disable-gems", "JRuby.rb"}); }
}
