package weft.cli.copy;

import org.jspecify.annotations.Nullable;
import weft.linux.Errno;
import weft.linux.OpenFile;
import weft.linux.SystemCallException;

/** Sets modes and times. A FAT disk, or another user's directory, refuses them, and that does not fail the copy. */
final class Attributes {
    private static final int SET_GROUP = 02000;

    private volatile @Nullable RawPath firstRefused;

    void set(OpenFile file, Entry entry) throws SystemCallException {
        // A directory keeps the bit that it inherited, by which its files get its group.
        int kept = entry.kind() == Entry.Kind.DIRECTORY_END ? file.status().mode() & SET_GROUP : 0;
        setMode(file, entry, entry.mode() | kept);
        setTime(file, null, entry);
    }

    void setMode(OpenFile file, Entry entry, int mode) throws SystemCallException {
        try {
            file.setMode(mode);
        } catch (SystemCallException e) {
            tolerate(e, entry);
        }
    }

    /** Sets the time of a file, or of a name in a directory. */
    void setTime(OpenFile file, byte @Nullable [] name, Entry entry) throws SystemCallException {
        try {
            file.setTime(name, entry.seconds(), entry.nanos());
        } catch (SystemCallException e) {
            tolerate(e, entry);
        }
    }

    /** The first path whose mode or time could not be set, if any. */
    @Nullable
    RawPath firstRefused() {
        return firstRefused;
    }

    /** A directory that may not be read is open only as a path, and such a descriptor gives EBADF. */
    private void tolerate(SystemCallException e, Entry entry) throws SystemCallException {
        if (e.errno() != Errno.EPERM && e.errno() != Errno.EOPNOTSUPP && e.errno() != Errno.EBADF) {
            throw e;
        }
        noteRefused(entry);
    }

    void noteRefused(Entry entry) {
        if (firstRefused == null) {
            firstRefused = entry.path();
        }
    }
}
