package weft.cli.copy;

import static weft.linux.OpenFile.WORKING_DIRECTORY;

import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import weft.linux.FileStatus;
import weft.linux.OpenFile;
import weft.linux.SystemCallException;
import weft.tool.text.Text;
import weft.tool.text.UsageException;

/** The sender's operands and everything below them. A walk follows no link, and keeps no list of files. */
final class SourceTree {
    private final List<RawPath> operands;
    private long entries;
    private long bytes;

    /** An entry, with the file that it comes from. */
    record Source(Entry entry, RawPath local, FileStatus status) {}

    interface Visitor {
        void visit(Source source) throws IOException;

        /** Whether to leave out a directory, or something that is no file, directory or link. */
        boolean skips(RawPath local, FileStatus status);
    }

    /** Walks once, to count, and to find what cannot be sent while the listener has not been used up. */
    SourceTree(List<RawPath> operands) {
        this.operands = operands;
        try {
            for (RawPath operand : operands) {
                if (isSpecial(statusOf(WORKING_DIRECTORY, operand, operand))) {
                    throw failure(operand, "it is not a file, directory or link; pipe it through weft cat");
                }
            }
            walk(new Census());
        } catch (IOException e) {
            throw new UsageException(Text.reason(e));
        }
    }

    /** How many files, links and directories there were. */
    long entries() {
        return entries;
    }

    long bytes() {
        return bytes;
    }

    void walk(Visitor visitor) throws IOException {
        for (RawPath operand : operands) {
            walk(WORKING_DIRECTORY, operand, operand, nameOf(operand), visitor);
        }
    }

    static boolean isSpecial(FileStatus status) {
        return !status.isFile() && !status.isDirectory() && !status.isLink();
    }

    /** An operand such as {@code photos/.} has no name, and stands for what is in the directory. */
    private static RawPath nameOf(RawPath operand) {
        RawPath path = operand;
        while (path.text().endsWith("/")) {
            path = path.parent();
        }
        return path.name().isPlain() ? path.name() : RawPath.EMPTY;
    }

    private static void walk(OpenFile parent, RawPath name, RawPath local, RawPath path, Visitor visitor)
            throws IOException {
        FileStatus status = statusOf(parent, name, local);
        if (status.isFile()) {
            visitor.visit(new Source(Entry.of(Entry.Kind.FILE, path, status, RawPath.EMPTY), local, status));
        } else if (status.isLink() || !visitor.skips(local, status)) {
            try {
                if (status.isLink()) {
                    RawPath target = RawPath.of(parent.readLink(name.bytes()));
                    visitor.visit(new Source(Entry.of(Entry.Kind.LINK, path, status, target), local, status));
                } else {
                    try (OpenFile directory = parent.openToRead(name.bytes())) {
                        walkWithin(directory, local, path, status, visitor);
                    }
                }
            } catch (SystemCallException e) {
                throw CopyProtocol.failure("send", local, e);
            }
        }
    }

    private static void walkWithin(OpenFile directory, RawPath local, RawPath path, FileStatus status, Visitor visitor)
            throws IOException {
        if (!path.isEmpty()) {
            visitor.visit(new Source(Entry.of(Entry.Kind.DIRECTORY, path, status, RawPath.EMPTY), local, status));
        }
        for (List<byte[]> names; (names = directory.nextNames()) != null; ) {
            for (byte[] bytes : names) {
                RawPath name = RawPath.of(bytes);
                walk(directory, name, local.resolve(name), path.resolve(name), visitor);
            }
        }
        if (!path.isEmpty()) {
            visitor.visit(new Source(Entry.of(Entry.Kind.DIRECTORY_END, path, status, RawPath.EMPTY), local, status));
        }
    }

    private static FileStatus statusOf(OpenFile parent, RawPath name, RawPath local) throws IOException {
        if (local.text().length() > OpenFile.LONGEST_PATH) {
            throw failure(local, "its path is longer than " + OpenFile.LONGEST_PATH + " bytes");
        }
        FileStatus status;
        try {
            status = parent.status(name.bytes());
        } catch (SystemCallException e) {
            throw CopyProtocol.failure("send", local, e);
        }
        if (status == null) {
            throw failure(local, "there is no such file");
        }
        return status;
    }

    private static IOException failure(RawPath local, String why) {
        return CopyProtocol.failure("send", local, new IOException(why));
    }

    private final class Census implements Visitor {
        /** The names at the top of the receiver's directory, where only several operands can collide. */
        private final Set<String> names = new HashSet<>();

        @Override
        public void visit(Source source) throws IOException {
            Entry entry = source.entry();
            if (entry.kind() == Entry.Kind.DIRECTORY_END) {
                return;
            }
            if (operands.size() > 1
                    && entry.path().parent().isEmpty()
                    && !names.add(entry.path().text())) {
                throw failure(source.local(), "an earlier file has the same name");
            }
            if (source.status().isFile()
                    && !WORKING_DIRECTORY.allows(source.local().bytes(), false)) {
                throw failure(source.local(), "permission denied");
            }
            entries++;
            bytes += entry.size();
        }

        @Override
        public boolean skips(RawPath local, FileStatus status) {
            return isSpecial(status);
        }
    }
}
