package weft.bench.row;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.zip.CRC32C;
import weft.bench.process.BenchProcess;
import weft.bench.report.Finding;

/** Pipes 10 GiB through two {@code weft cat} processes, and watches their memory. */
public final class CatCheck extends Check {
    private static final long TOTAL = 10L << 30;
    private static final long WARM_UP = 1L << 30;
    private static final int BLOCK = 64 << 10;

    /** The allowed growth, which covers late JIT work. A leak of one byte in every 500 would exceed it. */
    private static final int GROWTH_MIB = 16;

    private final List<String> weft;

    public CatCheck(List<String> weft) {
        super("cat", "10 GiB through weft cat");
        this.weft = weft;
    }

    @Override
    List<Finding> run() throws IOException {
        try (BenchProcess receiver = BenchProcess.start(BenchProcess.with(weft, "cat", "--listen", ANY_PORT));
                BenchProcess sender = BenchProcess.start(BenchProcess.with(weft, "cat", listeningAddress(receiver)))) {
            CompletableFuture<Long> sent =
                    CompletableFuture.supplyAsync(() -> feed(sender.process().getOutputStream()));

            InputStream arriving = receiver.process().getInputStream();
            var received = new CRC32C();
            read(arriving, WARM_UP, received);
            double senderEarly = peakMebibytes(sender);
            double receiverEarly = peakMebibytes(receiver);
            read(arriving, TOTAL - WARM_UP, received);
            double senderGrowth = peakMebibytes(sender) - senderEarly;
            double receiverGrowth = peakMebibytes(receiver) - receiverEarly;

            // Both live until now, since one direction is still open.
            receiver.process().getOutputStream().close();
            boolean intact = arriving.read() < 0 && received.getValue() == sent.join();
            sender.awaitSuccess();
            receiver.awaitSuccess();
            return List.of(
                    new Finding("checksums that differ", intact ? 0 : 1, 1, ""),
                    new Finding("sender's growth after the first GiB", senderGrowth, GROWTH_MIB, "MiB"),
                    new Finding("receiver's growth after the first GiB", receiverGrowth, GROWTH_MIB, "MiB"));
        }
    }

    /** Every block carries its position, so that blocks out of order change the checksum. */
    private static long feed(OutputStream input) {
        var checksum = new CRC32C();
        byte[] block = new byte[BLOCK];
        new Random(1).nextBytes(block);
        try (input) {
            for (long done = 0; done < TOTAL; done += BLOCK) {
                ByteBuffer.wrap(block).putLong(done);
                checksum.update(block);
                input.write(block);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return checksum.getValue();
    }

    private static void read(InputStream arriving, long bytes, CRC32C checksum) throws IOException {
        byte[] block = new byte[BLOCK];
        for (long done = 0; done < bytes; done += BLOCK) {
            if (arriving.readNBytes(block, 0, BLOCK) < BLOCK) {
                throw new IOException("the stream was cut short");
            }
            checksum.update(block);
        }
    }

    private static double peakMebibytes(BenchProcess child) throws IOException {
        return Long.parseLong(
                        BenchProcess.status(child.process().pid(), "VmHWM").replace(" kB", ""))
                / 1024.0;
    }
}
