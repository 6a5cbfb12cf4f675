package weft.cli.copy;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.zip.CRC32C;
import weft.cli.peer.CommandLink;
import weft.cli.peer.Dialogue;
import weft.cli.peer.TransferBuffer;
import weft.tool.text.Text;
import weft.tool.text.Units;

/** The receiving end of the {@link CopyProtocol}. */
final class FileReceiver {
    private final CommandLink link;
    private final Dialogue dialogue;
    private final Path directory;
    private final boolean overwrite;
    private final TransferBuffer chunk = new TransferBuffer();

    FileReceiver(CommandLink link, Path directory, boolean overwrite) throws IOException {
        this.link = link;
        this.dialogue = CopyProtocol.open(link);
        this.directory = directory;
        this.overwrite = overwrite;
    }

    void receiveAll() throws IOException {
        try {
            for (long left = dialogue.receive("the number of files", 1, Integer.MAX_VALUE); left > 0; left--) {
                receive(dialogue.receiveText(), dialogue.receive("a file's size", 0, Long.MAX_VALUE));
            }
        } catch (IOException e) {
            dialogue.refuse(e);
            throw e;
        }
        link.finish();
    }

    private void receive(String name, long size) throws IOException {
        long checksum;
        try (var file = new IncomingFile(place(name))) {
            dialogue.agree();
            checksum = receiveBytes(name, size, file);
            if (dialogue.receive("a checksum", 0, 0xffff_ffffL) != checksum) {
                throw new IOException("its checksum differs from the sender's, so it was dropped; send it again");
            }
            file.publish(overwrite);
        } catch (IOException e) {
            throw CopyProtocol.failure("receive", "'" + name + "'", e);
        }
        dialogue.agree();
        System.out.printf(
                "received %s: %s over %s, CRC-32C %08x%n",
                Text.printable(name), Units.roundSize(size), link.device(), checksum);
    }

    /** Only a plain name is taken, and no link is followed, so nothing lands outside the directory. */
    private Path place(String name) throws IOException {
        Path target;
        try {
            target = directory.resolve(name);
        } catch (InvalidPathException e) {
            throw new IOException("this system or locale does not allow that name", e);
        }
        if (name.equals(".")
                || name.equals("..")
                || !directory.equals(target.getParent())
                || !target.getFileName().toString().equals(name)) {
            throw new IOException("that is not a plain file name");
        }
        if (Files.isDirectory(target, NOFOLLOW_LINKS)) {
            throw new IOException("a directory has that name");
        }
        if (!overwrite && Files.exists(target, NOFOLLOW_LINKS)) {
            throw new IOException("it exists already; give the listener --overwrite to replace it");
        }
        return target;
    }

    private long receiveBytes(String name, long size, IncomingFile file) throws IOException {
        var checksum = new CRC32C();
        try (var progress = new ProgressBar(name, size)) {
            for (long done = 0; done < size; ) {
                int count = (int) Math.min(size - done, TransferBuffer.CAPACITY);
                link.readFully(chunk.segment(), count, CommandLink.FOR_EVER);
                chunk.addTo(checksum, count);
                chunk.writeTo(file.channel(), count);
                done += count;
                progress.show(done);
            }
        }
        return checksum.getValue();
    }
}
