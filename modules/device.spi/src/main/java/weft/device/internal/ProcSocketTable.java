package weft.device.internal;

import java.io.BufferedReader;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringTokenizer;
import org.jspecify.annotations.Nullable;

/** One reading of the kernel's lists of TCP sockets. It takes milliseconds, and longer with every socket. */
final class ProcSocketTable implements SocketTable {
    static final Path DIRECTORY = Path.of("/proc/self/net");

    private static final InetAddress ANY_IPV4 = InetAddress.ofLiteral("0.0.0.0");
    private static final InetAddress ANY_IPV6 = InetAddress.ofLiteral("::");
    private static final int WORD_DIGITS = 8;

    private final Map<List<InetSocketAddress>, Row> connections = new HashMap<>();
    private final Map<InetSocketAddress, Row> listeners = new HashMap<>();

    /** Keeps the sockets that have one of these local ports. */
    ProcSocketTable(Path directory, Set<Integer> ports) throws IOException {
        read(directory.resolve("tcp"), ports);
        try {
            read(directory.resolve("tcp6"), ports);
        } catch (NoSuchFileException _) {
            // The kernel has no IPv6.
        }
    }

    private void read(Path file, Set<Integer> ports) throws IOException {
        try (BufferedReader lines = Files.newBufferedReader(file, StandardCharsets.ISO_8859_1)) {
            lines.readLine(); // The headings.
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                StringTokenizer fields = new StringTokenizer(line);
                String local = after(1, fields);
                if (ports.contains(port(local))) {
                    add(address(local), fields);
                }
            }
        } catch (RuntimeException e) {
            throw new IOException(file + " has an unknown format", e);
        }
    }

    private void add(InetSocketAddress local, StringTokenizer fields) throws IOException {
        InetSocketAddress remote = address(fields.nextToken());
        int state = HexFormat.fromHexDigits(fields.nextToken());
        int user = Integer.parseUnsignedInt(after(3, fields));
        String inode = after(1, fields);
        Row row = new Row(state, user, !inode.equals("0"));
        if (state == Row.LISTENING) {
            listeners.putIfAbsent(local, row);
        } else {
            connections.put(List.of(local, remote), row);
        }
    }

    private static String after(int skipped, StringTokenizer fields) {
        for (int i = 0; i < skipped; i++) {
            fields.nextToken();
        }
        return fields.nextToken();
    }

    private static int port(String field) {
        return HexFormat.fromHexDigits(field, field.indexOf(':') + 1, field.length());
    }

    /** The kernel prints words in its own byte order. The JDK turns an IPv4-mapped address into plain IPv4. */
    static InetSocketAddress address(String field) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(field.indexOf(':') / 2).order(ByteOrder.nativeOrder());
        for (int at = 0; bytes.hasRemaining(); at += WORD_DIGITS) {
            bytes.putInt(HexFormat.fromHexDigits(field, at, at + WORD_DIGITS));
        }
        return new InetSocketAddress(InetAddress.getByAddress(bytes.array()), port(field));
    }

    @Override
    public @Nullable Row connection(InetSocketAddress local, InetSocketAddress remote) {
        return connections.get(List.of(local, remote));
    }

    /** Chooses as the kernel does: the exact address, then the family's wildcard, then that of both families. */
    @Override
    public @Nullable Row listener(InetSocketAddress local) {
        Row row = listeners.get(local);
        if (row == null && local.getAddress() instanceof Inet4Address) {
            row = listeners.get(new InetSocketAddress(ANY_IPV4, local.getPort()));
        }
        return row != null ? row : listeners.get(new InetSocketAddress(ANY_IPV6, local.getPort()));
    }
}
