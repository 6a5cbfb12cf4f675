package weft.cli.copy;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32C;
import weft.cli.copy.SourceTree.Source;
import weft.cli.peer.CommandLink;
import weft.cli.peer.Dialogue;
import weft.linux.FileStatus;
import weft.linux.OpenFile;

/** The sending end of the {@link CopyProtocol}. */
final class FileSender implements SourceTree.Visitor {
    private static final int SLOW_TO_DIGEST = 1 << 20;

    private final CommandLink link;
    private final SourceTree tree;
    private final Dialogue dialogue;
    private final String destination;
    private final CopyOutput out;
    private final ProgressBar progress;
    private final FileDigest digest;
    private final CRC32C checksum = new CRC32C();
    private final List<Source> batch = new ArrayList<>();

    FileSender(CommandLink link, SourceTree tree) throws IOException {
        this.link = link;
        this.tree = tree;
        this.dialogue = CopyProtocol.open(link);
        this.destination = dialogue.receiveText();
        this.out = new CopyOutput(link);
        this.progress = new ProgressBar();
        this.digest = new FileDigest(progress);
    }

    void sendAll() throws IOException {
        try (progress) {
            progress.start(tree.entries(), tree.bytes());
            out.write(tree.entries(), tree.bytes());
            tree.walk(this);
            sendBatch();
            out.write(0);
            out.flush();
            dialogue.expectAgreement();
        } catch (IOException e) {
            throw dialogue.explain(e);
        }
        link.finish();
        System.out.println(progress.summary("sent", link));
    }

    @Override
    public void visit(Source source) throws IOException {
        batch.add(source);
        if (batch.size() == CopyProtocol.LARGEST_BATCH) {
            sendBatch();
        }
    }

    @Override
    public boolean skips(RawPath local, FileStatus status) {
        if (SourceTree.isSpecial(status)) {
            progress.say("skipped '" + local + "': it is not a file, directory or link");
            return true;
        }
        if (CopyProtocol.identityOf(status).equals(destination)) {
            progress.say("skipped '" + local + "': the copy goes into it");
            return true;
        }
        return false;
    }

    private void sendBatch() throws IOException {
        if (batch.isEmpty()) {
            return;
        }
        out.write(batch.size());
        for (Source source : batch) {
            source.entry().write(out);
        }
        byte[] first = receiveRequests();
        for (int i = 0; i < first.length; i++) {
            answer(batch.get(i), first[i]);
        }
        byte[] second = CopyProtocol.asksForDigests(first) ? receiveRequests() : new byte[first.length];
        List<Entry> entries = batch.stream().map(Source::entry).toList();
        progress.takeBack(entries, second);
        for (int i = 0; i < first.length; i++) {
            answer(batch.get(i), second[i]);
        }
        progress.endBatch(entries, first, second);
        batch.clear();
    }

    private byte[] receiveRequests() throws IOException {
        out.flush();
        dialogue.expectAgreement();
        byte[] requests = new byte[batch.size()];
        link.readFully(MemorySegment.ofArray(requests), requests.length, CommandLink.FOR_EVER);
        return requests;
    }

    private void answer(Source source, byte request) throws IOException {
        if (request == CopyProtocol.NOTHING) {
            return;
        }
        if (!source.status().isFile() || (request != CopyProtocol.DIGEST && request != CopyProtocol.CONTENTS)) {
            throw new IOException("the peer at " + link.peer() + " sent nonsense: " + request + " as a request");
        }
        try (OpenFile file =
                OpenFile.WORKING_DIRECTORY.openToRead(source.local().bytes())) {
            requireUnchanged(source, file); // A link may have taken the place of a directory on the way.
            if (request == CopyProtocol.DIGEST) {
                sendDigest(source, file);
            } else {
                sendContents(source, file);
            }
        } catch (IOException e) {
            throw CopyProtocol.failure("send", source.local(), e);
        }
    }

    private void sendDigest(Source source, OpenFile file) throws IOException {
        out.write(digest.of(file));
        requireUnchanged(source, file);
        if (source.entry().size() >= SLOW_TO_DIGEST) {
            out.flush(); // The receiver can then read its next file while this side does.
        }
    }

    private void sendContents(Source source, OpenFile file) throws IOException {
        checksum.reset();
        long left = source.entry().size();
        do {
            // Asking for a byte too many shows a file that is longer than it claims, as those in /proc are.
            int count = out.writeFrom(file, left + 1, checksum);
            if (count > left || (count == 0 && left > 0)) {
                throw changed();
            }
            left -= count;
            progress.addBytes(count);
        } while (left > 0);
        requireUnchanged(source, file);
        out.write(checksum.getValue());
    }

    private static void requireUnchanged(Source source, OpenFile file) throws IOException {
        FileStatus then = source.status();
        FileStatus now = file.status();
        if (!now.isSameFile(then)
                || now.size() != then.size()
                || now.seconds() != then.seconds()
                || now.nanos() != then.nanos()) {
            throw changed();
        }
    }

    private static IOException changed() {
        return new IOException("it changed while it was being read; send it again when it is at rest");
    }
}
