// javac: -XDstringConcat=indyWithConstants

import static support.Hot.mix;
import static support.Show.show;

import java.util.List;
import support.Hot;

/** Concatenation through invokedynamic, and the identity of literals and interned strings. */
public class StringConcatenation {
    static String all(int n, Object object) {
        return "i" + n + (long)n * n + (char)('a' + n % 26) + (n % 2 == 0) + (byte)n + n / 4f + n / 8.0 + object +
            null + "\1\2é";
    }

    static class Elsewhere {
        static String literal() { return "shared text"; }
    }

    public static void main(String[] args) {
        long digest = 0;
        for (int n = 0; n < Hot.CALLS / 2; n++)
            digest = mix(mix(digest, all(n, n % 3 == 0 ? "Ω" : null)), n + ":" + -n);
        show("hot", digest, all(-7, List.of(1)));
        String half = "shared", built = half + " text";
        show("identity",
             Elsewhere.literal() == "shared"
                                        + " text",
             built == Elsewhere.literal(), built.intern() == Elsewhere.literal());
        show("odd literals", "\0a\u0080\u07ff\u0800\ud83d\ude00\ud800".chars().toArray());
    }
}
