import static java.lang.classfile.ClassFile.ACC_PUBLIC;
import static support.Forge.signature;
import static support.Forge.type;

import java.util.function.IntUnaryOperator;
import support.Forge;
import support.Hot;

/** An invokespecial that names a far superclass runs the nearer method, though invokevirtual shares its constant. */
public class SuperCalls {
    static void addAdder(Forge forge, String name, String parent, int addend) {
        forge.addClass(name, parent,
                       builder
                       -> builder.withMethodBody("step", signature("(I)I"), ACC_PUBLIC,
                                                 code -> code.iload(1).bipush(addend).iadd().ireturn()));
    }

    public static void main(String[] arguments) throws Throwable {
        Forge forge = new Forge();
        addAdder(forge, "Far", "java.lang.Object", 1);
        addAdder(forge, "Near", "Far", 20);
        forge.addClass("Caller", "Near", builder -> {
            builder.withInterfaceSymbols(type(IntUnaryOperator.class.getName()));
            builder.withMethodBody("step", signature("(I)I"), ACC_PUBLIC,
                                   code -> code.iload(1).iconst_3().imul().ireturn());
            builder.withMethodBody("applyAsInt", signature("(I)I"), ACC_PUBLIC, code -> {
                code.aload(0).aload(0).iload(1).invokespecial(type("Far"), "step", signature("(I)I"));
                code.invokevirtual(type("Far"), "step", signature("(I)I")).ireturn();
            });
        });
        IntUnaryOperator caller = forge.make("Caller", IntUnaryOperator.class);
        long digest = 0;
        for (int call = 0; call < 5 * Hot.CALLS; call++) digest = Hot.mix(digest, caller.applyAsInt(call));
        System.out.println(digest);
    }
}
