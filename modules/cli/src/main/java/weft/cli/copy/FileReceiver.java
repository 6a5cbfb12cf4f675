package weft.cli.copy;

import static weft.cli.copy.CopyProtocol.CONTENTS;
import static weft.cli.copy.CopyProtocol.DIGEST;
import static weft.cli.copy.CopyProtocol.NOTHING;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;
import weft.cli.peer.CommandLink;
import weft.cli.peer.Dialogue;
import weft.linux.Errno;
import weft.linux.FileStatus;
import weft.linux.OpenFile;
import weft.linux.SystemCallException;

/** The receiving end of the {@link CopyProtocol}. */
final class FileReceiver {
    private static final int OWNER_ALL = 0700;
    private static final long WRITE_BACK_BYTES = 8 << 20;

    private final OpenFile root;
    private final boolean overwrite;
    private final Destination destination;
    private final Attributes attributes = new Attributes();
    private final Publisher publisher;
    private final ProgressBar progress = new ProgressBar();
    private final FileDigest digest = new FileDigest(progress);
    private final CRC32C checksum = new CRC32C();

    FileReceiver(OpenFile root, boolean overwrite) throws IOException {
        this.root = root;
        this.overwrite = overwrite;
        this.destination = new Destination(root);
        this.publisher = new Publisher(root, attributes);
    }

    /** Serves one sender. */
    void receiveAll(CommandLink link) throws IOException {
        Dialogue dialogue = CopyProtocol.open(link);
        dialogue.send(CopyProtocol.identityOf(root.status()));
        var in = new CopyInput(link);
        try (progress;
                destination;
                publisher) {
            progress.start(in.read("a total", 0, Long.MAX_VALUE), in.read("a total", 0, Long.MAX_VALUE));
            for (long count; (count = in.read("the size of a batch", 0, CopyProtocol.LARGEST_BATCH)) > 0; ) {
                receiveBatch((int) count, in, dialogue);
            }
        } catch (IOException e) {
            dialogue.refuse(e);
            throw e;
        }
        dialogue.agree();
        link.finish();
        if (attributes.firstRefused() != null) {
            progress.say(
                    "warning: some modes or times could not be set, first for '" + attributes.firstRefused() + "'");
        }
        System.out.println(progress.summary("received", link));
    }

    private void receiveBatch(int count, CopyInput in, Dialogue dialogue) throws IOException {
        var batch = new ArrayList<Entry>();
        while (batch.size() < count) {
            batch.add(Entry.read(in));
        }
        var existing = new @Nullable FileStatus[count];
        byte[] first = new byte[count];
        forEach(batch, (i, entry) -> {
            existing[i] = parentOf(entry).status(entry.path().name().bytes());
            first[i] = examine(entry, existing[i]);
        });
        request(first, dialogue);

        byte[] second = new byte[count];
        forEach(batch, (i, entry) -> {
            if (first[i] == CONTENTS) {
                receiveContents(entry, existing[i] != null, in);
            } else if (first[i] == DIGEST) {
                second[i] = compare(entry, in);
            }
        });
        if (CopyProtocol.asksForDigests(first)) {
            request(second, dialogue);
            progress.takeBack(batch, second);
        }
        forEach(batch, (i, entry) -> {
            if (second[i] == CONTENTS) {
                receiveContents(entry, true, in);
            } else if (entry.kind() == Entry.Kind.DIRECTORY_END) {
                publisher.addDirectory(entry);
            }
        });
        progress.endBatch(batch, first, second);
    }

    private interface Step {
        void take(int index, Entry entry) throws IOException;
    }

    private static void forEach(List<Entry> batch, Step step) throws IOException {
        for (int i = 0; i < batch.size(); i++) {
            try {
                step.take(i, batch.get(i));
            } catch (Publisher.Failure e) {
                throw e; // It names an earlier file.
            } catch (IOException e) {
                throw CopyProtocol.failure("receive", batch.get(i).path(), e);
            }
        }
    }

    private static void request(byte[] requests, Dialogue dialogue) throws IOException {
        dialogue.agree();
        dialogue.link().write(MemorySegment.ofArray(requests), 0, requests.length, CommandLink.FOR_EVER);
    }

    /** Makes a directory or link at once, and returns what is needed of the sender. */
    private byte examine(Entry entry, @Nullable FileStatus existing) throws IOException {
        publisher.touch(entry.path().parent(), destination.device(entry.path().parent()));
        if (existing != null
                && existing.isDirectory()
                && (entry.kind() == Entry.Kind.FILE || entry.kind() == Entry.Kind.LINK)) {
            throw new IOException("a directory has that name");
        }
        switch (entry.kind()) {
            case FILE -> {
                if (existing != null && existing.isFile() && existing.size() == entry.size()) {
                    return DIGEST;
                }
                if (existing != null) {
                    requireOverwrite();
                }
                return CONTENTS;
            }
            case LINK -> makeLink(entry, existing);
            case DIRECTORY -> makeDirectory(entry, existing);
            case DIRECTORY_END -> publisher.touch(entry.path(), destination.device(entry.path()));
        }
        return NOTHING;
    }

    private void makeDirectory(Entry entry, @Nullable FileStatus existing) throws IOException {
        byte[] name = entry.path().name().bytes();
        if (existing != null && existing.isDirectory()) {
            if ((existing.mode() & OWNER_ALL) != OWNER_ALL) {
                attributes.setMode(destination.directory(entry.path()), entry, (existing.mode() & 07777) | OWNER_ALL);
            }
            return;
        }
        if (existing != null) {
            requireOverwrite();
            parentOf(entry).remove(name);
        }
        parentOf(entry).createDirectory(name);
    }

    private void makeLink(Entry entry, @Nullable FileStatus existing) throws IOException {
        OpenFile parent = parentOf(entry);
        byte[] name = entry.path().name().bytes();
        byte[] target = entry.target().bytes();
        if (existing == null) {
            parent.createLink(name, target);
        } else if (!existing.isLink() || !Arrays.equals(parent.readLink(name), target)) {
            requireOverwrite();
            byte[] hidden = IncomingFile.hiddenName(entry);
            parent.remove(hidden);
            parent.createLink(hidden, target);
            parent.rename(hidden, name);
        }
        attributes.setTime(parent, name, entry);
    }

    private byte compare(Entry entry, CopyInput in) throws IOException {
        OpenFile file;
        try {
            file = parentOf(entry).openToRead(entry.path().name().bytes());
        } catch (SystemCallException e) {
            if (e.errno() != Errno.EACCES) {
                throw e;
            }
            requireOverwrite("a file that may not be read");
            in.read(FileDigest.BYTES);
            return CONTENTS;
        }
        try (file) {
            FileStatus status = file.status();
            byte[] own = status.isFile() ? digest.of(file) : new byte[0];
            if (!Arrays.equals(own, in.read(FileDigest.BYTES))) {
                requireOverwrite();
                return CONTENTS;
            }
            if (entry.hasAttributesOf(status)) {
                return NOTHING;
            }
            // A file's other names may be outside the directory, so such a file is replaced or kept, and never changed.
            if (status.links() == 1) {
                attributes.set(file, entry);
            } else if (overwrite) {
                return CONTENTS;
            } else {
                attributes.noteRefused(entry);
            }
            return NOTHING;
        }
    }

    private void receiveContents(Entry entry, boolean replaces, CopyInput in) throws IOException {
        publisher.makeRoom(entry.size());
        var incoming = IncomingFile.create(destination, entry, replaces);
        try {
            checksum.reset();
            for (long done = 0, started = 0; done < entry.size(); ) {
                int count = in.readInto(incoming.file(), entry.size() - done, checksum);
                done += count;
                progress.addBytes(count);
                if (done - started >= WRITE_BACK_BYTES) {
                    incoming.file().startWriteBack(started, done - started);
                    started = done;
                }
            }
            if (in.read("a checksum", 0, 0xffff_ffffL) != checksum.getValue()) {
                throw new IOException("its checksum differs from the sender's, so it was dropped; send it again");
            }
            attributes.set(incoming.file(), entry);
        } catch (IOException e) {
            incoming.close(destination);
            throw e;
        }
        publisher.add(incoming);
    }

    private OpenFile parentOf(Entry entry) throws IOException {
        return destination.directory(entry.path().parent());
    }

    private void requireOverwrite() throws IOException {
        requireOverwrite("a different file");
    }

    private void requireOverwrite(String existing) throws IOException {
        if (!overwrite) {
            throw new IOException(existing + " has that name; give the listener --overwrite to replace it");
        }
    }
}
