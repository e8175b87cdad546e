import java.lang.module.ModuleDescriptor;
import java.util.Comparator;
import java.util.ServiceLoader;
import java.util.TreeSet;
import java.util.spi.ToolProvider;

/** Tells where each named class comes from, or with no arguments describes the boot layer. */
public class Origins {
    static String describe(Module module) {
        Module self = Origins.class.getModule();
        ClassLoader loader = module.getClassLoader();
        StringBuilder text = new StringBuilder(loader == null ? "boot" : loader.getName());
        text.append(module.isNativeAccessEnabled()).append(module.canRead(self));
        for (var requires : new TreeSet<>(module.getDescriptor().requires()))
            text.append(requires.name())
                .append(requires.modifiers().contains(ModuleDescriptor.Requires.Modifier.TRANSITIVE));
        for (String name : new TreeSet<>(module.getPackages()))
            text.append(name).append(module.isExported(name, self)).append(module.isOpen(name, self));
        return module.getName() + " " + text.toString().hashCode();
    }

    static void describeLayer() {
        ModuleLayer.boot()
            .modules()
            .stream()
            .sorted(Comparator.comparing(Module::getName))
            .map(Origins::describe)
            .forEach(System.out::println);
        System.out.println(Origins.class.getModule().isNativeAccessEnabled());
        System.out.println(ServiceLoader.load(ToolProvider.class).stream().count());
        System.out.println(System.getProperties()
                               .stringPropertyNames()
                               .stream()
                               .filter(name -> name.startsWith("jdk.module"))
                               .sorted()
                               .toList());
    }

    public static void main(String[] names) throws ReflectiveOperationException {
        if (names.length == 0) describeLayer();
        for (String name : names) {
            try {
                Class<?> type = Class.forName(name);
                var source = type.getProtectionDomain().getCodeSource();
                System.out.println(name + " " + type.getField("MARK").get(null) + " " + type.getModule().getName() +
                                   " " + (source == null ? null : source.getLocation()));
            } catch (ClassNotFoundException | SecurityException exception) {
                System.out.println(name + " " + exception);
            }
        }
    }
}
