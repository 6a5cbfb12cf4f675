package weft.cli.run;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static weft.linux.CLibrary.call;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import weft.linux.CLibrary;
import weft.tool.text.UsageException;

/**
 * Replaces this process with a program. The program keeps the process id, the descriptors and the terminal, so signals,
 * supervisors and its exit status work as if it had been started directly.
 */
record Exec(List<byte[]> arguments) {
    private static final int F_SETFD = 2;
    private static final int FD_CLOEXEC = 1;
    private static final Path OWN_ARGUMENTS = Path.of("/proc/self/cmdline");
    private static final Path OWN_DESCRIPTORS = Path.of("/proc/self/fd");
    private static final Charset NATIVE =
            Charset.forName(System.getProperty("native.encoding"), StandardCharsets.UTF_8);

    /** The program that this process's last arguments name. Their raw bytes are used, since decoding may be lossy. */
    static Exec ofLastArguments(List<String> decoded) throws IOException {
        if (!Files.exists(OWN_ARGUMENTS)) {
            throw new UsageException("this command needs Linux");
        }
        byte[] all = Files.readAllBytes(OWN_ARGUMENTS);
        List<byte[]> each = new ArrayList<>();
        for (int start = 0, end = 0; end < all.length; end++) {
            if (all[end] == 0) {
                each.add(Arrays.copyOfRange(all, start, end));
                start = end + 1;
            }
        }
        return new Exec(new ArrayList<>(each.subList(each.size() - decoded.size(), each.size())));
    }

    /** Puts an argument straight after the program's name. */
    void insertArgument(String argument) {
        arguments.add(1, argument.getBytes(NATIVE));
    }

    /** Calls {@code execvp}. Returns only if that fails, with the reason. */
    String replaceThisProcess(Map<String, String> variables) {
        try (Arena arena = Arena.ofConfined()) {

            for (Map.Entry<String, String> variable : variables.entrySet()) {
                call(
                        "setenv",
                        string(arena, variable.getKey().getBytes(NATIVE)),
                        string(arena, variable.getValue().getBytes(NATIVE)),
                        1);
            }
            MemorySegment vector = arena.allocate(ADDRESS, arguments.size() + 1L);
            for (int i = 0; i < arguments.size(); i++) {
                vector.setAtIndex(ADDRESS, i, string(arena, arguments.get(i)));
            }
            for (int descriptor : runtimeDescriptors()) {
                CLibrary.callVariadic("fcntl", 2, descriptor, F_SETFD, FD_CLOEXEC);
            }
            return call("execvp", vector.get(ADDRESS, 0), vector).error();
        }
    }

    /**
     * Finds the descriptors of the JVM's module image, which an exec would leave open. They are marked close-on-exec
     * and not closed now, because a class may still load.
     */
    private static List<Integer> runtimeDescriptors() {
        Path classes = Path.of(System.getProperty("java.home"), "lib", "modules");
        List<Integer> found = new ArrayList<>();
        try (DirectoryStream<Path> open = Files.newDirectoryStream(OWN_DESCRIPTORS)) {
            for (Path descriptor : open) {
                if (Files.exists(descriptor) && Files.isSameFile(descriptor, classes)) {
                    found.add(Integer.valueOf(descriptor.getFileName().toString()));
                }
            }
        } catch (IOException _) {
            // Harmless: the program merely inherits a descriptor that it does not need.
        }
        return found;
    }

    private static MemorySegment string(Arena arena, byte[] bytes) {
        return arena.allocateFrom(JAVA_BYTE, Arrays.copyOf(bytes, bytes.length + 1));
    }
}
