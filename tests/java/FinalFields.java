import static java.lang.classfile.ClassFile.ACC_FINAL;
import static java.lang.classfile.ClassFile.ACC_PUBLIC;
import static java.lang.classfile.ClassFile.ACC_STATIC;
import static java.lang.classfile.ClassFile.JAVA_8_VERSION;
import static java.lang.constant.ConstantDescs.CD_int;
import static support.Forge.function;
import static support.Forge.type;
import static support.Show.show;

import java.lang.classfile.ClassFile;
import java.lang.constant.ClassDesc;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import support.Hot;

/** Final fields that are seen with two values. */
public class FinalFields {
    static int seenEarly;

    record Chosen(int value) {
        Chosen(int value) {
            seenEarly += value();
            if (value % 2 == 0)
                this.value = 3;
            else
                this.value = 5;
        }
    }

    static int choose(int value) { return new Chosen(value).value(); }

    static void readBeforeWritten() {
        int sum = 0;
        for (int i = 0; i < 5 * Hot.CALLS; i++) sum += choose(i);
        show("read before it is written", sum);
    }

    /** Before Java 9, any method of a class may write its final fields. */
    static void rewritten() throws ReflectiveOperationException {
        ClassDesc old = type("Old");
        byte[] bytes = ClassFile.of().build(old, builder -> {
            builder.withVersion(JAVA_8_VERSION, 0).withField("value", CD_int, ACC_PUBLIC | ACC_STATIC | ACC_FINAL);
            function(builder, "get", "()I", code -> code.getstatic(old, "value", CD_int).ireturn());
            function(builder, "set", "(I)V", code -> code.iload(0).putstatic(old, "value", CD_int).return_());
        });
        Class<?> defined = MethodHandles.lookup().defineClass(bytes);
        Method get = defined.getMethod("get"), set = defined.getMethod("set", int.class);
        for (int value = 1; value <= 2; value++) {
            set.invoke(null, value);
            int sum = 0;
            for (int i = 0; i < Hot.CALLS; i++) sum += (int)get.invoke(null);
            show("rewritten", sum);
        }
    }

    public static void main(String[] args) throws Exception {
        readBeforeWritten();
        rewritten();
    }
}
