package weft.api;

import java.io.IOException;
import java.lang.classfile.ClassBuilder;
import java.lang.classfile.ClassFile;
import java.lang.classfile.attribute.ExceptionsAttribute;
import java.lang.classfile.attribute.SignatureAttribute;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.reflect.AccessFlag;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.stream.Stream;

/** Turns the lines of {@link Exports} back into a jar of classes without code, which japicmp can read. */
final class Stubs {
    private Stubs() {}

    private record Line(List<String> words) {
        String kind() {
            return words.get(0);
        }

        String name() {
            return words.get(1);
        }

        Stream<String> values(String key) {
            return words.stream()
                    .filter(word -> word.startsWith(key + "="))
                    .flatMap(word -> Stream.of(word.substring(key.length() + 1).split(",", -1)));
        }

        List<ClassDesc> types(String key) {
            return values(key).map(ClassDesc::ofInternalName).toList();
        }

        int flags() {
            return values("is")
                    .mapToInt(flag ->
                            AccessFlag.valueOf(flag.toUpperCase(Locale.ROOT)).mask())
                    .sum();
        }

        Optional<SignatureAttribute> signature(ClassBuilder type) {
            return values("generic")
                    .findAny()
                    .map(type.constantPool()::utf8Entry)
                    .map(SignatureAttribute::of);
        }
    }

    static Path write(List<String> description, Path jar) throws IOException {
        var types = new ArrayList<List<Line>>();
        for (String text : description) {
            var line = new Line(List.of(text.strip().split(" ", -1)));
            if (line.kind().equals("type")) {
                types.add(new ArrayList<>());
            }
            types.getLast().add(line);
        }
        try (var out = new JarOutputStream(Files.newOutputStream(jar))) {
            for (List<Line> lines : types) {
                String name = lines.getFirst().name();
                out.putNextEntry(new JarEntry(name + ".class"));
                out.write(ClassFile.of()
                        .build(ClassDesc.ofInternalName(name), type -> lines.forEach(line -> add(line, type))));
            }
        }
        return jar;
    }

    private static void add(Line line, ClassBuilder type) {
        String descriptor = line.values("type").findAny().orElse("");
        switch (line.kind()) {
            case "type" -> {
                type.withFlags(line.flags())
                        .withSuperclass(line.types("extends").getFirst())
                        .withInterfaceSymbols(line.types("implements"));
                line.signature(type).ifPresent(type::with);
            }
            case "field" ->
                type.withField(line.name(), ClassDesc.ofDescriptor(descriptor), field -> {
                    field.withFlags(line.flags());
                    line.signature(type).ifPresent(field::with);
                });
            case "method" ->
                type.withMethod(line.name(), MethodTypeDesc.ofDescriptor(descriptor), line.flags(), method -> {
                    method.with(ExceptionsAttribute.ofSymbols(line.types("throws")));
                    line.signature(type).ifPresent(method::with);
                });
            default -> throw new IllegalArgumentException("cannot read the line " + line.words());
        }
    }
}
