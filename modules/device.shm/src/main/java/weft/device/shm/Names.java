package weft.device.shm;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.jspecify.annotations.Nullable;
import weft.linux.Errno;
import weft.linux.Linux;
import weft.linux.SystemCallException;
import weft.linux.UnixSockets;

/**
 * Where sockets are named: the abstract namespace, which cleans up after itself, or a directory. There each socket has a
 * lock file, whose lock tells a live socket from the remains of a dead process. Thread-safe.
 */
final class Names {
    private static final String ABSTRACT = "@weft/shm/";
    private static final String LOCK = ".lock";

    private final @Nullable Path directory;
    private final boolean forOtherUsers;
    private volatile boolean swept;

    /** A named socket. */
    record Bound(int socket, @Nullable Path file, int lock) {
        /** Call once. */
        void close() {
            if (file != null) {
                remove(file, lock);
            }
            Linux.close(socket);
        }
    }

    Names(@Nullable Path directory, boolean forOtherUsers) {
        this.directory = directory;
        this.forOtherUsers = forOtherUsers;
    }

    boolean isDirectory() {
        return directory != null;
    }

    String resolve(String name) {
        return directory == null ? ABSTRACT + name : directory.resolve(name).toString();
    }

    /** Returns null if the name is taken. */
    @Nullable
    Bound bind(UnixSockets.Type type, String name) throws SystemCallException {
        Path file = directory == null ? null : directory.resolve(name);
        int lock = -1;
        if (file != null) {
            sweepOnce();
            lock = Linux.tryLock(lockOf(file));
            if (lock < 0) {
                return null;
            }
            delete(file);
        }
        int socket = -1;
        boolean named = false;
        try {
            socket = UnixSockets.open(type);
            named = UnixSockets.bind(socket, resolve(name));
        } finally {
            if (!named) {
                new Bound(socket, file, lock).close();
            }
        }
        if (named && file != null && forOtherUsers) {
            openToAll(file);
        }
        return named ? new Bound(socket, file, lock) : null;
    }

    /** Whether a datagram socket has any of these names. Its owner notices nothing. */
    boolean anyExists(List<String> names) throws SystemCallException {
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
                int lock = Linux.tryLock(lockFile);
                if (lock >= 0) {
                    String name = lockFile.toString();
                    remove(Path.of(name.substring(0, name.length() - LOCK.length())), lock);
                }
            }
        } catch (IOException _) {
            // Only tidiness is lost. If the directory is unusable, binding says so.
        }
    }

    /** The user is checked on each connection instead. */
    private static void openToAll(Path file) {
        try {
            Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-rw-rw-"));
        } catch (IOException _) {
            // Others are then told that permission is denied.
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
            // It is another user's, and the name stays taken.
        }
    }
}
