package weft.cli.copy;

import java.io.IOException;
import weft.linux.FileStatus;

/**
 * One thing that the sender offers.
 *
 * @param path where it goes within the receiver's directory
 * @param seconds the time of the last modification, with {@code nanos}
 * @param size a file's size, and otherwise 0
 * @param target where a link points, and otherwise empty
 */
record Entry(Kind kind, RawPath path, int mode, long seconds, int nanos, long size, RawPath target) {
    private static final Kind[] KINDS = Kind.values();

    enum Kind {
        FILE,
        LINK,
        DIRECTORY,
        /** Follows everything in a directory, because its mode and time can be set only then. */
        DIRECTORY_END
    }

    /** A peer must not make programs that run as the receiver, so only the sticky bit of directories is special. */
    Entry {
        mode &= kind == Kind.DIRECTORY_END ? 01777 : 0777;
    }

    static Entry of(Kind kind, RawPath path, FileStatus status, RawPath target) {
        return new Entry(
                kind,
                path,
                status.mode(),
                status.seconds(),
                status.nanos(),
                status.isFile() ? status.size() : 0,
                target);
    }

    void write(CopyOutput out) throws IOException {
        out.write(kind.ordinal(), mode, seconds, nanos, size);
        out.write(path);
        out.write(target);
    }

    static Entry read(CopyInput in) throws IOException {
        Kind kind = KINDS[(int) in.read("a kind of file", 0, KINDS.length - 1)];
        int mode = (int) in.read("a mode", 0, 07777);
        long seconds = in.read("a time", Long.MIN_VALUE, Long.MAX_VALUE);
        int nanos = (int) in.read("nanoseconds", 0, 999_999_999);
        long size = in.read("a file's size", 0, kind == Kind.FILE ? Long.MAX_VALUE : 0);
        var entry = new Entry(kind, in.readPath(), mode, seconds, nanos, size, in.readPath());
        if (!entry.path.isPlain() || entry.target.text().indexOf(0) >= 0) {
            throw new IOException("cannot receive '" + entry.path + "': that is not a plain relative path");
        }
        return entry;
    }

    /** Whether a file has this mode and time already. */
    boolean hasAttributesOf(FileStatus status) {
        return (status.mode() & 07777) == mode && status.seconds() == seconds && status.nanos() == nanos;
    }
}
