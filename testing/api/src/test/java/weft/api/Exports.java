package weft.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.AttributedElement;
import java.lang.classfile.Attributes;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.FieldModel;
import java.lang.classfile.MethodModel;
import java.lang.classfile.constantpool.ClassEntry;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReader;
import java.lang.module.ModuleReference;
import java.lang.reflect.AccessFlag;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Describes what Weft's modules export to everyone: a line for each type, and an indented one for each of its members.
 * A line is a kind, a name, and then words of the form {@code key=a,b}, with types as class files spell them.
 */
final class Exports {
    private static final Set<AccessFlag> UNPROMISED = Set.of(AccessFlag.SUPER, AccessFlag.SYNCHRONIZED);

    private Exports() {}

    static List<String> onClassPath() throws IOException {
        var types = new TreeMap<String, ClassModel>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            Path path = Path.of(entry);
            if (path.endsWith("classes") || String.valueOf(path.getFileName()).startsWith("weft-")) {
                for (ModuleReference module : ModuleFinder.of(path).findAll()) {
                    readExported(module, types);
                }
            }
        }
        var lines = new ArrayList<String>();
        types.values().stream().filter(type -> isVisible(type, types)).forEach(type -> describe(type, lines));
        return lines;
    }

    private static void readExported(ModuleReference module, Map<String, ClassModel> types) throws IOException {
        List<String> folders = module.descriptor().exports().stream()
                .filter(export -> !export.isQualified())
                .map(ModuleDescriptor.Exports::source)
                .map(name -> name.replace('.', '/') + "/")
                .toList();
        try (ModuleReader reader = module.open()) {
            for (String file : reader.list().toList()) {
                if (file.endsWith(".class") && folders.contains(file.substring(0, file.lastIndexOf('/') + 1))) {
                    try (InputStream bytes = reader.open(file).orElseThrow()) {
                        ClassModel type = ClassFile.of().parse(bytes.readAllBytes());
                        types.put(type.thisClass().asInternalName(), type);
                    }
                }
            }
        }
    }

    private static boolean isVisible(ClassModel type, Map<String, ClassModel> types) {
        String name = type.thisClass().asInternalName();
        int nesting = name.lastIndexOf('$');
        return isVisible(type.flags().flags())
                && (nesting < 0 || isVisible(types.get(name.substring(0, nesting)), types));
    }

    private static boolean isVisible(Set<AccessFlag> flags) {
        return (flags.contains(AccessFlag.PUBLIC) || flags.contains(AccessFlag.PROTECTED))
                && !flags.contains(AccessFlag.SYNTHETIC);
    }

    private static void describe(ClassModel type, List<String> lines) {
        lines.add("type " + type.thisClass().asInternalName()
                + flags(type.flags().flags())
                + types("extends", type.superclass().stream().toList())
                + types("implements", type.interfaces())
                + signature(type));
        Stream.concat(
                        type.fields().stream()
                                .filter(field -> isVisible(field.flags().flags()))
                                .map(Exports::describe),
                        type.methods().stream()
                                .filter(method -> isVisible(method.flags().flags()))
                                .map(Exports::describe))
                .sorted()
                .forEach(lines::add);
    }

    private static String describe(FieldModel field) {
        // Users' classes hold a copy of a constant. As a part of the name, a new value reads as a removed field.
        String value = field.findAttribute(Attributes.constantValue())
                .map(constant -> ":"
                        + URLEncoder.encode(constant.constant().constantValue().toString(), UTF_8))
                .orElse("");
        return "  field " + field.fieldName() + value + " type=" + field.fieldType()
                + flags(field.flags().flags()) + signature(field);
    }

    private static String describe(MethodModel method) {
        List<ClassEntry> thrown = method.findAttribute(Attributes.exceptions()).stream()
                .flatMap(attribute -> attribute.exceptions().stream())
                .toList();
        return "  method " + method.methodName() + " type=" + method.methodType()
                + flags(method.flags().flags()) + types("throws", thrown) + signature(method);
    }

    private static String flags(Set<AccessFlag> flags) {
        return flags.stream()
                .filter(flag -> !UNPROMISED.contains(flag))
                .sorted()
                .map(flag -> flag.name().toLowerCase(Locale.ROOT))
                .collect(joining(",", " is=", ""));
    }

    private static String types(String key, List<ClassEntry> types) {
        return types.isEmpty()
                ? ""
                : types.stream().map(ClassEntry::asInternalName).collect(joining(",", " " + key + "=", ""));
    }

    private static String signature(AttributedElement element) {
        return element.findAttribute(Attributes.signature())
                .map(attribute -> " generic=" + attribute.signature())
                .orElse("");
    }
}
