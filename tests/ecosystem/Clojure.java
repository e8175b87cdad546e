// maven: org.clojure:clojure:1.12.3
package ecosystem;

/** Clojure's compiler, persistent collections, protocols and transactions. */
public class Clojure {
    public static void main(String[] args) { clojure.main.main(new String[] {"Clojure.clj"}); }
}
