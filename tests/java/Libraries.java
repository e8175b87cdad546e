import static support.Show.show;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.nio.charset.Charset;
import java.security.MessageDigest;
import java.text.Normalizer;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.Collections;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** A tour of the class library, as a broad sample of real bytecode with known answers. */
public class Libraries {
    static void numbers() {
        BigInteger big = BigInteger.valueOf(3).pow(2000), modulus = BigInteger.TWO.pow(521).subtract(BigInteger.ONE);
        show("big integers", big.multiply(big.add(BigInteger.ONE)).mod(modulus), big.modPow(big, modulus).bitCount(),
             big.sqrt().shiftRight(1500));
        show("decimals", BigDecimal.TWO.sqrt(new MathContext(50)), Double.parseDouble("2.2250738585072011e-308"), 1e23,
             2e-3f);
        show("formats", String.format(Locale.GERMANY, "%,.3f|%08x|%-6s|%e", 1234567.891, 255, true, 0.00012));
    }

    static void text() {
        show("regex", Pattern.compile("(?<word>\\p{L}+)(?:-(\\d{2,}))?\\b")
                          .matcher("été-2025, x-1 Ωmega")
                          .results()
                          .map(MatchResult::group)
                          .toList());
        show("cases", "Straße İ".toUpperCase(Locale.ROOT), Normalizer.normalize("é", Normalizer.Form.NFD).length(),
             "日本語".getBytes(Charset.forName("Shift_JIS")));
        show("time", ZonedDateTime.of(2024, 3, 31, 0, 30, 0, 0, ZoneId.of("Europe/London"))
                         .plusHours(1)
                         .format(DateTimeFormatter.ISO_ZONED_DATE_TIME));
        show("clocks", Math.abs(Instant.now().toEpochMilli() - System.currentTimeMillis()) < 10_000,
             System.nanoTime() <= System.nanoTime());
    }

    static void cryptography() throws Exception {
        byte[] data = new byte[50_001];
        new Random(1).nextBytes(data);
        for (String name : List.of("MD5", "SHA-1", "SHA-256", "SHA-512", "SHA3-256"))
            show(name, HexFormat.of().formatHex(MessageDigest.getInstance(name).digest(data)));
        Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
        cipher.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(data, 0, 32, "AES"),
                    new GCMParameterSpec(128, data, 32, 12));
        byte[] sealed = cipher.doFinal(data);
        show("AES", Base64.getEncoder().encodeToString(sealed).hashCode(), UUID.randomUUID().version());
    }

    static void collections() {
        Random random = new Random(2);
        int[] numbers = random.ints(20_000, 0, 5000).toArray();
        List<Map<Integer, Integer>> maps =
            List.of(new HashMap<>(), new TreeMap<>(), new ConcurrentHashMap<>(), new ConcurrentSkipListMap<>(),
                    new LinkedHashMap<>(16, 0.75f, true) {
                        @Override
                        protected boolean removeEldestEntry(Map.Entry<Integer, Integer> eldest) {
                            return size() > 100;
                        }
                    });
        for (Map<Integer, Integer> map : maps) {
            for (int number : numbers) map.merge(number << 16, 1, (a, b) -> a == 3 ? null : a + b);
            show("map", map.size(), map.hashCode());
        }
        List<String> words = new ArrayList<>(IntStream.of(numbers).mapToObj(Integer::toHexString).toList());
        Collections.sort(words);
        Arrays.sort(numbers);
        show("sorted", Arrays.hashCode(numbers), words.hashCode());
    }

    public static void main(String[] args) throws Exception {
        numbers();
        text();
        cryptography();
        collections();
    }
}
