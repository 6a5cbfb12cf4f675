package weft.provider.mpxy.service;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import weft.linux.Errno;
import weft.linux.Linux;
import weft.linux.SystemCallException;
import weft.linux.UnixSockets;

/** The daemon's listening socket, and the lock beside it that keeps a second daemon away. */
record ListeningSocket(Path socket, int descriptor, int lock) {
    private static final int FILE_TYPE = 0xf000;
    private static final int SOCKET_TYPE = 0xc000;

    static ListeningSocket open(Path path, int backlog) throws IOException {
        Path socket = path.toAbsolutePath();
        int lock = -1;
        int descriptor = -1;
        try {
            lock = Linux.tryLock(lockFile(socket));
            if (lock < 0) {
                throw new IOException("another daemon serves it; stop that one, or name another with --socket");
            }
            removeStale(socket);
            descriptor = UnixSockets.open(UnixSockets.Type.STREAM);
            if (!UnixSockets.bind(descriptor, socket.toString())) {
                throw new IOException("something that is no socket has that name; name another with --socket");
            }
            UnixSockets.listen(descriptor, backlog);
            return new ListeningSocket(socket, descriptor, lock);
        } catch (IOException e) {
            Linux.close(descriptor);
            if (lock >= 0) {
                delete(lockFile(socket));
                Linux.close(lock);
            }
            String why = e instanceof SystemCallException call
                    ? Errno.describe(call.errno()) + "; name a short path in a writable directory with --socket"
                    : e.getMessage();
            throw new IOException("cannot listen on " + socket + ": " + why, e);
        }
    }

    /** With the lock held, an existing socket must be a killed daemon's. Files of other types are left alone. */
    private static void removeStale(Path socket) throws IOException {
        if (Files.exists(socket, LinkOption.NOFOLLOW_LINKS)) {
            int mode = (Integer) Files.getAttribute(socket, "unix:mode", LinkOption.NOFOLLOW_LINKS);
            if ((mode & FILE_TYPE) == SOCKET_TYPE) {
                Files.delete(socket);
            }
        }
    }

    private static Path lockFile(Path socket) {
        return Path.of(socket + ".lock");
    }

    private static void delete(Path file) {
        try {
            Files.deleteIfExists(file);
        } catch (IOException _) {
            // The next daemon replaces it.
        }
    }

    void close() {
        delete(socket);
        Linux.close(descriptor);
        delete(lockFile(socket));
        Linux.close(lock);
    }
}
