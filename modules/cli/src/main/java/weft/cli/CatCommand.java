package weft.cli;

import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import weft.cli.peer.CommandLink;
import weft.cli.peer.TlsOptions;
import weft.cli.peer.TransferBuffer;
import weft.fabric.Address;
import weft.fabric.ByteStream;
import weft.fabric.ConnectionOptions;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.tool.text.Text;

@Command(
        name = "cat",
        description = {
            "Joins standard input and output to a stream.",
            "End of input shuts the sending side; the command ends when both directions have. A stream cut short exits with 1."
        })
final class CatCommand implements Callable<Integer> {
    @Option(
            names = {"-l", "--listen"},
            description = "Wait at the address for one peer.")
    private boolean listen;

    @Parameters(paramLabel = "ADDRESS", description = "Such as rsocket://127.0.0.1:7471.")
    private String address = "";

    @Mixin
    private TlsOptions tls = new TlsOptions();

    /** Completes when nothing more will be sent, with the reason if that is not the end of input. */
    private final CompletableFuture<Optional<IOException>> sendingOver = new CompletableFuture<>();

    @Override
    public Integer call() throws IOException {
        Address parsed = Address.parse(address);
        ConnectionOptions options = listen ? tls.listening() : tls.connecting();
        try (Fabric fabric = Fabric.open(parsed);
                CommandLink link = listen
                        ? CommandLink.accept(fabric, parsed, options)
                        : CommandLink.connect(fabric, parsed, options)) {
            Thread.ofPlatform().daemon().name("weft-cat-input").start(() -> send(link));
            try {
                receive(link);
            } catch (FabricException e) {
                throw sendingOver.getNow(Optional.empty()).orElse(e);
            }
            // Standard input may never end, so a dead peer must end this wait too. finish() then throws the cause.
            link.onFailure(() -> sendingOver.complete(Optional.empty()));
            Optional<IOException> failure = sendingOver.join();
            if (failure.isPresent()) {
                throw failure.get();
            }
            link.finish();
        }
        return ExitCode.OK;
    }

    private void send(CommandLink link) {
        FileChannel input = new FileInputStream(FileDescriptor.in).getChannel();
        var chunk = new TransferBuffer();
        try {
            for (int count; (count = chunk.readFrom(input, TransferBuffer.CAPACITY)) >= 0; ) {
                link.write(chunk.segment(), 0, count, CommandLink.FOR_EVER);
            }
            link.shutdownOutput();
            sendingOver.complete(Optional.empty());
        } catch (FabricException e) {
            sendingOver.complete(Optional.of(e)); // Bytes that the peer has already sent are still written out.
        } catch (IOException e) {
            sendingOver.complete(Optional.of(new IOException("cannot read standard input: " + Text.reason(e), e)));
            link.close();
        }
    }

    /** Closes standard output at the end of the stream, so that the next program in a pipeline sees it. */
    private static void receive(CommandLink link) throws IOException {
        var chunk = new TransferBuffer();
        try (FileChannel output = new FileOutputStream(FileDescriptor.out).getChannel()) {
            for (int count;
                    (count = link.read(chunk.segment(), 0, TransferBuffer.CAPACITY, CommandLink.FOR_EVER))
                            != ByteStream.END; ) {
                chunk.writeTo(output, count);
            }
        } catch (FabricException e) {
            throw e;
        } catch (IOException e) {
            throw new IOException("cannot write to standard output: " + Text.reason(e), e);
        }
    }
}
