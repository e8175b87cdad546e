import java.lang.classfile.ClassFile;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.lang.constant.MethodTypeDesc;
import java.lang.instrument.Instrumentation;
import java.lang.invoke.MethodHandles;
import java.lang.ref.WeakReference;

/**
 * A collector may spare a class that it found unreachable, and an agent can then find it. Its literal must still be
 * the interned string, even if an equal one was interned while its fate was open.
 */
public class Spared {
    static final int ROUNDS = 6;
    static Instrumentation instrumentation;
    static volatile Object garbage;

    public static void premain(String options, Instrumentation given) { instrumentation = given; }

    static String spell(int round) { return "literal of round ".concat(Integer.toString(round)); }

    static Object literalOf(Class<?> type) throws Exception { return type.getMethod("literal").invoke(null); }

    static WeakReference<Class<?>> define(int round) throws Exception {
        byte[] bytes = ClassFile.of().build(ClassDesc.of("Dropped" + round), type -> {
            type.withMethodBody("literal", MethodTypeDesc.of(ConstantDescs.CD_String),
                                ClassFile.ACC_PUBLIC | ClassFile.ACC_STATIC, code -> code.ldc(spell(round)).areturn());
            type.withMethodBody("<clinit>", ConstantDescs.MTD_void, ClassFile.ACC_STATIC, code -> {
                code.invokestatic(ClassDesc.of("Dropped" + round), "literal",
                                  MethodTypeDesc.of(ConstantDescs.CD_String));
                code.return_();
            });
        });
        return new WeakReference<>(MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass());
    }

    public static void main(String[] args) throws Exception {
        int spared = 0, twins = 0;
        for (int round = 0; round < ROUNDS; round++) {
            String copy = spell(round);
            WeakReference<Class<?>> dropped = define(round);
            while (!dropped.refersTo(null)) garbage = new byte[16];
            String interned = copy.intern();
            Thread.sleep(30);
            for (Class<?> type : instrumentation.getAllLoadedClasses()) {
                if (!type.getName().startsWith("Dropped" + round)) continue;
                spared++;
                if (literalOf(type) != interned) twins++;
            }
        }
        System.out.println(spared + " spared, " + twins + " twins");
    }
}
