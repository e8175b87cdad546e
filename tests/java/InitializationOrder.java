import static support.Show.show;

import support.Hot;

/** What initialises a class and what does not, and in what order (JVMS 5.5). */
public class InitializationOrder {
    static int note(String text) {
        System.out.println("  " + text);
        return text.length();
    }

    interface Plain {
        int MARK = note("Plain");
    }

    interface Root {
        int ROOT_MARK = note("Root");

        default void method() {}
    }

    interface Branch extends Root, Plain {
        int BRANCH_MARK = note("Branch");

        default void other() {}
    }

    interface Apart extends Root {
        int APART_MARK = note("Apart");

        static void call() {}
    }

    static class Parent {
        static int inherited = note("Parent");
    }

    static class Child extends Parent implements Plain, Branch {
        static final int CONSTANT = 3;
        static final String TEXT = "constant";
        int field = note("Child's field");

        static { note("Child"); }
    }

    static class Egg {
        static int value = Hen.value + 1;
    }

    static class Hen {
        static int value = Egg.value + 10;
    }

    static class Early {
        static final Early INSTANCE = new Early();
        static final Integer LATER = 5;
        final Integer seen = LATER;
    }

    static class Upper {
        static final Object MADE = new Lower();

        static { note("Upper"); }
    }

    static class Lower extends Upper {
        static int ready = note("Lower");

        Lower() { note("a Lower, with ready " + ready); }
    }

    static class Named {
        static { note("Named"); }
    }

    static class Written {
        static int value = note("Written");
    }

    static class Late {
        static int value = note("Late");

        static int get() { return value; }
    }

    static int rarely(int n) { return n == Hot.CALLS ? note("before") + Late.get() + note("after") : 0; }

    public static void main(String[] args) throws Exception {
        Object array = new Child[1][1];
        show("none yet", Child.CONSTANT, Child.TEXT, Child.class.getName(), array instanceof Child, (Child)null);
        show("a static of a subinterface alone", Apart.APART_MARK);
        show("an inherited static", Child.inherited);
        show("an instance", new Child().field);
        show("an interface without defaults", Child.MARK);
        show("a cycle", Egg.value, Hen.value);
        show("too early", Early.INSTANCE.seen, new Early().seen);
        show("a subclass in the making", Lower.ready);
        show("by name",
             Class.forName("InitializationOrder$Named", false, Child.class.getClassLoader()).getMethods().length);
        show("an array by name", Class.forName("[LInitializationOrder$Named;"));
        show("by name", Class.forName("InitializationOrder$Named"));
        Written.value = note("the value comes first");
        int total = 0;
        for (int n = 0; n <= Hot.CALLS + 1; n++) total += rarely(n);
        show("from compiled code", total);
    }
}
