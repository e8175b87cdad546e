import static support.Show.show;

import java.lang.reflect.Array;
import java.lang.reflect.Method;
import support.Hot;

/** Loading a class overturns what compiled code assumed of the hierarchy, even while that code is on a stack. */
public class ClassHierarchy {
    static class Animal {
        int legs() { return 4; }
    }

    static class Bird extends Animal {
        @Override
        int legs() {
            return 2;
        }
    }

    interface Tool {
        int size();

        default int weight() { return 1; }
    }

    static class Hammer implements Tool {
        @Override
        public int size() {
            return 3;
        }
    }

    static class Saw implements Tool {
        @Override
        public int size() {
            return 5;
        }

        @Override
        public int weight() {
            return 7;
        }
    }

    abstract static class Plant {
        abstract int height();
    }

    static class Moss extends Plant {
        @Override
        int height() {
            return 1;
        }
    }

    static class Tree extends Plant {
        @Override
        int height() {
            return 30;
        }
    }

    static class Leaf {}

    static class Needle extends Leaf {}

    static class Signal {
        boolean stop() { return false; }
    }

    static class Red extends Signal {
        @Override
        boolean stop() {
            return true;
        }
    }

    static Animal animal = new Animal();
    static Tool tool = new Hammer();
    static Plant plant = new Moss();
    static Leaf[] leaves = {new Leaf()};
    static volatile Signal signal = new Signal();
    static volatile int laps;

    /** By name, so that not even the verifier loads the class early. */
    static Object make(String name) throws Exception {
        return Class.forName("ClassHierarchy$" + name).getDeclaredConstructor().newInstance();
    }

    static void change(int step) throws Exception {
        switch (step) {
        case 1 -> animal = (Animal)make("Bird");
        case 2 -> tool = (Tool)make("Saw");
        case 3 -> plant = (Plant)make("Tree");
        case 4 -> leaves = (Leaf[])Array.newInstance(make("Needle").getClass(), 1);
        default -> {
        }
        }
    }

    /** The change comes from a call that is always made, so no branch profile can excuse the compiled caller. */
    static int survey(Method hook, int step) throws Exception {
        int before = animal.legs() + tool.size() + plant.height();
        hook.invoke(null, step);
        try {
            leaves[0] = new Leaf();
        } catch (ArrayStoreException e) {
            before = -before;
        }
        return before * 10_000 + animal.legs() * 1000 + tool.size() * tool.weight() * 10 + plant.height();
    }

    public static void main(String[] args) throws Exception {
        Method hook = ClassHierarchy.class.getDeclaredMethod("change", int.class);
        for (int step = 1; step <= 4; step++) {
            long total = 0;
            for (int i = 0; i < Hot.CALLS; i++) total += survey(hook, 0);
            show("step " + step, total, survey(hook, step), survey(hook, 0));
        }
        Thread runner = new Thread() {
            @Override
            public void run() {
                while (!signal.stop()) laps = Math.min(laps + 1, 1_000_000);
            }
        };
        runner.start();
        while (laps < 1_000_000) Thread.sleep(1);
        signal = (Signal)make("Red");
        runner.join();
        show("the other thread", "stopped");
    }
}
