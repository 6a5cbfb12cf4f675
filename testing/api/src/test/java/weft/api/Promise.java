package weft.api;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Narrows the lines of {@link Exports} to the types and members that the manual and the examples show. */
final class Promise {
    /** The types that the manual has users implement or extend. Only these may not gain an abstract method. */
    private static final Set<String> IMPLEMENTED_BY_USERS = Set.of(
            "weft/conformance/DeviceConformance",
            "weft/conformance/FabricConformance",
            "weft/conformance/ProviderFixture",
            "weft/device/ConnectionHandler",
            "weft/device/WorkHandler",
            "weft/fabric/Server$Handler",
            "weft/fabric/spi/FabricProvider",
            "weft/provider/Pipe",
            "weft/provider/PipeContext$Step",
            "weft/provider/StreamProvider");

    /** Users only pass these along, so a member that shares a shown name does so by chance. */
    private static final Set<String> OPAQUE = Set.of("weft/device/DeviceProvider", "weft/device/Host");

    private static final Set<String> PAGES_ON_INTERNALS = Set.of("architecture.md", "building.md", "ordering.md");
    private static final Pattern CODE_IN_A_PAGE = Pattern.compile("(?s)```.*?```|`[^`]+`");
    private static final Pattern WORD = Pattern.compile("new \\w+|\\w+");
    private static final Pattern OUR_TYPE = Pattern.compile("weft/[\\w/$]+");
    private static final Pattern USES_DEVICE_SPI = Pattern.compile("weft\\.device(\\.[A-Z]|`)");

    private final Set<String> words;

    /** The device SPI shares names such as {@code poll} with the fabric, so only the texts that use it speak for it. */
    private final Set<String> deviceWords;

    Promise(List<String> code) {
        words = wordsOf(code.stream());
        deviceWords = wordsOf(code.stream().filter(USES_DEVICE_SPI.asPredicate()));
    }

    static Promise ofCheckout(Path root) throws IOException {
        var code = new ArrayList<String>();
        try (Stream<Path> pages = Files.list(root.resolve("docs"));
                Stream<Path> examples = Files.walk(root.resolve("examples"))) {
            for (Path page :
                    Stream.concat(Stream.of(root.resolve("README.md")), pages).toList()) {
                String name = page.getFileName().toString();
                if (name.endsWith(".md") && !PAGES_ON_INTERNALS.contains(name)) {
                    code.add(matches(CODE_IN_A_PAGE, Files.readString(page)).collect(joining("\n")));
                }
            }
            for (Path source : examples.toList()) {
                if (source.toString().matches(".*/src/main/.*\\.java")) {
                    code.add(Files.readString(source).replaceAll("(?s:/\\*.*?\\*/)|\\s//.*", ""));
                }
            }
        }
        return new Promise(code);
    }

    /** Keeps the types that are named, those that a kept line mentions, and the members of both that are named. */
    List<String> narrow(List<String> exported) {
        Map<String, List<String>> types = byType(exported);
        var kept = new TreeMap<String, List<String>>();
        var due = new ArrayDeque<String>();
        types.keySet().stream()
                .filter(type -> wordsFor(type).contains(simpleName(type)))
                .forEach(due::add);
        while (!due.isEmpty()) {
            String type = due.remove();
            if (!kept.containsKey(type)) {
                List<String> lines = types.get(type).stream()
                        .filter(line -> line.startsWith("type ") || isShown(type, line))
                        .toList();
                kept.put(type, lines);
                lines.forEach(line -> matches(OUR_TYPE, line).forEach(due::add));
            }
        }
        return kept.values().stream().flatMap(List::stream).toList();
    }

    /** Leaves out the unpromised abstract methods of types that only Weft implements: japicmp would call them breaks. */
    static List<String> withoutFreeMethods(List<String> exported, List<String> promised) {
        Map<String, List<String>> promisedTypes = byType(promised);
        var lines = new ArrayList<String>();
        byType(exported).forEach((type, all) -> {
            Set<String> held = promisedTypes.getOrDefault(type, List.of()).stream()
                    .map(Promise::nameAndDescriptor)
                    .collect(toSet());
            all.stream()
                    .filter(line -> !isAbstractMethod(line)
                            || IMPLEMENTED_BY_USERS.contains(type)
                            || held.contains(nameAndDescriptor(line)))
                    .forEach(lines::add);
        });
        return lines;
    }

    private boolean isShown(String type, String member) {
        if (OPAQUE.contains(type)) {
            return false;
        }
        String name = member.strip().split("[ :]", -1)[1];
        boolean constructor = name.equals("<init>");
        return (IMPLEMENTED_BY_USERS.contains(type) && (constructor || isAbstractMethod(member)))
                || wordsFor(type).contains(constructor ? "new " + simpleName(type) : name);
    }

    private Set<String> wordsFor(String type) {
        return type.matches("weft/device/[^/]+") ? deviceWords : words;
    }

    private static Map<String, List<String>> byType(List<String> lines) {
        var types = new LinkedHashMap<String, List<String>>();
        for (String line : lines) {
            if (line.startsWith("type ")) {
                types.put(line.split(" ", -1)[1], new ArrayList<>());
            }
            types.lastEntry().getValue().add(line);
        }
        return types;
    }

    private static boolean isAbstractMethod(String line) {
        return line.matches("  method .* is=\\S*abstract.*");
    }

    private static String nameAndDescriptor(String line) {
        return line.substring(0, line.indexOf(" is="));
    }

    private static String simpleName(String type) {
        return type.replaceAll(".*[/$]", "");
    }

    private static Set<String> wordsOf(Stream<String> code) {
        return code.flatMap(text -> matches(WORD, text))
                .flatMap(word -> Stream.of(word, word.replace("new ", "")))
                .collect(toSet());
    }

    private static Stream<String> matches(Pattern pattern, String text) {
        return pattern.matcher(text).results().map(MatchResult::group);
    }
}
