package weft.image;

import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static java.util.stream.Collectors.joining;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.ClassFile;
import java.lang.classfile.attribute.ModuleAttribute;
import java.lang.constant.ModuleDesc;
import java.lang.constant.PackageDesc;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReference;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;

/** Links the modules on this program's class path into a runtime with {@code bin/weft}. */
public final class ImageBuilder {
    private static final List<String> JVM_OPTIONS = List.of(
            // The data path makes no garbage, and this collector has no thread that wakes when idle.
            "-XX:+UseSerialGC",
            "-Xms16m",
            // The JVM's counter file would stay behind after kill -9.
            "-XX:-UsePerfData",
            // The JVM logs to standard output by default, where `weft cat` writes data.
            "-Xlog:disable",
            "-Xlog:all=warning:stderr");

    /** These modules make no native call. Granted access, they would draw a warning from a JVM that runs without them. */
    private static final Set<String> WITHOUT_NATIVE_ACCESS =
            Set.of("weft.cli", "weft.rpc", "weft.soak", "weft.sockets", "weft.tool.support");

    private ImageBuilder() {}

    /** Takes the image's folder, the providers, the devices and Weft's licence. */
    public static void main(String[] args) throws IOException {
        try {
            build(Path.of(args[0]).toAbsolutePath(), args[1], args[2], Path.of(args[3]));
        } catch (IllegalArgumentException e) {
            System.err.println("[ERROR] " + e.getMessage());
            System.exit(2);
        }
    }

    private static void build(Path image, String providers, String devices, Path licence) throws IOException {
        if (Files.exists(image) && !Files.exists(image.resolve("bin/weft"))) {
            throw new IllegalArgumentException(image + " exists and is not a Weft image; remove it or choose another");
        }
        Set<ModuleReference> available = jarsOnClassPath().findAll();
        Set<String> chosen = ModuleChoice.of(
                available.stream().map(module -> module.descriptor().name()).toList(), providers, devices);

        // Linked aside, so that a failed build leaves the last good image in place.
        Path work = Files.createTempDirectory(Files.createDirectories(image.resolveSibling("")), "linking");
        try {
            var modulePath = new ArrayList<Path>();
            for (ModuleReference module : available) {
                modulePath.add(linkable(module, work));
            }
            Path linked = work.resolve("image");
            link(modulePath, chosen, linked);
            addLauncher(linked.resolve("bin/weft"));
            Files.copy(
                    jars().filter(ImageBuilder::isAgent).findFirst().orElseThrow(),
                    linked.resolve("lib/weft-agent.jar"));
            Licences.add(linked, licence, available);
            new Rehearsals(linked, work).run();
            delete(image);
            Files.move(linked, image);
        } finally {
            delete(work);
        }
        System.out.println("Linked " + image + " from " + String.join(", ", chosen));
    }

    private static ModuleFinder jarsOnClassPath() {
        return ModuleFinder.of(jars().filter(jar -> !isAgent(jar)).toArray(Path[]::new));
    }

    private static Stream<Path> jars() {
        return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .filter(entry -> entry.endsWith(".jar"))
                .map(Path::of);
    }

    /** The agent is for other JVMs, so the image carries it as a file. */
    private static boolean isAgent(Path jar) {
        return jar.getFileName().toString().startsWith("weft-agent");
    }

    /** jlink refuses an automatic module, so such a library gets a copy with a descriptor. */
    private static Path linkable(ModuleReference module, Path work) throws IOException {
        Path jar = Path.of(module.location().orElseThrow());
        ModuleDescriptor automatic = module.descriptor();
        if (!automatic.isAutomatic()) {
            return jar;
        }
        var descriptor = ModuleAttribute.of(ModuleDesc.of(automatic.name()), builder -> {
            builder.requires(ModuleDesc.of("java.base"), ClassFile.ACC_MANDATED, null);
            automatic.packages().forEach(name -> builder.exports(PackageDesc.of(name), 0));
        });
        Path copy = Files.copy(jar, work.resolve(automatic.name() + ".jar"));
        try (FileSystem contents = FileSystems.newFileSystem(copy)) {
            Files.write(contents.getPath("module-info.class"), ClassFile.of().buildModule(descriptor));
        }
        return copy;
    }

    private static void link(List<Path> modulePath, Set<String> modules, Path output) throws IOException {
        String nativeAccess = modules.stream()
                .filter(name -> !WITHOUT_NATIVE_ACCESS.contains(name))
                .collect(joining(","));
        String[] arguments = {
            "--module-path=" + modulePath.stream().map(Path::toString).collect(joining(File.pathSeparator)),
            // The class list behind the start-up archive expects java.logging.
            // A script under `weft run` may call this command, whose JVM is then given the agent too.
            // The last two are for jcmd and JMX consoles.
            "--add-modules=java.logging,java.instrument,jdk.jfr,jdk.management.agent," + String.join(",", modules),
            "--add-options=--enable-native-access=" + nativeAccess + " " + String.join(" ", JVM_OPTIONS),
            "--no-header-files",
            "--no-man-pages",
            "--output=" + output
        };
        if (ToolProvider.findFirst("jlink").orElseThrow().run(System.out, System.err, arguments) != 0) {
            throw new IOException("jlink failed; its reason is above");
        }
    }

    private static void addLauncher(Path launcher) throws IOException {
        try (InputStream script = ImageBuilder.class.getResourceAsStream("launcher.sh")) {
            Files.copy(script, launcher, REPLACE_EXISTING);
        }
        if (!launcher.toFile().setExecutable(true, false)) {
            throw new IOException("cannot make " + launcher + " executable");
        }
    }

    private static void delete(Path tree) throws IOException {
        if (Files.exists(tree)) {
            try (Stream<Path> files = Files.walk(tree)) {
                for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                    Files.delete(file);
                }
            }
        }
    }
}
