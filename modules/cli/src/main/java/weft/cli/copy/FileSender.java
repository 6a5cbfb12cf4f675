package weft.cli.copy;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.zip.CRC32C;
import weft.cli.peer.CommandLink;
import weft.cli.peer.Dialogue;
import weft.cli.peer.TransferBuffer;
import weft.tool.text.Text;
import weft.tool.text.Units;

/** The sending end of the {@link CopyProtocol}. */
final class FileSender {
    private final CommandLink link;
    private final Dialogue dialogue;
    private final TransferBuffer chunk = new TransferBuffer();

    FileSender(CommandLink link) throws IOException {
        this.link = link;
        this.dialogue = CopyProtocol.open(link);
    }

    void sendAll(List<Path> files) throws IOException {
        dialogue.send(files.size());
        for (Path file : files) {
            try (FileChannel channel = FileChannel.open(file)) {
                send(file, channel);
            } catch (IOException e) {
                throw CopyProtocol.failure("send", file, dialogue.explain(e));
            }
        }
        link.finish();
    }

    private void send(Path file, FileChannel channel) throws IOException {
        FileTime modified = Files.getLastModifiedTime(file);
        String name = file.getFileName().toString();
        long size = channel.size();
        dialogue.send(name);
        dialogue.send(size);
        dialogue.expectAgreement();

        long checksum = sendBytes(name, channel, size);
        if (chunk.readFrom(channel, 1) >= 0 || !Files.getLastModifiedTime(file).equals(modified)) {
            throw changed();
        }
        dialogue.send(checksum);
        dialogue.expectAgreement();
        System.out.printf(
                "sent %s: %s over %s, CRC-32C %08x%n",
                Text.printable(name), Units.roundSize(size), link.device(), checksum);
    }

    private long sendBytes(String name, FileChannel channel, long size) throws IOException {
        var checksum = new CRC32C();
        try (var progress = new ProgressBar(name, size)) {
            for (long done = 0; done < size; ) {
                int count = chunk.readFrom(channel, (int) Math.min(size - done, TransferBuffer.CAPACITY));
                if (count < 0) {
                    throw changed();
                }
                chunk.addTo(checksum, count);
                link.write(chunk.segment(), 0, count, CommandLink.FOR_EVER);
                done += count;
                progress.show(done);
            }
        }
        return checksum.getValue();
    }

    private static IOException changed() {
        return new IOException("it changed while it was being read; send it again when it is at rest");
    }
}
