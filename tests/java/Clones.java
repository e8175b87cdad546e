import java.lang.reflect.Array;
import java.util.Arrays;
import support.Hot;

/** Cloning, and making arrays of a class that is known only at run time. */
public class Clones {
    static final class Small implements Cloneable {
        final String name;
        volatile byte flag;
        char letter;
        double weight;

        Small(int seed) {
            name = "n" + seed % 7;
            flag = (byte)seed;
            letter = (char)-seed;
            weight = seed / 3.0;
        }

        Small copy() throws CloneNotSupportedException { return (Small)clone(); }
    }

    static class Base {
        long first = 1;

        Base copy() throws CloneNotSupportedException { return (Base)clone(); }
    }

    static class Wide extends Base implements Cloneable {
        Object second = "second";
    }

    static class Wider extends Wide {
        int third = 3;
    }

    static long describe(Base original) {
        try {
            Base copy = original.copy();
            long digest = Hot.mix(copy.first, copy != original && copy.getClass() == original.getClass());
            return copy instanceof Wider wider ? Hot.mix(digest + wider.third, (String)wider.second) : digest;
        } catch (CloneNotSupportedException exception) {
            return exception.getMessage().hashCode();
        }
    }

    static long arrays(Object[] model, int length) {
        Object[] made = (Object[])Array.newInstance(model.getClass().getComponentType(), length);
        long digest = Hot.mix(made.length, made.getClass().getName());
        return Hot.mix(digest + Arrays.hashCode(model.clone()), model.clone().getClass().getName());
    }

    public static void main(String[] args) throws Throwable {
        Base[] bases = {new Wide(), new Wider()};
        Object[][] models = {{1, "two"}, new String[] {"one"}, new Integer[0]};
        byte[] bytes = new byte[300];
        for (int i = 0; i < bytes.length; i++) bytes[i] = (byte)(i * 77);
        Hot.repeat("copies", 5, () -> {
            long digest = 0;
            for (int i = 0; i < Hot.CALLS; i++) {
                Small copy = new Small(i).copy();
                digest = Hot.mix(Hot.mix(digest + copy.flag + copy.letter, copy.weight), copy.name);
                digest += describe(bases[i & 1]) + arrays(models[i % 3], i & 63);
                digest += Arrays.hashCode(Arrays.copyOf(bytes, i % bytes.length));
            }
            return digest;
        });
        System.out.println(describe(new Base()));
    }
}
