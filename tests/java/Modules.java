import static support.Forge.function;
import static support.Forge.signature;
import static support.Forge.type;
import static support.Show.attemptKind;
import static support.Show.show;

import java.lang.module.Configuration;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReader;
import java.lang.module.ModuleReference;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import support.Forge;

/** The boot layer, and a layer made at run time whose reads and exports the VM must enforce as they change. */
public class Modules {
    static final Forge FILES = new Forge();

    static void addCaller(String name, String target) {
        FILES.add(name, builder -> {
            function(builder, "call", "()I",
                     code -> code.invokestatic(type(target), "answer", signature("()I")).ireturn());
        });
    }

    static ModuleReference reference(ModuleDescriptor descriptor) {
        return new ModuleReference(descriptor, null) {
            @Override
            public ModuleReader open() {
                throw new UnsupportedOperationException();
            }
        };
    }

    static ModuleLayer.Controller defineLayer(ModuleDescriptor... descriptors) {
        Map<String, ModuleReference> references = new TreeMap<>();
        for (ModuleDescriptor descriptor : descriptors) references.put(descriptor.name(), reference(descriptor));
        ModuleFinder finder = new ModuleFinder() {
            @Override
            public Optional<ModuleReference> find(String name) {
                return Optional.ofNullable(references.get(name));
            }

            @Override
            public Set<ModuleReference> findAll() {
                return Set.copyOf(references.values());
            }
        };
        Configuration resolved =
            ModuleLayer.boot().configuration().resolve(finder, ModuleFinder.of(), references.keySet());
        return ModuleLayer.defineModules(resolved, List.of(ModuleLayer.boot()), name -> FILES);
    }

    public static void main(String[] args) throws Exception {
        show("modules", Object.class.getModule(), int.class.getModule(), String[].class.getModule(),
             java.sql.Date.class.getModule(), Modules.class.getModule().isNamed(), String.class.getPackage());
        attemptKind("deep reflection", () -> {
            String.class.getDeclaredField("value").setAccessible(true);
            return "opened";
        });
        show("a service", java.nio.file.spi.FileSystemProvider.installedProviders()
                              .stream()
                              .map(p -> p.getScheme())
                              .sorted()
                              .toList());

        for (String name : List.of("library.api.Open", "library.inner.Closed"))
            FILES.add(name, builder -> function(builder, "answer", "()I", code -> code.bipush(42).ireturn()));
        for (String name : List.of("client.First", "client.Second", "Unnamed", "UnnamedLater"))
            addCaller(name, "library.inner.Closed");
        for (String name : List.of("client.Proper", "stranger.First", "stranger.Second", "UnnamedProper"))
            addCaller(name, "library.api.Open");
        addCaller("Intruder", "jdk.internal.misc.VM");
        ModuleLayer.Controller controller =
            defineLayer(ModuleDescriptor.newModule("library")
                            .version("1.2")
                            .exports("library.api")
                            .packages(Set.of("library.inner"))
                            .build(),
                        ModuleDescriptor.newModule("client").requires("library").exports("client").build(),
                        ModuleDescriptor.newOpenModule("stranger").packages(Set.of("stranger")).build());
        Function<String, Module> module = name -> controller.layer().findModule(name).orElseThrow();

        show("defined in", FILES.loadClass("library.api.Open").getModule().getDescriptor().toNameAndVersion());
        for (String name :
             List.of("client.Proper", "client.First", "stranger.First", "UnnamedProper", "Unnamed", "Intruder"))
            attemptKind(name, () -> FILES.call(name, "call"));
        controller.addExports(module.apply("library"), "library.inner", module.apply("client"));
        controller.addReads(module.apply("stranger"), module.apply("library"));
        for (String name : List.of("client.First", "client.Second", "stranger.Second", "UnnamedLater"))
            attemptKind("later, " + name, () -> FILES.call(name, "call"));
    }
}
