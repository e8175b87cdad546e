import static java.lang.classfile.ClassFile.ACC_ABSTRACT;
import static java.lang.classfile.ClassFile.ACC_PRIVATE;
import static java.lang.classfile.ClassFile.ACC_PUBLIC;
import static java.lang.classfile.ClassFile.ACC_STATIC;
import static java.lang.constant.ConstantDescs.CD_Object;
import static java.lang.constant.ConstantDescs.CD_String;
import static java.lang.constant.ConstantDescs.INIT_NAME;
import static java.lang.constant.ConstantDescs.MTD_void;
import static support.Forge.type;
import static support.Show.attemptKind;

import java.lang.classfile.ClassBuilder;
import java.lang.classfile.Opcode;
import java.lang.constant.MethodTypeDesc;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import support.Forge;
import support.Hot;

/**
 * Which method a call selects where javac would refuse the hierarchy (JVMS 5.4.5, 5.4.6). Methods return their owner.
 */
public class MethodSelection {
    static final MethodTypeDesc WHO = MethodTypeDesc.of(CD_String);
    static final Forge FORGE = new Forge();
    static final int NONE = -1, ABSTRACT = ACC_PUBLIC | ACC_ABSTRACT;
    static int count;

    static Consumer<ClassBuilder> members(String name, int flags, String... interfaces) {
        return builder -> {
            builder.withInterfaceSymbols(Stream.of(interfaces).map(Forge::type).toList());
            if (flags == ABSTRACT)
                builder.withMethod("who", WHO, flags, method -> {});
            else if (flags != NONE)
                builder.withMethodBody("who", WHO, flags, code -> code.ldc(name).areturn());
        };
    }

    static void face(String name, int flags, String... parents) {
        FORGE.addInterface(name, members(name, flags, parents));
    }

    static void subclass(String name, String parent, int flags, String... interfaces) {
        FORGE.addClass(name, parent, members(name, flags, interfaces));
    }

    static void root(String name, int flags, String... interfaces) {
        subclass(name, "java.lang.Object", flags, interfaces);
    }

    /** Calls on a new receiver until the caller is compiled. The caller is in the package of the class it names. */
    static void call(Opcode opcode, String named, String receiver) {
        String name = named + "Caller" + count++;
        boolean special = opcode == Opcode.INVOKESPECIAL;
        FORGE.addClass(name, special ? receiver : "java.lang.Object", builder -> {
            builder.withInterfaceSymbols(type(Supplier.class.getName()));
            builder.withMethodBody("get", MethodTypeDesc.of(CD_Object), ACC_PUBLIC, code -> {
                if (special)
                    code.aload(0);
                else
                    code.new_(type(receiver)).dup().invokespecial(type(receiver), INIT_NAME, MTD_void);
                code.invoke(opcode, type(named), "who", WHO, opcode == Opcode.INVOKEINTERFACE).areturn();
            });
        });
        attemptKind(opcode + " " + named + " on " + receiver, () -> {
            Supplier<?> caller = FORGE.make(name, Supplier.class);
            Set<Object> answers = new HashSet<>();
            for (int i = 0; i < Hot.CALLS / 4; i++) answers.add(caller.get());
            return answers;
        });
    }

    public static void main(String[] args) {
        face("Top", ACC_PUBLIC);
        face("Left", ACC_PUBLIC, "Top");
        face("Right", NONE, "Top");
        face("Rival", ACC_PUBLIC);
        face("Demand", ABSTRACT);
        face("Retracted", ABSTRACT, "Top");
        face("Static", ACC_PUBLIC | ACC_STATIC);
        face("Private", ACC_PRIVATE, "Top");
        root("Diamond", NONE, "Right", "Left");
        root("Conflict", NONE, "Top", "Rival");
        root("Satisfied", NONE, "Demand", "Top");
        root("Unsatisfied", NONE, "Retracted");
        root("PastStatic", NONE, "Static", "Top");
        root("PastPrivate", NONE, "Private");
        root("Concrete", ACC_PUBLIC);
        root("Plain", NONE, "Top");
        subclass("ClassWins", "Concrete", NONE, "Left");
        subclass("Refined", "Plain", NONE, "Left");
        subclass("Settled", "Conflict", ACC_PUBLIC);
        subclass("LateConflict", "Plain", NONE, "Rival");
        for (String receiver : List.of("Diamond", "Conflict", "Satisfied", "Unsatisfied", "PastStatic", "PastPrivate",
                                       "ClassWins", "Refined", "Settled", "LateConflict")) {
            // HotSpot's choice among the subclasses of IncompatibleClassChangeError is its own where defaults clash.
            if (!receiver.endsWith("Conflict")) call(Opcode.INVOKEINTERFACE, "Top", receiver);
            call(Opcode.INVOKEVIRTUAL, receiver, receiver);
        }
        call(Opcode.INVOKEINTERFACE, "Demand", "Satisfied");
        call(Opcode.INVOKEVIRTUAL, "Plain", "Refined");

        root("one.Local", 0);
        subclass("two.Unrelated", "one.Local", ACC_PUBLIC);
        subclass("one.Returned", "two.Unrelated", 0);
        subclass("one.Widened", "one.Local", ACC_PUBLIC);
        subclass("two.Transitive", "one.Widened", ACC_PUBLIC);
        subclass("one.Secretive", "one.Local", ACC_PRIVATE);
        for (String receiver : List.of("two.Unrelated", "one.Returned", "two.Transitive", "one.Secretive"))
            call(Opcode.INVOKEVIRTUAL, "one.Local", receiver);
        call(Opcode.INVOKEVIRTUAL, "two.Unrelated", "one.Returned");

        subclass("Middle", "Concrete", ACC_PUBLIC);
        call(Opcode.INVOKESPECIAL, "Concrete", "Middle");
        call(Opcode.INVOKESPECIAL, "Diamond", "Diamond");
        call(Opcode.INVOKESPECIAL, "Unsatisfied", "Unsatisfied");
    }
}
