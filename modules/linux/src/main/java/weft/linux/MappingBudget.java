package weft.linux;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Keeps the number of shared mappings below {@code vm.max_map_count}. Peers can cause mappings cheaply, and the JVM
 * crashes if one of its own mappings hits the limit. Thread-safe.
 */
final class MappingBudget {
    private static final int RESERVE = 4096;
    private static final int KERNELS_DEFAULT = 65_530;
    private static final Map<Long, Long> MAPPED = new ConcurrentHashMap<>(); // Sizes, by address.

    private static volatile int most = read(KERNELS_DEFAULT - RESERVE);

    private MappingBudget() {}

    static void requireRoom() throws SystemCallException {
        if (MAPPED.size() >= most) {
            int now = read(most); // The limit may have been raised, as the error advises.
            most = now;
            if (MAPPED.size() >= now) {
                throw new SystemCallException("mmap", Errno.ENOMEM);
            }
        }
    }

    static boolean isAmple() {
        return MAPPED.size() < most / 4 * 3;
    }

    static long bytes() {
        return MAPPED.values().stream().mapToLong(Long::longValue).sum();
    }

    static void add(long address, long size) {
        MAPPED.put(address, size);
    }

    static void remove(long address) {
        MAPPED.remove(address);
    }

    private static int read(int otherwise) {
        try (InputStream file = new FileInputStream("/proc/sys/vm/max_map_count")) {
            byte[] text = new byte[16]; // The kernel gives the value only to a single read.
            return Integer.parseInt(
                            new String(text, 0, Math.max(0, file.read(text)), StandardCharsets.US_ASCII).strip())
                    - RESERVE;
        } catch (IOException | NumberFormatException _) {
            return otherwise;
        }
    }
}
