import static support.Hot.mix;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import support.Hot;
import support.Hot.Work;

/** Searching, comparing, hashing and coding, in both string encodings, at every length around a vector's width. */
public class StringIntrinsics {
    static final int LONGEST = 70;
    static final String[] NARROW = new String[LONGEST + 1], WIDE = new String[LONGEST + 1];

    static long search(String text, String other) {
        String tail = text.substring(text.length() * 3 / 4);
        long chars = mix(mix(text.indexOf('é'), text.indexOf('Ω', 3)), text.lastIndexOf('c') + text.indexOf(0x1e9));
        chars =
            mix(mix(chars, text.indexOf("eΩ") + text.indexOf("Ωa")), text.indexOf("abcdf") + text.indexOf("zabc", 2));
        return mix(mix(mix(chars, text.indexOf(tail)), text.indexOf("cd", 9)), other.indexOf(tail + "!"));
    }

    /** Every range of short texts, with letters that the bytes of an array's header and padding may equal. */
    static long shortSearches() {
        String letters = "a\0\1b\u00ff\u0080a\u007f`\10c\0a\u00e1b\2\u00ffd\1";
        long digest = 0;
        for (int length = 0; length <= letters.length(); length++) {
            String text = letters.substring(letters.length() - length);
            for (int letter : new int[] {'a', 'd', 0, 1, length, 0x80, 0xff, 0x161, -1}) {
                for (int at = -1; at <= length + 1; at++)
                    digest = mix(mix(digest, text.indexOf(letter, at)), text.lastIndexOf(letter, at));
            }
        }
        return digest;
    }

    static long compare(String text, String other) {
        String copy = new String(text.toCharArray());
        String changed = text.isEmpty() ? "" : text.substring(0, text.length() - 1).concat("ÿ");
        long equal = mix(mix(mix(0, text.equals(copy)), text.equals(changed)), text.startsWith(other));
        return mix(mix(mix(mix(equal, text.compareTo(other)), other.compareTo(text)), changed.compareTo(text)), copy);
    }

    static long code(String text) {
        byte[] utf8 = text.getBytes(StandardCharsets.UTF_8), latin = text.getBytes(StandardCharsets.ISO_8859_1);
        long encoded = mix(Arrays.hashCode(utf8), Arrays.hashCode(text.getBytes(StandardCharsets.US_ASCII)));
        ByteBuffer buffer = ByteBuffer.allocate(LONGEST);
        StandardCharsets.ISO_8859_1.newEncoder().encode(CharBuffer.wrap(text.toCharArray()), buffer, true);
        char[] part = new char[LONGEST + 3];
        text.getChars(text.length() / 3, text.length(), part, 1);
        encoded = mix(mix(encoded, buffer.flip().hashCode()), new String(part, 2, text.length()));
        long decoded =
            mix(mix(encoded, new String(utf8, StandardCharsets.UTF_8)), new String(latin, StandardCharsets.US_ASCII));
        return mix(decoded, new StringBuilder("é").append(text).append('Ω').insert(1, text.length()).substring(1));
    }

    static long arrays(int length) {
        byte[] bytes = new byte[length];
        char[] chars = new char[length];
        int[] ints = new int[length];
        long[] longs = new long[length];
        Arrays.fill(bytes, length / 3, length, (byte)-7);
        Arrays.fill(chars, '\uf234');
        Arrays.fill(ints, 0, length / 2, -length);
        byte[] otherBytes = bytes.clone();
        long[] otherLongs = longs.clone();
        if (length > 0) otherBytes[length - 1]++;
        if (length > 0) otherLongs[length * 2 / 3] = 1L << 60;
        long hashes = mix(mix(Arrays.hashCode(bytes), Arrays.hashCode(chars)), Arrays.hashCode(ints));
        long places = mix(Arrays.mismatch(bytes, otherBytes), Arrays.mismatch(longs, otherLongs));
        return mix(mix(mix(hashes, places), Arrays.equals(bytes, otherBytes)), Arrays.equals(chars, chars.clone()));
    }

    enum Family implements Work {
        SEARCH,
        COMPARE,
        CODE,
        ARRAYS;

        @Override
        public long run() {
            long digest = 0;
            for (int n = 0; n <= LONGEST; n++) {
                digest = mix(digest, switch (this) {
                    case SEARCH -> mix(search(NARROW[n], WIDE[n]), search(WIDE[n], NARROW[n]));
                    case COMPARE ->
                        mix(compare(NARROW[n], NARROW[n / 2]),
                            mix(compare(WIDE[n], NARROW[n]), compare(WIDE[n], WIDE[n / 2])));
                    case CODE -> mix(code(NARROW[n]), code(WIDE[n]));
                    case ARRAYS -> arrays(n);
                });
            }
            return digest;
        }
    }

    public static void main(String[] args) throws Throwable {
        String letters = "abcdefghijklmnopqrstuvwxyzabcde".repeat(3);
        for (int n = 0; n <= LONGEST; n++) {
            NARROW[n] = n % 3 == 2 ? letters.substring(0, n - 1) + 'é' : letters.substring(0, n);
            WIDE[n] = letters.substring(0, n) + 'Ω';
        }
        Hot.repeatEach(Family.values(), 80);
        Hot.repeat("short searches", 30, StringIntrinsics::shortSearches);
    }
}
