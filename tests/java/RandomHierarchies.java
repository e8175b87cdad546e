// flags: -Djdk.reflect.useNativeAccessorOnly=true
// skip: stress-collect (too slow)

import static java.lang.classfile.ClassFile.ACC_ABSTRACT;
import static java.lang.classfile.ClassFile.ACC_PRIVATE;
import static java.lang.classfile.ClassFile.ACC_PROTECTED;
import static java.lang.classfile.ClassFile.ACC_PUBLIC;
import static java.lang.classfile.ClassFile.ACC_STATIC;
import static java.lang.constant.ConstantDescs.INIT_NAME;
import static java.lang.constant.ConstantDescs.MTD_void;
import static support.Forge.function;
import static support.Forge.signature;
import static support.Forge.type;

import java.lang.classfile.ClassBuilder;
import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import support.Forge;

/**
 * Resolution, overriding and selection in random hierarchies: a chain of classes in two packages under a few
 * interfaces, which declare one method with random modifiers, and every way to call it. With the arguments FIRST COUNT
 * it prints each call's outcome, and otherwise a digest for each hierarchy.
 */
public class RandomHierarchies {
    static final MethodTypeDesc NAMING = signature("()Ljava/lang/String;");
    static final int INTERFACES = 4, CLASSES = 5;
    static final int[] IN_INTERFACE = {ACC_PUBLIC, ACC_PUBLIC, ACC_PUBLIC | ACC_ABSTRACT, ACC_PRIVATE,
                                       ACC_PUBLIC | ACC_STATIC};
    static final int[] IN_CLASS = {ACC_PUBLIC,
                                   ACC_PUBLIC,
                                   ACC_PROTECTED,
                                   0,
                                   0,
                                   0,
                                   ACC_PUBLIC | ACC_ABSTRACT,
                                   ACC_PRIVATE,
                                   ACC_PUBLIC | ACC_STATIC};
    static final boolean IS_HOTSPOT = System.getProperty("java.vm.name").startsWith("OpenJDK");

    final Random random;
    final boolean onlyOverriders; // leaves out the private and static methods of classes
    final Forge forge = new Forge(ClassFile.StackMapsOption.DROP_STACK_MAPS);
    final List<String> interfaces = new ArrayList<>(), classes = new ArrayList<>();
    final List<String> calls = new ArrayList<>(); // each is a class and one of its functions

    RandomHierarchies(int seed, boolean onlyOverriders) {
        this.onlyOverriders = onlyOverriders;
        random = new Random(seed * 0x9e3779b97f4a7c15L);
        for (int index = 0; index < INTERFACES; index++) addInterface("p.I" + index);
        for (int index = 0; index < CLASSES; index++) classes.add((random.nextBoolean() ? "p.C" : "q.C") + index);
        for (int index = 0; index < CLASSES; index++) addClass(index);
        addCaller("p.Caller");
        addCaller("q.Caller");
    }

    List<ClassDesc> someInterfaces() {
        return interfaces.stream().filter(name -> random.nextInt(3) == 0).map(Forge::type).toList();
    }

    void perhapsDeclare(ClassBuilder builder, String name, int[] choices) {
        if (random.nextInt(5) < 2) return;
        int access = choices[random.nextInt(choices.length)];
        if (onlyOverriders && choices == IN_CLASS && (access & (ACC_PRIVATE | ACC_STATIC)) != 0) return;
        if ((access & ACC_ABSTRACT) != 0)
            builder.withMethod("m", NAMING, access, method -> {});
        else
            builder.withMethodBody("m", NAMING, access, code -> code.ldc(name).areturn());
    }

    void addInterface(String name) {
        forge.addInterface(
            name, builder -> perhapsDeclare(builder.withInterfaceSymbols(someInterfaces()), name, IN_INTERFACE));
        interfaces.add(name);
    }

    void addCall(ClassBuilder builder, String owner, String label, String receiver, Consumer<CodeBuilder> call) {
        String name = label.replace('.', '_') + "_on_" + receiver.replace('.', '_');
        calls.add(owner + " " + name);
        function(builder, name, NAMING.descriptorString(), code -> {
            call.accept(code.new_(type(receiver)).dup().invokespecial(type(receiver), INIT_NAME, MTD_void));
            code.areturn();
        });
    }

    void addClass(int depth) {
        String name = classes.get(depth);
        forge.addClass(name, depth == 0 ? "java.lang.Object" : classes.get(depth - 1), builder -> {
            List<ClassDesc> direct = someInterfaces();
            perhapsDeclare(builder.withInterfaceSymbols(direct), name, IN_CLASS);
            for (String named : classes.subList(0, depth + 1))
                addCall(builder, name, "special_" + named, name, code -> code.invokespecial(type(named), "m", NAMING));
            for (ClassDesc named : direct)
                addCall(builder, name, "special_" + named.displayName(), name,
                        code -> code.invokespecial(named, "m", NAMING, true));
        });
    }

    Class<?> load(String name) {
        try {
            return forge.loadClass(name);
        } catch (ClassNotFoundException exception) {
            throw new AssertionError(exception);
        }
    }

    void addCaller(String name) {
        forge.add(name, builder -> {
            for (int depth = 0; depth < CLASSES; depth++) {
                String receiver = classes.get(depth);
                addCall(builder, name, "static", receiver, code -> code.invokestatic(type(receiver), "m", NAMING));
                for (String named : classes.subList(0, depth + 1))
                    addCall(builder, name, "virtual_" + named, receiver,
                            code -> code.invokevirtual(type(named), "m", NAMING));
                for (String named : interfaces)
                    if (load(named).isAssignableFrom(load(receiver)))
                        addCall(builder, name, "interface_" + named, receiver,
                                code -> code.invokeinterface(type(named), "m", NAMING));
            }
        });
    }

    String outcome(String call, boolean withMessage) {
        try {
            return (String)forge.call(call.split(" ")[0], call.split(" ")[1]);
        } catch (Throwable thrown) {
            return withMessage ? thrown.toString() : "" + (thrown instanceof IncompatibleClassChangeError);
        }
    }

    public static void main(String[] args) {
        boolean detailed = args.length == 2;
        int first = detailed ? Integer.parseInt(args[0]) : 0, count = detailed ? Integer.parseInt(args[1]) : 40;
        for (int seed = first; seed < first + count; seed++) {
            RandomHierarchies hierarchy = new RandomHierarchies(seed, false), plain = new RandomHierarchies(seed, true);
            int digest = 0;
            for (String call : hierarchy.calls) {
                String outcome = hierarchy.outcome(call, detailed);
                if (!detailed && call.contains(" interface_")) {
                    // JVMS 5.4.6 passes over methods that cannot override. HotSpot lets some hide a default method.
                    String expected = plain.outcome(call, false);
                    if (!IS_HOTSPOT && !outcome.equals(expected)) throw new AssertionError(seed + " " + call);
                    outcome = expected;
                }
                if (detailed) System.out.println(seed + " " + call + " " + outcome);
                digest = digest * 31 + outcome.hashCode();
            }
            if (!detailed) System.out.println(seed + " " + digest);
        }
    }
}
