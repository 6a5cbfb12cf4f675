package weft.device.internal;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** How many datagrams the kernel has dropped at a UDP socket. The JDK has no call for it, but Linux lists it. */
public final class UdpDrops {
    private static final List<Path> TABLES = List.of(Path.of("/proc/net/udp"), Path.of("/proc/net/udp6"));
    private static final int ADDRESS_COLUMN = 1;
    private static final int DROPS_COLUMN = 12;

    private UdpDrops() {}

    /** The count for the socket that is bound to this address, or 0 if the system does not tell. */
    public static long at(InetSocketAddress local) {
        return TABLES.stream().mapToLong(table -> in(table, local)).sum();
    }

    private static long in(Path table, InetSocketAddress local) {
        String port = ":%04X".formatted(local.getPort());
        try (Stream<String> lines = Files.lines(table, US_ASCII)) {
            return lines.filter(line -> line.contains(port))
                    .map(line -> line.strip().split(" +", -1))
                    .filter(row -> row.length > DROPS_COLUMN
                            && row[ADDRESS_COLUMN].endsWith(port)
                            && isAt(row[ADDRESS_COLUMN], local.getAddress()))
                    .mapToLong(row -> Long.parseLong(row[DROPS_COLUMN]))
                    .sum();
        } catch (IOException | UncheckedIOException _) {
            return 0; // The system is not Linux, or has no IPv6.
        }
    }

    private static boolean isAt(String column, InetAddress wanted) {
        try {
            InetAddress listed = ProcSocketTable.address(column).getAddress();
            return listed.equals(wanted) || (listed.isAnyLocalAddress() && wanted.isAnyLocalAddress());
        } catch (IOException _) {
            return false;
        }
    }
}
