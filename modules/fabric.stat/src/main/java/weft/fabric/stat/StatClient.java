package weft.fabric.stat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.ValueLayout;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import weft.device.AllowedUsers;
import weft.linux.Errno;
import weft.linux.Linux;
import weft.linux.SystemCallException;
import weft.linux.UnixMessage;
import weft.linux.UnixSockets;

/** Finds the processes that {@linkplain Stat offer tables}, and reads them. */
public final class StatClient {
    private static final Pattern NAME = Pattern.compile(" (" + StatServer.PREFIX + "\\d{1,10}/\\p{XDigit}{1,16})$");

    // Root reads from every user's processes, so an answer has a limit.
    private static final int LONGEST_ANSWER = 64 << 20;

    private StatClient() {}

    /**
     * Returns the names of the stat sockets in this network namespace, of any user, keyed by their process's id in this
     * PID namespace.
     */
    public static SortedMap<Long, Set<String>> find() throws IOException {
        return find(Map.of());
    }

    /** As {@link #find()}, without disturbing the processes that an earlier call has found. */
    public static SortedMap<Long, Set<String>> find(Map<Long, Set<String>> earlier) throws IOException {
        if (!Linux.isSupported()) {
            throw new IOException("listing a running process needs Linux on x86-64 or AArch64");
        }
        Map<String, Long> owners = new HashMap<>();
        earlier.forEach((process, names) -> names.forEach(name -> owners.put(name, process)));
        SortedMap<Long, Set<String>> found = new TreeMap<>();
        for (String line : Files.readAllLines(Path.of("/proc/net/unix"), StandardCharsets.ISO_8859_1)) {
            Matcher name = NAME.matcher(line);
            if (!name.find()) {
                continue;
            }
            Long known = owners.get(name.group(1));
            long process = known != null ? known : ownerOf(name.group(1));
            if (process != 0) {
                found.computeIfAbsent(process, _ -> new LinkedHashSet<>()).add(name.group(1));
            }
        }
        return found;
    }

    /**
     * Asks the kernel for a socket's process, because the id in the name may be from another PID namespace. Returns 0
     * for a process that is not visible here.
     */
    private static long ownerOf(String name) throws IOException {
        int socket = UnixSockets.open(UnixSockets.Type.STREAM);
        try {
            return UnixSockets.connect(socket, name) == 0
                    ? UnixSockets.peer(socket).processId()
                    : 0;
        } finally {
            Linux.close(socket);
        }
    }

    /** Reads the tables behind one process's sockets, or returns null if it has gone or this user may not. */
    public static @Nullable Map<String, List<Map<String, ?>>> read(Set<String> sockets) throws IOException {
        Map<String, List<Map<String, ?>>> tables = null;
        for (String name : sockets) {
            byte[] bytes = fetch(name);
            if (bytes != null) {
                tables = tables == null ? new LinkedHashMap<>() : tables;
                Tables.decode(bytes, tables);
            }
        }
        return tables;
    }

    private static byte @Nullable [] fetch(String name) throws IOException {
        int socket = UnixSockets.open(UnixSockets.Type.STREAM);
        try (Arena arena = Arena.ofConfined()) {
            if (UnixSockets.connect(socket, name) != 0
                    || !(Linux.userId() == 0
                            || AllowedUsers.SAME.allows(UnixSockets.peer(socket).userId()))) {
                return null;
            }
            UnixMessage piece = new UnixMessage(arena, StatServer.PIECE_BYTES);
            ByteArrayOutputStream all = new ByteArrayOutputStream();
            long start = System.nanoTime();
            for (int length; (length = piece.receive(socket)) != 0; ) {
                if (all.size() > LONGEST_ANSWER) {
                    throw new IOException("its answer is longer than 64 MiB");
                } else if (System.nanoTime() - start > StatServer.PATIENCE_NANOS) {
                    throw new IOException("it did not answer within 5 s; it may be stopped");
                } else if (length > 0) {
                    all.writeBytes(piece.data().asSlice(0, length).toArray(ValueLayout.JAVA_BYTE));
                } else if (length == -Errno.ECONNRESET) {
                    return null;
                } else if (length != -Errno.EAGAIN) {
                    throw new SystemCallException("recvmsg", -length);
                } else {
                    LockSupport.parkNanos(StatServer.RETRY_NANOS);
                }
            }
            return all.size() == 0 ? null : all.toByteArray();
        } finally {
            Linux.close(socket);
        }
    }
}
