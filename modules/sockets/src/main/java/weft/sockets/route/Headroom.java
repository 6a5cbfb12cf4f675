package weft.sockets.route;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/** Keeps Weft from taking descriptors, mappings or address space that the program would have had on TCP. */
final class Headroom {
    private static final long SPARE_DESCRIPTORS = 64;
    private static final long SPARE_ADDRESS_BYTES = 512L << 20;

    /** A bypass takes three at most, and the fourth is left to the program. */
    private static final int MAPPINGS_EACH = 4;

    private static final File DESCRIPTORS = new File("/proc/self/fd");

    private Headroom() {}

    /** Why a process that has so many bypasses should take nothing more, or null. */
    static @Nullable String obstacle(int bypasses) {
        try {
            String limits = read("/proc/self/limits");
            long descriptors = number(limits, "Max open files");
            if (descriptors - openDescriptors() < Math.max(SPARE_DESCRIPTORS, descriptors / 8)) {
                return "this process is short of descriptors; raise ulimit -n";
            }
            long space = number(limits, "Max address space");
            if (space != Long.MAX_VALUE
                    && space - number(read("/proc/self/status"), "VmSize:") * 1024 < SPARE_ADDRESS_BYTES) {
                return "this process is short of address space; raise ulimit -v";
            }
            if (bypasses >= number(read("/proc/sys/vm/max_map_count"), "") / MAPPINGS_EACH) {
                return "this process has as many connections on Weft as vm.max_map_count allows";
            }
            return null;
        } catch (IOException | NumberFormatException e) {
            return "this process cannot read its limits: " + e.getMessage();
        }
    }

    private static long openDescriptors() throws IOException {
        long count = DESCRIPTORS.length(); // Linux gives the count as the size since 6.2.
        if (count > 0) {
            return count;
        }
        String[] names = DESCRIPTORS.list();
        if (names == null) {
            throw new IOException(DESCRIPTORS + " cannot be listed");
        }
        return names.length;
    }

    /** The first word after a label. */
    private static long number(String text, String label) {
        int from = text.indexOf(label) + label.length();
        while (from < text.length() && text.charAt(from) <= ' ') {
            from++;
        }
        int to = from;
        while (to < text.length() && text.charAt(to) > ' ') {
            to++;
        }
        return text.startsWith("unlimited", from) ? Long.MAX_VALUE : Long.parseLong(text, from, to, 10);
    }

    /** A single read, as /proc/sys needs, and with no channel, which an interrupt would close. */
    private static String read(String path) throws IOException {
        try (InputStream file = new FileInputStream(path)) {
            byte[] text = new byte[4096];
            return new String(text, 0, Math.max(0, file.read(text)), StandardCharsets.ISO_8859_1);
        }
    }
}
