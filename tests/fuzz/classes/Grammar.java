import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.TreeMap;

/**
 * The class-file format (JVMS 4). It builds a tree from a source of numbers, which is a file or chance.
 *
 * Numbers: a an attribute's name, b a byte, c a class, d a descriptor, f modifiers, g a constant's tag, h a handle's
 * kind, i any constant, j and J a jump, k a constant in one byte, l and L a local, m a member or call site, n a number,
 * o an opcode, p a place in the code, q a kind of frame, r a kind of verification type, s a name, u a name and type, v
 * the version, w a word, x a number of items, y a character, z a zero.
 *
 * Others: [...] and {...} are lists with counts of two bytes and one; A an attribute, C the code, F a frame, I an
 * instruction, K a constant, P the constant pool, R the rest of an attribute, T a text, V a verification type.
 */
abstract class Grammar {
    static final String CLASS = "wnvPfcc[c][fsd[A]][fsd[A]][A]";
    static final Map<String, String> ATTRIBUTES = table(
        "Code nnC[pppc][A]  LineNumberTable [pn]  LocalVariableTable [ppsdL]  LocalVariableTypeTable [ppsdL]",
        "StackMapTable [F]  ConstantValue i  Exceptions [c]  Signature d  SourceFile s  SourceDebugExtension R",
        "InnerClasses [ccsf]  EnclosingMethod cu  BootstrapMethods [i[i]]  NestHost c  NestMembers [c]",
        "Record [sd[A]]  PermittedSubclasses [c]  MethodParameters {sf}  AnnotationDefault R  Synthetic R",
        "RuntimeVisibleAnnotations R  RuntimeVisibleParameterAnnotations R  RuntimeVisibleTypeAnnotations R",
        "RuntimeInvisibleAnnotations R  RuntimeInvisibleParameterAnnotations R  RuntimeInvisibleTypeAnnotations R",
        "Deprecated R  Module R  Unknown R");
    static final Map<String, String> CONSTANTS =
        table("1 T  3 w  4 w  5 ww  6 ww  7 s  8 s  9 cu  10 cu  11 cu  12 sd  15 hm  16 d  17 nu  18 nu  19 s  20 s");
    static final int UTF8 = 1, LONG = 5, DOUBLE = 6, CLASS_TAG = 7, NAME_AND_TYPE = 12;
    static final int IINC = 0x84, TABLESWITCH = 0xaa, LOOKUPSWITCH = 0xab, WIDE = 0xc4, OPCODES = 0xca;

    Part pool;
    int bci;

    private static Map<String, String> table(String... pairs) {
        String[] words = String.join(" ", pairs).split("\\s+");
        Map<String, String> table = new TreeMap<>();
        for (int i = 0; i < words.length; i += 2) table.put(words[i], words[i + 1]);
        return table;
    }

    abstract int next(char role, int width);

    /** Fills a part that has a length. With `repeats`, its content is any number of that rule. */
    abstract void fill(Part sized, String rule, boolean repeats);

    /** Null if there is no such constant. The second entry of a long or a double is an empty group. */
    Part constant(int index) {
        return index < 1 || index > pool.parts.size() || pool.get(index - 1).parts.isEmpty() ? null
                                                                                             : pool.get(index - 1);
    }

    int tag(int index) { return constant(index) == null ? 0 : constant(index).get(0).value; }

    String text(int index) {
        if (tag(index) != UTF8) return "";
        byte[] bytes = constant(index).get(1).bytes();
        return bytes.length < 2 ? "" : new String(bytes, 2, bytes.length - 2, StandardCharsets.ISO_8859_1);
    }

    /** One item of a list. */
    Part item(String rule) {
        Part group = read(rule, Part.group('G'));
        return group.parts.size() == 1 ? group.get(0) : group;
    }

    Part read(String rule, Part into) {
        for (int at = 0; at < rule.length(); at++) {
            char letter = rule.charAt(at);
            if (letter != '[' && letter != '{') {
                into.parts.add(part(letter));
                continue;
            }
            int start = at + 1;
            for (int depth = 1; depth > 0;) {
                char inner = rule.charAt(++at);
                depth += inner == '[' || inner == '{' ? 1 : inner == ']' || inner == '}' ? -1 : 0;
            }
            Part list = new Part(Part.Form.COUNTED, '[', letter == '[' ? 2 : 1);
            list.item = rule.substring(start, at);
            for (int count = next('x', list.width); count > 0; count--) list.parts.add(item(list.item));
            into.parts.add(list);
        }
        return into;
    }

    Part sized(char role, int width, String rule, boolean repeats) {
        Part part = new Part(Part.Form.SIZED, role, width);
        if (repeats) part.item = rule;
        fill(part, rule, repeats);
        return part;
    }

    Part attribute(Part name) {
        String rule = ATTRIBUTES.getOrDefault(text(name.value), "R");
        return Part.group('A', name, rule.equals("R") ? sized('R', 4, "b", true) : sized('S', 4, rule, false));
    }

    Part part(char role) {
        switch (role) {
        case 'A':
            return attribute(part('a'));
        case 'T':
            return sized('T', 2, "y", true);
        case 'C':
            bci = 0;
            return sized('C', 4, "I", true);
        case 'I':
            return instruction(part('o'));
        case 'P':
            return constants();
        case 'K': {
            Part tag = part('g');
            return read(CONSTANTS.get(String.valueOf(tag.value)), Part.group('K', tag));
        }
        case 'V': {
            Part kind = part('r');
            return read(kind.value == 7 ? "c" : kind.value == 8 ? "p" : "", Part.group('V', kind));
        }
        case 'F': {
            Part kind = part('q');
            return read(frameRule(kind.value), Part.group('F', kind));
        }
        default:
            int width = "bghkloqryz".indexOf(role) >= 0 ? 1 : "wJ".indexOf(role) >= 0 ? 4 : 2;
            return Part.number(role, width, next(role, width));
        }
    }

    private Part constants() {
        pool = new Part(Part.Form.COUNTED, 'P', 2);
        pool.value = 1;
        for (int count = next('x', 2); pool.parts.size() + 1 < count;) add(part('K'));
        return pool;
    }

    /** Adds a constant, and gives its index. */
    int add(Part constant) {
        pool.parts.add(constant);
        int index = pool.parts.size();
        if (tag(index) == LONG || tag(index) == DOUBLE) pool.parts.add(Part.group('G'));
        return index;
    }

    private static String frameRule(int kind) {
        if (kind < 247) return kind >= 64 && kind < 128 ? "V" : "";
        return kind == 247 ? "pV"
        : kind == 255      ? "p[V][V]"
                           : "p"
                            + "V".repeat(Math.max(kind - 251, 0));
    }

    private static String operandRule(int opcode) {
        return switch (opcode) {
            case 0x10, 0xbc -> "b";
            case 0x11 -> "n";
            case 0x12 -> "k";
            case 0x13, 0x14 -> "i";
            case 0x15, 0x16, 0x17, 0x18, 0x19, 0x36, 0x37, 0x38, 0x39, 0x3a, 0xa9 -> "l";
            case IINC -> "lb";
            case 0xb2, 0xb3, 0xb4, 0xb5, 0xb6, 0xb7, 0xb8 -> "m";
            case 0xb9 -> "mbz";
            case 0xba -> "mzz";
            case 0xbb, 0xbd, 0xc0, 0xc1 -> "c";
            case 0xc5 -> "cb";
            case 0xc8, 0xc9 -> "J";
            default -> opcode >= 0x99 && opcode <= 0xa8 || opcode == 0xc6 || opcode == 0xc7 ? "j" : "";
        };
    }

    Part instruction(Part opcode) {
        Part instruction = read(operandRule(opcode.value), Part.group('I', opcode));
        if (opcode.value == WIDE) read(read("o", instruction).get(1).value == IINC ? "Ln" : "L", instruction);
        if (opcode.value == TABLESWITCH || opcode.value == LOOKUPSWITCH) {
            read("z".repeat(3 - bci % 4) + "J", instruction);
            boolean isTable = opcode.value == TABLESWITCH;
            int low = isTable ? next('x', 4) : 1, high = next('x', 4);
            if (isTable) instruction.parts.add(Part.number('w', 4, low));
            instruction.parts.add(Part.number('w', 4, high));
            read((isTable ? "J" : "wJ").repeat(Math.max(high - low + 1, 0)), instruction);
        }
        bci += instruction.bytes().length;
        return instruction;
    }

    /** The file must be well formed. */
    static Part parse(byte[] file) {
        return new Grammar() {
            int position;

            int next(char role, int width) {
                int value = 0;
                while (width-- > 0) value = value << 8 | file[position++] & 0xff;
                return value;
            }

            void fill(Part sized, String rule, boolean repeats) {
                for (int end = next('x', sized.width) + position; position < end;) read(rule, sized);
            }
        }.item(CLASS);
    }
}
