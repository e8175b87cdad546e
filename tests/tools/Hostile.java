import static java.lang.constant.ConstantDescs.CD_String;
import static java.lang.constant.ConstantDescs.CD_void;

import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.attribute.SourceFileAttribute;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;

/** Puts markup wherever a program can name something. </script><!-- <script>alert(1)</script> 😀 */
public class Hostile extends ClassLoader {
    static final String TEXT = "</script><img src=x onerror=alert(1)><!--\"'\\&amp;\0\u202e\u2028\ud800😀";
    static final String NAME = "<img src=x onerror=alert(1)>\"&";

    static void body(CodeBuilder code, ClassDesc self) {
        code.localVariable(0, NAME, CD_String, code.startLabel(), code.endLabel());
        code.lineNumber(1).aload(0).putstatic(self, NAME, CD_String).ldc(TEXT).putstatic(self, "__proto__", CD_String);
        code.lineNumber(65535).return_();
    }

    static void run(String sourceFile) {
        ClassDesc self = ClassDesc.of(NAME);
        int access = ClassFile.ACC_PUBLIC | ClassFile.ACC_STATIC;
        byte[] bytes = ClassFile.of().build(self, builder -> {
            builder.withFlags(ClassFile.ACC_PUBLIC).with(SourceFileAttribute.of(sourceFile));
            builder.withField(NAME, CD_String, access).withField("__proto__", CD_String, access);
            builder.withMethodBody("\"&lt", MethodTypeDesc.of(CD_void, CD_String), access, code -> body(code, self));
        });
        try {
            Class<?> made = new Hostile().defineClass(null, bytes, 0, bytes.length);
            made.getMethod("\"&lt", String.class).invoke(null, TEXT);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Object[] odd = {0.0 / 0, -0f, Long.MIN_VALUE, '\ud800', TEXT.repeat(1000), new char[] {'<', 0}, null};
        odd[6] = odd;
        for (String sourceFile : args) {
            Thread thread = Thread.ofPlatform().name(TEXT).start(() -> run(sourceFile));
            thread.join();
            System.gc();
        }
        Thread.ofVirtual().start(() -> Thread.yield()).join();
        System.out.println(odd.length);
    }
}
