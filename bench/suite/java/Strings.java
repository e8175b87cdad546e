import java.nio.charset.StandardCharsets;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Writes a web log and takes it apart: concatenation, regular expressions, searching, case and UTF-8. */
public class Strings {
    private static final Pattern ENTRY =
        Pattern.compile("(\\d+(?:\\.\\d+){3}) (GET|POST) (/[^ ?]*)(?:\\?(\\S+))? (\\d{3}) \"([^\"]*)\"");
    private static final Pattern VOWELS = Pattern.compile("[aeiou]+");

    public static void main(String[] args) throws Exception { Harness.steadyState(() -> read(write(new Dice(1)))); }

    static String write(Dice dice) {
        StringBuilder log = new StringBuilder();
        for (int i = 0; i < 4000; i++) {
            String query = i % 3 == 0 ? "?q=" + dice.word(900) + "&page=" + dice.next(50) : "";
            log.append("10." + dice.next(256) + "." + dice.next(256) + "." + i % 256)
                .append(i % 5 == 0 ? " POST /" : " GET /")
                .append(dice.words(3, 900).replace(' ', '/'))
                .append(query)
                .append(i % 8 == 0 ? String.format(" %03d", 400 + dice.next(5)) : " 200")
                .append(" \"")
                .append(dice.words(5, 900))
                .append("\"\n");
        }
        return log.toString();
    }

    static long read(String log) {
        long sum = 0;
        for (String line : log.split("\n")) {
            Matcher entry = ENTRY.matcher(line);
            if (!entry.matches()) {
                throw new IllegalStateException(line);
            }
            int status = Integer.parseInt(entry.group(5));
            String path = String.join(status == 200 ? "." : "→", entry.group(3).split("/")).toUpperCase(Locale.ROOT);
            byte[] bytes = (path + VOWELS.matcher(entry.group(6)).replaceAll("_")).getBytes(StandardCharsets.UTF_8);
            String text = new String(bytes, StandardCharsets.UTF_8);
            sum = Harness.mix(sum, text.hashCode() + status + line.indexOf("dor") + text.compareTo(path));
        }
        return sum;
    }
}
