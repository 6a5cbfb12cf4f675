package weft.linux;

/**
 * What {@code statx} says of a file.
 *
 * @param mode the type and the permissions
 * @param seconds the time of the last modification, with {@code nanos}
 */
public record FileStatus(int mode, int links, long size, long seconds, int nanos, long device, long inode) {
    private static final int S_IFMT = 0170000;
    private static final int S_IFDIR = 0040000;
    private static final int S_IFREG = 0100000;
    private static final int S_IFLNK = 0120000;

    /** Whether this is a regular file. */
    public boolean isFile() {
        return (mode & S_IFMT) == S_IFREG;
    }

    /** Whether this is a directory. */
    public boolean isDirectory() {
        return (mode & S_IFMT) == S_IFDIR;
    }

    /** Whether this is a symbolic link. */
    public boolean isLink() {
        return (mode & S_IFMT) == S_IFLNK;
    }

    /** Whether both describe one file, at whatever time. */
    public boolean isSameFile(FileStatus other) {
        return device == other.device && inode == other.inode;
    }
}
