import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.format.DateTimeFormatter;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.jar.JarFile;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Uses the parts of the class library that most programs do. The argument is a scratch folder. */
public class Library {
    private static final int WORDS = 600;
    private static final Random RANDOM = new Random(1);
    private static long checksum;

    private static void keep(Object result) { checksum += result.hashCode(); }

    private static List<String> words() {
        List<String> words = new ArrayList<>();
        for (int i = 0; i < WORDS; i++) {
            StringBuilder word = new StringBuilder();
            for (int length = 2 + RANDOM.nextInt(9); length > 0; length--)
                word.append((char)('a' + RANDOM.nextInt(26)));
            words.add(word.append(i % 50 == 0 ? "\u03bb" : i % 20 == 0 ? "\u00e9" : "").toString());
        }
        return words;
    }

    private static void collections(List<String> words) {
        List<Map<String, Integer>> maps =
            List.of(new HashMap<>(), new LinkedHashMap<>(), new TreeMap<>(), new ConcurrentHashMap<>(),
                    new WeakHashMap<>(), new IdentityHashMap<>());
        for (Map<String, Integer> map : maps) {
            for (String word : words) {
                map.put(word, map.getOrDefault(word, 0) + 1);
                map.merge(word.substring(0, 2), 1, Integer::sum);
                map.computeIfAbsent(word.toUpperCase(Locale.ROOT), String::length);
                if (map.containsKey(word) && word.length() > 8) map.remove(word);
            }
            for (Map.Entry<String, Integer> entry : map.entrySet())
                checksum += entry.getKey().length() + entry.getValue();
        }
        List<Collection<String>> collections =
            List.of(new ArrayList<>(), new LinkedList<>(), new ArrayDeque<>(), new HashSet<>(), new LinkedHashSet<>(),
                    new TreeSet<>(), new PriorityQueue<>());
        for (Collection<String> collection : collections) {
            collection.addAll(words);
            collection.removeIf(word -> word.indexOf('e') >= 0);
            keep(collection.contains("word") + Arrays.toString(collection.toArray()));
        }
        List<String> sorted = new ArrayList<>(words);
        sorted.sort(Comparator.comparingInt(String::length).thenComparing(Comparator.reverseOrder()));
        BitSet lengths = new BitSet();
        for (String word : List.copyOf(sorted)) lengths.set(word.length() * 13);
        keep(lengths);
    }

    private static void streams(List<String> words) {
        keep(words.stream().filter(word -> word.length() > 3).map(String::strip).distinct().sorted().toList());
        keep(words.stream().collect(Collectors.groupingBy(String::length, Collectors.counting())));
        keep(words.stream().flatMapToInt(String::chars).sorted().summaryStatistics().getSum());
        keep(words.stream().collect(Collectors.toMap(word -> word, String::length, Math::max)));
        keep(words.stream().limit(100).collect(Collectors.joining(", ")));
    }

    private static void text(List<String> words) {
        Pattern assignment = Pattern.compile("(\\p{L}+)\\s*=\\s*(-?\\d+(?:\\.\\d+)?)");
        for (String word : words.subList(0, WORDS / 4)) {
            String line = String.format("%s = %d; share=%.3f", word, RANDOM.nextInt(), RANDOM.nextDouble());
            for (Matcher matcher = assignment.matcher(line); matcher.find();)
                keep(Double.parseDouble(matcher.group(2)) + matcher.group(1));
            for (String part : line.split(";"))
                keep(part.trim().replace('=', ':').replace("share", "part").toLowerCase());
            keep(line.startsWith(word) && line.contains("=") && !line.equalsIgnoreCase(word) &&
                 line.compareTo(word) > line.lastIndexOf('.'));
            keep(new String(line.getBytes(StandardCharsets.UTF_8), StandardCharsets.UTF_8) +
                 Long.parseLong(Long.toString(RANDOM.nextLong())));
            keep(BigDecimal.valueOf(RANDOM.nextInt(), 2)
                     .multiply(new BigDecimal("1.075"))
                     .setScale(2, RoundingMode.HALF_UP)
                     .toString());
        }
        keep(BigInteger.valueOf(RANDOM.nextInt()).pow(40).toString());
        keep(LocalDate.parse(LocalDate.ofEpochDay(RANDOM.nextInt(30_000)).format(DateTimeFormatter.ISO_DATE)));
        keep(URI.create("file:/a/b/../c?d=" + RANDOM.nextInt()).normalize());
    }

    private static void files(List<String> words, Path folder) throws IOException {
        Path file = folder.resolve("words.txt");
        try (PrintWriter writer = new PrintWriter(Files.newBufferedWriter(file))) {
            words.forEach(writer::println);
        }
        try (BufferedReader reader = Files.newBufferedReader(file); Stream<Path> paths = Files.walk(folder)) {
            for (String line; (line = reader.readLine()) != null;) keep(line);
            keep(paths.map(folder::relativize).map(Path::toString).toList());
        }
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream output = new DataOutputStream(bytes);
        for (String word : words) {
            output.writeUTF(word);
            output.writeLong(RANDOM.nextLong());
        }
        DataInputStream input = new DataInputStream(new ByteArrayInputStream(bytes.toByteArray()));
        while (input.available() > 0) keep(input.readUTF() + input.readLong());
        for (ByteBuffer buffer = ByteBuffer.wrap(bytes.toByteArray()); buffer.remaining() > 4;)
            checksum += buffer.getInt() + buffer.get();
    }

    private static void classes(Path jar) throws Throwable {
        try (JarFile file = new JarFile(jar.toFile());
             URLClassLoader loader =
                 new URLClassLoader(new URL[] {jar.toUri().toURL()}, ClassLoader.getPlatformClassLoader())) {
            for (var entry : file.stream().filter(each -> each.getName().endsWith(".class")).toList()) {
                try (InputStream input = file.getInputStream(entry)) {
                    keep(input.readAllBytes().length);
                }
                Class<?> type = loader.loadClass(entry.getName().replace(".class", ""));
                for (Method method : type.getDeclaredMethods())
                    keep(method.toGenericString() + method.getAnnotations().length);
                keep(type.getSimpleName() + type.getMethods().length + type.getDeclaredFields().length);
            }
        }
        CharSequence proxy =
            (CharSequence)Proxy.newProxyInstance(Library.class.getClassLoader(), new Class<?>[] {CharSequence.class},
                                                 (_, method, arguments) -> method.invoke("proxied", arguments));
        MethodHandle handle = MethodHandles.lookup().unreflect(String.class.getMethod("charAt", int.class));
        keep(handle.invoke("handle", proxy.length() % 3));
    }

    private static void threads(List<String> words) {
        AtomicLong total = new AtomicLong();
        try (ExecutorService pool = Executors.newFixedThreadPool(2)) {
            for (String word : words) CompletableFuture.supplyAsync(word::length, pool).thenAccept(total::addAndGet);
        }
        keep(total.get());
    }

    public static void main(String[] arguments) throws Throwable {
        Path folder = Path.of(arguments[0]);
        List<String> words = words();
        collections(words);
        streams(words);
        text(words);
        files(words, folder);
        classes(Path.of(System.getProperty("java.class.path")));
        threads(words);
        System.out.println(checksum);
    }
}
