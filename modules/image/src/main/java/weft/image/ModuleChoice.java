package weft.image;

import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;

/** Decides which of Weft's modules go into an image. */
final class ModuleChoice {
    private static final Set<String> SHARED = Set.of("weft.provider.support", "weft.device.spi");

    private ModuleChoice() {}

    /**
     * Returns every Weft module in {@code available} but the providers and devices left out.
     *
     * @param providers {@code all}, or names separated by commas; likewise {@code devices}
     * @throws IllegalArgumentException if a name is not available
     */
    static SortedSet<String> of(Collection<String> available, String providers, String devices) {
        var modules = new TreeSet<>(available);
        modules.removeIf(module -> !module.startsWith("weft."));
        keepOnly(modules, "provider", providers);
        keepOnly(modules, "device", devices);
        return modules;
    }

    private static void keepOnly(Set<String> modules, String family, String choice) {
        if (choice.equals("all")) {
            return;
        }
        String prefix = "weft." + family + ".";
        List<String> known = modules.stream()
                .filter(module -> module.startsWith(prefix) && !SHARED.contains(module))
                .map(module -> module.substring(prefix.length()))
                .toList();
        List<String> wanted = List.of(choice.strip().split("\\s*,\\s*", -1));
        for (String name : wanted) {
            if (!known.contains(name)) {
                throw new IllegalArgumentException("-Dweft.%ss names '%s', which is not a %s; choose from %s"
                        .formatted(family, name, family, String.join(", ", known)));
            }
        }
        known.stream().filter(name -> !wanted.contains(name)).forEach(name -> modules.remove(prefix + name));
    }
}
