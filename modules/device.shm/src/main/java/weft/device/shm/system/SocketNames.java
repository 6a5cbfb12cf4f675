package weft.device.shm.system;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import weft.linux.Errno;
import weft.linux.Linux;
import weft.linux.SystemCallException;
import weft.linux.UnixSockets;

/**
 * Where sockets are named: the abstract namespace, which cleans up after itself, or a directory. There each socket has
 * a lock file, whose lock tells a live socket from the remains of a dead process. Thread-safe.
 */
public final class SocketNames {
    private static final String ABSTRACT = "@weft/shm/";
    private static final String LOCK = ".lock";

    private final @Nullable Path directory;
    private final boolean forOtherUsers;
    private volatile boolean swept;

    /** A named socket. */
    public record Bound(int socket, @Nullable Path file, int lock) {
        /** Call once. */
        public void close() {
            if (file != null) {
                remove(file, lock);
            }
            Linux.close(socket);
        }
    }

    public SocketNames(@Nullable Path directory, boolean forOtherUsers) {
        this.directory = directory;
        this.forOtherUsers = forOtherUsers;
    }

    public boolean isDirectory() {
        return directory != null;
    }

    public String resolve(String name) {
        return directory == null ? ABSTRACT + name : directory.resolve(name).toString();
    }

    /** Returns null if the name is taken. */
    public @Nullable Bound bind(UnixSockets.Type type, String name) throws SystemCallException {
        Bound reserved = reserve(name);
        if (reserved == null) {
            return null;
        }
        int socket = -1;
        boolean named = false;
        try {
            socket = UnixSockets.open(type);
            named = UnixSockets.bind(socket, resolve(name));
        } finally {
            if (!named) {
                new Bound(socket, reserved.file, reserved.lock).close();
            }
        }
        if (!named) {
            return null;
        }
        share(reserved);
        return new Bound(socket, reserved.file, reserved.lock);
    }

    /** Reserves a name for a socket that is still to be bound. Returns null if the name is taken. */
    public @Nullable Bound reserve(String name) throws SystemCallException {
        if (directory == null) {
            return new Bound(-1, null, -1);
        }
        sweepOnce();
        Path file = directory.resolve(name);
        int lock = tryLock(lockOf(file));
        if (lock < 0) {
            return null;
        }
        delete(file);
        return new Bound(-1, file, lock);
    }

    /**
     * Opens a bound socket's file to other users, if any are allowed. The user is checked on each connection instead.
     */
    public void share(Bound bound) {
        try {
            if (bound.file != null && forOtherUsers) {
                Linux.openSocketToAll(bound.file);
            }
        } catch (IOException _) {
            // Other users then fail to connect, with "permission denied".
        }
    }

    /** Whether a datagram socket has any of these names. The socket's owner does not notice the probe. */
    public boolean anyExists(List<String> names) throws SystemCallException {
        int probe = UnixSockets.open(UnixSockets.Type.DATAGRAM);
        try {
            for (String name : names) {
                int error = UnixSockets.connect(probe, resolve(name));
                if (error != Errno.ECONNREFUSED && error != Errno.ENOENT) {
                    return true;
                }
            }
            return false;
        } finally {
            Linux.close(probe);
        }
    }

    /** Removes what dead processes left under names that nobody will take again. */
    private void sweepOnce() {
        if (swept || directory == null) {
            return;
        }
        swept = true;
        try (DirectoryStream<Path> locks = Files.newDirectoryStream(directory, "{device,datagrams}-*" + LOCK)) {
            for (Path lockFile : locks) {
                int lock = tryLock(lockFile);
                if (lock >= 0) {
                    String name = lockFile.toString();
                    remove(Path.of(name.substring(0, name.length() - LOCK.length())), lock);
                }
            }
        } catch (IOException _) {
            // Stale files do no harm. If the directory is unusable, binding reports that.
        }
    }

    /**
     * Another user's lock file may be closed to us, by its mode or by fs.protected_regular, and then counts as held.
     */
    private static int tryLock(Path lockFile) throws SystemCallException {
        try {
            return Linux.tryLock(lockFile);
        } catch (SystemCallException e) {
            if (e.errno() == Errno.EACCES && Files.exists(lockFile)) {
                return -1;
            }
            throw e;
        }
    }

    private static void remove(Path file, int lock) {
        delete(file);
        delete(lockOf(file));
        Linux.close(lock);
    }

    private static Path lockOf(Path file) {
        return Path.of(file + LOCK);
    }

    private static void delete(Path file) {
        try {
            Files.deleteIfExists(file);
        } catch (IOException _) {
            // The file belongs to another user, so the name stays taken.
        }
    }
}
