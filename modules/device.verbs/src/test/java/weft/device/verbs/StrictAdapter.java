package weft.device.verbs;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.SymbolLookup;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import weft.device.Device;
import weft.device.Host;
import weft.device.Settings;
import weft.device.verbs.adapter.VerbsSettings;
import weft.device.verbs.generated.Rdma;
import weft.device.verbs.library.SystemFiles;

/**
 * The adapters of {@code src/test/c/strict-adapter.c}. The stand-in has the real libraries' names, so it must be loaded
 * before anything in this JVM touches {@link Rdma}.
 */
public final class StrictAdapter {
    public static final InetAddress MLX5 = InetAddress.ofLiteral("192.0.2.1");
    public static final InetAddress MANA = InetAddress.ofLiteral("192.0.2.2");
    public static final InetAddress INFINIBAND = InetAddress.ofLiteral("192.0.2.3");

    private static final Path BUILT = Path.of("target/strict-adapter");
    private static SymbolLookup library;

    private StrictAdapter() {}

    /** Loads the stand-in, unless a real adapter is under test or the stand-in cannot be built here. */
    public static synchronized boolean load() {
        if (library == null
                && System.getenv("RDMA_ADDRESS") == null
                && Stream.of("/usr/bin/cc", "/usr/include/rdma/rdma_cma.h")
                        .allMatch(file -> Files.exists(Path.of(file)))) {
            build("librdmacm.so.1", "/dev/null");
            library = build("libibverbs.so.1", "src/test/c/strict-adapter.c");
            assertThat(Rdma.ibv_open_device$address().address())
                    .as("the stand-in was loaded before the real library")
                    .isEqualTo(library.findOrThrow("ibv_open_device").address());
        }
        return library != null;
    }

    /** Opens the device, in a process that may lock this many KiB, or any amount if that is negative. */
    public static Device open(Host host, Settings settings, long lockableKib) {
        assumeTrue(load(), "needs a C compiler and librdmacm-dev, and no RDMA_ADDRESS");
        try {
            Files.writeString(
                    Files.createDirectories(BUILT.resolve("proc/self")).resolve("limits"),
                    "Max locked memory " + (lockableKib < 0 ? "unlimited" : lockableKib * 1024) + " bytes");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        call("allow", lockableKib * 1024);
        return new VerbsDevice(host, VerbsSettings.from(settings), new SystemFiles(BUILT));
    }

    /** Calls one of the stand-in's {@code strict_} functions. */
    public static long call(String function, long argument) {
        try {
            return (long) Linker.nativeLinker()
                    .downcallHandle(
                            library.findOrThrow("strict_" + function), FunctionDescriptor.of(JAVA_LONG, JAVA_LONG))
                    .invokeExact(argument);
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }

    private static SymbolLookup build(String name, String source) {
        try {
            Path file = Files.createDirectories(BUILT).resolve(name);
            Process compiler = new ProcessBuilder(
                            "cc", "-shared", "-fPIC", "-Wl,-soname," + name, "-o", file.toString(), "-xc", source)
                    .redirectErrorStream(true)
                    .start();
            String output = compiler.inputReader().readAllAsString();
            assertThat(compiler.waitFor()).as(output).isZero();
            return SymbolLookup.libraryLookup(file, Arena.global());
        } catch (IOException | InterruptedException e) {
            throw new AssertionError(e);
        }
    }
}
