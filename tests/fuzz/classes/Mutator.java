import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Changes the tree of a class file by chance, mostly in ways that come close to being right. */
final class Mutator extends Grammar {
    // A character stands for a byte.
    private static final List<String> NAMES =
        List.of("", "a", "<init>", "<clinit>", "<a>", "a<", "a.b", "a/b", "a;b", "a[", "/a", "a/", "a//b", "/", "1a",
                "a1", "a-b", "a b", "$", "a)b", "\u00c3\u00a9", "\u00c3\u0097", "a\u00c0\u0080", "\u00c1\u00a1",
                "\u00c0\u00af", "\u00e0\u0081\u00a1", "\u00ed\u00a0\u0081\u00ed\u00b0\u0080", "\u00ed\u00a0\u0080",
                "\u00d9\u00a1", "a\u00d9\u00a1", "a\u0001", "\u00f0\u0090\u0080\u0080", "clone", "finalize", "guarded",
                "hashCode", "getClass", "module-info", "value");
    private static final List<String> CLASSES = List.of(
        "java/lang/Object", "java/lang/String", "java/lang/Throwable", "java/lang/Error", "java/lang/Runnable",
        "java/lang/Cloneable", "java/io/Serializable", "java/lang/Number", "java/lang/Integer", "java/lang/Record",
        "java/lang/Enum", "java/lang/AbstractStringBuilder", "java/lang/constant/ConstantDesc", "Missing",
        "Specimens$Base", "Specimens$Root", "Specimens$Drawable", "Specimens$Heir", "[I", "[Z", "[B", "[J", "[[I",
        "[Ljava/lang/Object;", "[Ljava/lang/String;", "[[Ljava/lang/String;", "[Ljava/lang/Runnable;",
        "[Ljava/lang/Cloneable;", "[LMissing;", "[".repeat(255) + "I", "[".repeat(256) + "I", "[V", "[", "[L;", "La;");
    private static final int[] VERSIONS = {45, 46, 47, 48, 48, 49, 49, 49, 50, 50, 51, 52, 53, 54, 55, 59, 60, 61, 69};
    static final String CODE_ROLES = "IIIoojlmcpqrrrVVVFF";
    static final String EVERY_ROLE = "abcdfghijJklLmnopqrsuvwzTTRSCC[[[[AAIIIIFVVP";
    private static final int DEEPEST_ATTRIBUTE = 3;

    private final Random random;
    private final Part file;
    private int opcode, depth;

    Mutator(Part original, Random random) {
        this.random = random;
        file = original.copy();
        pool = file.get(3);
    }

    byte[] bytes() { return file.bytes(); }

    private boolean oneIn(int count) { return random.nextInt(count) == 0; }

    private <T> T any(List<T> items) { return items.get(random.nextInt(items.size())); }

    private int anyOf(int... values) { return values[random.nextInt(values.length)]; }

    private List<Part> find(Part within, String roles) { return within.collect(roles, new ArrayList<>()); }

    // Numbers and constants, made up.

    private String fieldType() {
        if (oneIn(2)) return String.valueOf("IIJDFZBCSV".charAt(random.nextInt(10)));
        String name = any(oneIn(5) ? NAMES : CLASSES);
        return name.startsWith("[") ? name : "L" + name + ";";
    }

    private String methodType() {
        String parameters = oneIn(20) ? "J".repeat(127) + "I".repeat(random.nextInt(3)) : "";
        while (oneIn(2)) parameters += fieldType();
        return "(" + parameters + ")" + (oneIn(2) ? "V" : fieldType());
    }

    private static void spell(Part text, String content) {
        text.parts.clear();
        for (char letter : content.toCharArray()) text.parts.add(Part.number('y', 1, letter));
    }

    private int addText(String content) {
        Part text = new Part(Part.Form.SIZED, 'T', 2);
        text.item = "y";
        spell(text, content);
        return add(Part.group('K', Part.number('g', 1, UTF8), text));
    }

    private int addConstant(int tag) {
        Part constant = Part.group('K', Part.number('g', 1, tag));
        if (tag != CLASS_TAG) return add(read(CONSTANTS.get(String.valueOf(tag)), constant));
        constant.parts.add(Part.number('s', 2, addText(any(oneIn(10) ? NAMES : CLASSES))));
        return add(constant);
    }

    private int constantWith(int tag) {
        List<Integer> indices = new ArrayList<>();
        for (int index = 1; index <= pool.parts.size(); index++)
            if (tag(index) == tag) indices.add(index);
        return indices.isEmpty() || oneIn(5) ? addConstant(tag) : any(indices);
    }

    private int memberTag() {
        if (opcode < 0xb2 || opcode > 0xba || oneIn(10)) return anyOf(9, 10, 11);
        return opcode <= 0xb5 ? 9 : opcode <= 0xb8 ? 10 : opcode == 0xb9 ? 11 : 18;
    }

    @Override
    int next(char role, int width) {
        if ("acdimsu".indexOf(role) >= 0 && oneIn(15)) return oneIn(3) ? 0 : random.nextInt(pool.parts.size() + 3);
        return switch (role) {
            case 'a' -> addText(any(List.copyOf(ATTRIBUTES.keySet())));
            case 'c' -> constantWith(CLASS_TAG);
            case 'd' -> oneIn(3) ? constantWith(UTF8) : addText(oneIn(2) ? fieldType() : methodType());
            case 's' -> oneIn(3) ? constantWith(UTF8) : addText(any(NAMES));
            case 'u' -> constantWith(NAME_AND_TYPE);
            case 'm' -> constantWith(memberTag());
            case 'i', 'k' -> constantWith(anyOf(3, 4, 5, 6, 7, 8, 15, 16, 17));
            case 'f' -> 1 << random.nextInt(16) | 1 << random.nextInt(16);
            case 'g' -> Integer.parseInt(any(List.copyOf(CONSTANTS.keySet())));
            case 'h', 'r' -> random.nextInt(role == 'h' ? 11 : 10);
            case 'j', 'J' -> oneIn(2) ? width + 1 : random.nextInt(24) - 8;
            case 'l', 'L', 'b', 'p' -> random.nextInt(oneIn(2) ? 3 : 20);
            case 'o' -> opcode = oneIn(3) ? 0xb2 + random.nextInt(20) : random.nextInt(OPCODES);
            case 'q' -> oneIn(2) ? 246 + random.nextInt(10) : 64 * random.nextInt(2) + random.nextInt(8);
            case 'v' -> anyOf(VERSIONS);
            case 'x' -> depth > DEEPEST_ATTRIBUTE ? 0 : random.nextInt(3);
            case 'y' -> oneIn(4) ? random.nextInt(256) : "./;[<>()LVI$".charAt(random.nextInt(12));
            case 'z' -> oneIn(10) ? 1 : 0;
            default -> oneIn(4) ? anyOf(-1, 255, 256, 0x7fff, Integer.MIN_VALUE, Integer.MAX_VALUE) : random.nextInt(4);
        };
    }

    @Override
    void fill(Part sized, String rule, boolean repeats) {
        depth++;
        if (sized.role == 'T')
            spell(sized, any(NAMES));
        else
            for (int count = repeats ? random.nextInt(3) : 1; count > 0; count--) read(rule, sized);
        depth--;
    }

    // Changes.

    /** Makes one change, to a part with one of these roles if there is any. */
    void mutate(String roles) {
        char role = roles.charAt(random.nextInt(roles.length()));
        List<Part> candidates = find(file, String.valueOf(role));
        if (candidates.isEmpty()) {
            mutate(oneIn(20) ? EVERY_ROLE : roles);
            return;
        }
        Part part = any(candidates);
        if (part.form == Part.Form.NUMBER)
            changeNumber(part);
        else if (part.form != Part.Form.GROUP && oneIn(10))
            part.value += anyOf(-2, -1, 1, 2);
        else if (role == 'P')
            addConstant(next('g', 1));
        else if (role == 'T' && !oneIn(3))
            spell(part, oneIn(2) ? any(oneIn(2) ? NAMES : CLASSES) : oneIn(2) ? fieldType() : methodType());
        else if (role == 'I')
            replaceInstruction(part);
        else if (role == 'A')
            any(find(file, "[").stream().filter(list -> list.item.equals("A")).toList()).parts.add(part.copy());
        else if (part.form == Part.Form.GROUP)
            replaceContent(part, part(role).parts);
        else
            changeList(part);
    }

    /** With faults in several methods, the error depends on the order in which a VM takes them. */
    boolean hasSeveralMethods() { return file.get(9).parts.size() > 1; }

    void changeVersion() { file.get(2).value = next('v', 2); }

    private static void replaceContent(Part part, List<Part> content) {
        part.parts.clear();
        part.parts.addAll(content);
    }

    private void changeNumber(Part number) {
        if (number.role == 'f')
            number.value ^= 1 << random.nextInt(16) | (oneIn(2) ? 0 : 1 << random.nextInt(12));
        else
            number.value = oneIn(3) ? number.value + anyOf(-3, -2, -1, 1, 2, 3) : next(number.role, number.width);
    }

    private void changeList(Part list) {
        List<Part> parts = list.parts;
        int at = random.nextInt(parts.size() + 1);
        switch (at == parts.size() ? 0 : random.nextInt(5)) {
        case 0 -> parts.add(at, item(list.item.isEmpty() ? "b" : list.item));
        case 1 -> parts.remove(at);
        case 2 -> parts.add(at, parts.get(at).copy());
        case 3 -> parts.add(random.nextInt(parts.size()), parts.remove(at));
        default -> parts.subList(at, parts.size()).clear();
        }
    }

    /** With others that are as long, so that jumps and frames stay where they are. */
    private void replaceInstruction(Part instruction) {
        List<Part> others = new ArrayList<>();
        for (int left = instruction.bytes().length; left > 0;) {
            int constants = pool.parts.size();
            Part other = others.isEmpty() || oneIn(4) ? part('I') : plain(0);
            if (other.bytes().length > left) {
                pool.parts.subList(constants, pool.parts.size()).clear();
                continue;
            }
            others.add(other);
            left -= other.bytes().length;
        }
        replaceContent(instruction, others);
    }

    private static Part plain(int... bytes) {
        Part instruction = Part.group('I');
        for (int each : bytes) instruction.parts.add(Part.number('b', 1, each));
        return instruction;
    }

    private static Part list(String item, Part... parts) {
        Part list = new Part(Part.Form.COUNTED, '[', 2);
        list.item = item;
        list.parts.addAll(List.of(parts));
        return list;
    }

    /**
     * Gives the method of {@link Specimens.Stage} a new body: it pushes some values, applies an instruction or two to
     * them, and perhaps goes on to a frame or has a handler. Changes to a real body seldom pair types so freely.
     */
    void improvise() {
        Part body = find(file, "S").stream().filter(part -> !find(part, "C").isEmpty()).findFirst().orElseThrow();
        Part code = body.get(2);
        code.parts.clear();
        for (int count = random.nextInt(5); count > 0; count--) code.parts.add(pushAnything());
        for (int count = random.nextInt(oneIn(3) ? 4 : 2) + (oneIn(4) ? 0 : 1); count > 0; count--) {
            bci = code.bytes().length - 4;
            code.parts.add(oneIn(6) ? pushAnything() : part('I'));
        }
        int end = code.bytes().length - 4;
        code.parts.add(oneIn(4) ? plain(0xac + random.nextInt(6)) : plain(0x01, 0xbf));
        int after = code.bytes().length - 4;
        body.get(0).value = oneIn(20) ? random.nextInt(4) : 12;
        body.get(3).parts.clear();
        body.get(4).parts.clear();
        if (oneIn(2)) return;
        boolean handles = oneIn(3);
        if (handles) {
            code.parts.add(plain(0xbf));
            body.get(3).parts.add(Part.group('G', Part.number('p', 2, 0), Part.number('p', 2, after),
                                             Part.number('p', 2, after), Part.number('c', 2, 0)));
        }
        Part frame = frameAt(handles ? after : end, handles);
        Part table = new Part(Part.Form.SIZED, 'S', 4);
        table.parts.add(list("F", frame));
        body.get(4).parts.add(Part.group('A', Part.number('a', 2, addText("StackMapTable")), table));
    }

    private Part frameAt(int place, boolean handles) {
        Part stack = handles ? list("V", Part.group('V', Part.number('r', 1, 7), Part.number('c', 2, throwable())))
                             : item("[V]");
        Part offset = Part.number('p', 2, place);
        if (stack.parts.size() == 1 && oneIn(2)) return Part.group('F', Part.number('q', 1, 247), offset, stack.get(0));
        Part locals = oneIn(2) ? list("V", Part.group('V', Part.number('r', 1, anyOf(0, 6)))) : item("[V]");
        return Part.group('F', Part.number('q', 1, 255), offset, locals, stack);
    }

    private int throwable() {
        return add(
            Part.group('K', Part.number('g', 1, CLASS_TAG), Part.number('s', 2, addText("java/lang/Throwable"))));
    }

    private Part pushAnything() {
        int type = constantWith(CLASS_TAG);
        return switch (random.nextInt(8)) {
            case 0, 1 -> plain(anyOf(0x01, 0x03, 0x03, 0x03, 0x09, 0x0b, 0x0e)); // null, or a zero
            case 2 -> plain(0x2a);                                               // this
            case 3 -> plain(0xbb, type >> 8, type);                              // an object, not yet constructed
            case 4 -> plain(0x01, 0xc0, type >> 8, type);                        // any reference type
            case 5 -> plain(0x03);
            default -> plain(0x19, random.nextInt(Specimens.Stage.REFERENCES));
        };
    }
}
