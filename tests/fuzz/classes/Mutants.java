import java.io.IOException;
import java.io.PrintWriter;
import java.lang.reflect.Executable;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

/**
 * Mutants of class files, and a VM's verdicts on them.
 *
 *     Mutants write FOLDER COUNT SEED    writes the specimens, and that many mutants of them
 *     Mutants judge FOLDER [messages]    defines and links each file, and reflects on those that pass
 */
public final class Mutants {
    private static void write(Path folder, int count, Random random) throws IOException {
        List<byte[]> specimens = Specimens.all();
        for (int i = 0; i < specimens.size(); i++) Files.write(folder.resolve("sound-" + i), specimens.get(i));
        List<Part> originals = specimens.stream().map(Grammar::parse).toList();
        List<Part> stages = Specimens.stages().stream().map(Grammar::parse).toList();
        for (int i = 0; i < count; i++) {
            List<Part> choices = i % 3 == 0 ? stages : originals;
            Mutator mutator = new Mutator(choices.get(random.nextInt(choices.size())), random);
            if (random.nextInt(3) == 0) mutator.changeVersion();
            String roles = i % 3 == 1 ? Mutator.EVERY_ROLE : Mutator.CODE_ROLES;
            if (choices == stages) {
                mutator.improvise();
            } else {
                do mutator.mutate(roles);
                while (!mutator.hasSeveralMethods() && random.nextInt(3) == 0);
            }
            Files.write(folder.resolve("mutant-" + i), mutator.bytes());
        }
    }

    private static String outcome(Callable<Object> action, boolean withMessage) {
        try {
            return String.valueOf(action.call());
        } catch (Throwable e) {
            String line = String.valueOf(e.getMessage()).lines().findFirst().orElse("");
            return e.getClass().getSimpleName() +
                (withMessage ? ": " + line.replaceAll("@(0x)?\\p{XDigit}{5,}", "@") : "");
        }
    }

    private static String describe(Executable method) {
        return method + outcome(() -> Arrays.toString(method.getParameters()), false) +
            outcome(method::toGenericString, false);
    }

    /** What reflection reads from the parts of a file that are checked late or never. */
    private static List<String> reflections(Class<?> type) {
        List<Callable<Object>> questions = new ArrayList<>();
        questions.add(type::getModifiers);
        questions.add(type::getSimpleName);
        questions.add(type::getDeclaringClass);
        questions.add(type::getEnclosingMethod);
        questions.add(type::getNestHost);
        questions.add(type::toGenericString);
        questions.add(() -> Arrays.toString(type.getDeclaredClasses()));
        questions.add(() -> Arrays.toString(type.getNestMembers()));
        questions.add(() -> Arrays.toString(type.getPermittedSubclasses()));
        questions.add(() -> Arrays.toString(type.getRecordComponents()));
        questions.add(() -> type.getDeclaredAnnotations().length);
        questions.add(() -> Arrays.toString(type.getDeclaredFields()));
        questions.add(() -> Stream.of(type.getDeclaredMethods()).map(Mutants::describe).sorted().toList());
        questions.add(() -> Stream.of(type.getDeclaredConstructors()).map(Mutants::describe).sorted().toList());
        return questions.stream().map(question -> outcome(question, false)).toList();
    }

    private static String judge(byte[] file, boolean withMessage) {
        var loader = new ClassLoader(Mutants.class.getClassLoader()) {
            Class<?> define() { return defineClass(null, file, 0, file.length); }
        };
        return outcome(() -> {
            Class<?> type = loader.define();
            type.getFields(); // links it
            // HotSpot crashes when it is asked about a class whose EnclosingMethod names an array.
            String text = new String(file, StandardCharsets.ISO_8859_1);
            if (text.contains("EnclosingMethod") && text.contains("[")) return "accepted";
            List<String> answers = reflections(type);
            return "accepted " + (withMessage ? answers : answers.hashCode());
        }, withMessage);
    }

    public static void main(String[] args) throws IOException {
        Path folder = Path.of(args[1]);
        if (args[0].equals("write")) {
            write(folder, Integer.parseInt(args[2]), new Random(Long.parseLong(args[3])));
            return;
        }
        try (Stream<Path> files = Files.list(folder); PrintWriter output = new PrintWriter(System.out)) {
            for (Path file : files.sorted().toList()) {
                String verdict = judge(Files.readAllBytes(file), args.length > 2);
                output.println(file.getFileName() + " " + verdict.replace('\n', ' ').replace('\r', ' '));
            }
        }
    }
}
