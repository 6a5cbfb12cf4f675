package weft.provider.mpxy.quota;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The resource limits of the daemon's process. A JVM that runs out of mappings or of heap dies. */
public record Capacity(long mappings, long descriptors, long heapBytes) {
    /** What Linux and systemd give by default, and a heap of 4 GiB. */
    public static final Capacity USUAL = new Capacity(65_530, 524_288, 1L << 32);

    /** Asks the kernel, and takes the usual values where a sandbox hides its answer. */
    public static Capacity ofThisProcess() {
        return new Capacity(
                numberAfter("", "/proc/sys/vm/max_map_count", USUAL.mappings),
                numberAfter("Max open files", "/proc/self/limits", USUAL.descriptors),
                Runtime.getRuntime().maxMemory());
    }

    private static long numberAfter(String label, String file, long usual) {
        try {
            return Files.readAllLines(Path.of(file)).stream()
                    .filter(line -> line.startsWith(label))
                    .map(line -> line.substring(label.length()).strip().split(" ", -1)[0])
                    .mapToLong(Long::parseLong)
                    .findFirst()
                    .orElse(usual);
        } catch (IOException | NumberFormatException _) {
            return usual;
        }
    }
}
