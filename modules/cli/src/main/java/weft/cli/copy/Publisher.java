package weft.cli.copy;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import weft.linux.Errno;
import weft.linux.OpenFile;
import weft.linux.SystemCallException;

/**
 * Puts whole files on the disk and then names them, a group at a time. One sync serves a group, and runs on another
 * thread while the next group arrives. The files stay open meanwhile, so the limit on descriptors bounds a group.
 */
final class Publisher implements AutoCloseable {
    /** A sync of the file system waits for other programs' data too, so this many files are synced one by one. */
    private static final int FEW = 8;

    /** A group ends after this long or this much, so that an interrupted copy loses little. */
    private static final long GROUP_NANOS = 1_000_000_000;

    private static final long GROUP_BYTES = 128 << 20;
    private static final int WORTH_A_SYNC = 2000;
    private static final int MOST_DESCRIPTORS = 16_384;
    private static final int SPARE_DESCRIPTORS = 96;

    private final Destination destination;
    private final Attributes attributes;
    private final int groupSize;
    private Group filling = new Group();
    private CompletableFuture<Boolean> publishing = CompletableFuture.completedFuture(true);
    /** The first directories that the copy has touched, and one on each file system. The receiver's thread owns both. */
    private final Set<String> firstDirectories = new HashSet<>();

    private final Map<Long, RawPath> fileSystems = new HashMap<>();
    private long touched;

    private static final class Group {
        final List<IncomingFile> files = new ArrayList<>();
        final List<Entry> directories = new ArrayList<>();
        long started;
        long bytes;
    }

    /** A group could not be published. */
    static final class Failure extends IOException {
        private Failure(IOException cause) {
            super(cause.getMessage(), cause);
        }
    }

    Publisher(OpenFile root, Attributes attributes) throws IOException {
        this.destination = new Destination(root);
        this.attributes = attributes;
        this.groupSize = Math.max((root.reserveDescriptors(MOST_DESCRIPTORS) - SPARE_DESCRIPTORS) / 2, 1);
    }

    /** Notes that a directory, or something in it, has to be on the disk by the end. */
    void touch(RawPath directory, long device) {
        if (++touched <= FEW) {
            firstDirectories.add(directory.text());
        }
        fileSystems.putIfAbsent(device, directory);
    }

    /** Ends the group if it is full, if it is worth a sync and none is running, or if the next file would delay it. */
    void makeRoom(long size) throws IOException {
        int count = filling.files.size() + filling.directories.size();
        boolean overdue = !filling.files.isEmpty()
                && (size > GROUP_BYTES - filling.bytes || System.nanoTime() - filling.started > GROUP_NANOS);
        if (count >= groupSize || (count >= WORTH_A_SYNC && publishing.isDone()) || overdue) {
            awaitPublished();
            Group group = takeGroup();
            publishing = CompletableFuture.supplyAsync(
                    () -> {
                        try {
                            publish(group);
                            return true;
                        } catch (IOException e) {
                            throw new CompletionException(e);
                        }
                    },
                    task -> Thread.ofPlatform().daemon().name("weft-copy-sync").start(task));
        }
    }

    /** Takes over a file that is whole. */
    void add(IncomingFile file) {
        if (filling.files.isEmpty()) {
            filling.started = System.nanoTime();
        }
        filling.files.add(file);
        filling.bytes += file.entry().size();
    }

    /** Sets a directory's mode and time, once every file that has been added has its name. */
    void addDirectory(Entry end) throws IOException {
        makeRoom(0);
        filling.directories.add(end);
    }

    /** Publishes what is left, and waits until the names are on the disk too. It follows a failure as well. */
    @Override
    public void close() throws IOException {
        try (destination) {
            Group last = takeGroup();
            try {
                awaitPublished();
            } catch (IOException e) {
                release(last);
                throw e;
            }
            publish(last);
            syncDirectories();
        }
    }

    private Group takeGroup() {
        Group group = filling;
        filling = new Group();
        return group;
    }

    private void awaitPublished() throws IOException {
        try {
            publishing.join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof IOException cause) {
                throw new Failure(cause);
            }
            throw e;
        }
    }

    private void publish(Group group) throws IOException {
        RawPath current = RawPath.EMPTY;
        try {
            var synced = new HashSet<Long>();
            for (IncomingFile incoming : group.files) {
                current = incoming.entry().path();
                // A file system without unnamed files is often remote, where only a file's own sync reaches the disk.
                if (group.files.size() <= FEW || incoming.hidden()) {
                    incoming.file().sync();
                } else if (synced.add(incoming.device())) {
                    incoming.file().syncFileSystem();
                }
            }
            for (IncomingFile incoming : group.files) {
                current = incoming.entry().path();
                incoming.publish(destination.directory(current.parent()));
            }
            for (Entry end : group.directories) {
                current = end.path();
                attributes.set(destination.directory(current), end);
            }
        } catch (IOException e) {
            throw CopyProtocol.failure("store", current, e);
        } finally {
            release(group);
        }
    }

    private void release(Group group) {
        for (IncomingFile incoming : group.files) {
            incoming.close(destination);
        }
    }

    private void syncDirectories() throws IOException {
        boolean few = touched <= FEW;
        for (RawPath path : few ? firstDirectories.stream().map(RawPath::new).toList() : fileSystems.values()) {
            try {
                if (few) {
                    destination.directory(path).sync();
                } else {
                    destination.directory(path).syncFileSystem();
                }
            } catch (SystemCallException e) {
                // A directory that may not be read cannot be synced, and some file systems sync none.
                if (e.errno() != Errno.EBADF && e.errno() != Errno.EACCES && e.errno() != Errno.EINVAL) {
                    throw CopyProtocol.failure("store", path.isEmpty() ? new RawPath(".") : path, e);
                }
            }
        }
    }
}
