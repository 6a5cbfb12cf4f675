package weft.cli.copy;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import weft.cli.peer.CommandLink;
import weft.cli.peer.TlsOptions;
import weft.fabric.Address;
import weft.fabric.ConnectionOptions;
import weft.fabric.Fabric;
import weft.linux.Linux;
import weft.linux.OpenFile;
import weft.tool.text.Text;
import weft.tool.text.UsageException;

@Command(
        name = "copy",
        customSynopsis = {"weft copy FILE... ADDRESS", "   or: weft copy --listen ADDRESS --into DIR [--overwrite]"},
        description = {
            "Sends files and directories, with their modes and times. Links are sent as links.",
            "A file appears whole or not at all, and only inside DIR.",
            "Identical files are skipped, so running it again finishes an interrupted copy."
        })
public final class CopyCommand implements Callable<Integer> {
    @Parameters(
            paramLabel = "FILE... ADDRESS",
            hideParamSyntax = true,
            description = "The files and directories, and where the receiver listens.")
    private List<String> operands = new ArrayList<>();

    @Option(
            names = {"-l", "--listen"},
            paramLabel = "ADDRESS",
            description = "Wait at this address for one sender.")
    private @Nullable String listen;

    @Option(names = "--into", paramLabel = "DIR", description = "Where the listener puts the files.")
    private @Nullable String into;

    @Option(names = "--overwrite", description = "Let the sender replace files that differ.")
    private boolean overwrite;

    @Mixin
    private TlsOptions tls = new TlsOptions();

    @Override
    public Integer call() throws IOException {
        if (!Linux.isSupported()) {
            throw new UsageException("this needs Linux on x86-64 or AArch64; pipe tar through weft cat");
        }
        if (listen != null && into != null && operands.isEmpty()) {
            receive(Address.parse(listen), RawArguments.pathsOf(List.of(into)).getFirst());
        } else if (listen == null && into == null && !overwrite && operands.size() >= 2) {
            send(RawArguments.pathsOf(operands.subList(0, operands.size() - 1)), Address.parse(operands.getLast()));
        } else {
            throw new UsageException("give either FILE... ADDRESS, or --listen ADDRESS --into DIR [--overwrite]");
        }
        return ExitCode.OK;
    }

    private void receive(Address local, RawPath directory) throws IOException {
        ConnectionOptions options = tls.listening();
        try (OpenFile root = openToWrite(directory)) {
            var receiver = new FileReceiver(root, overwrite);
            try (Fabric fabric = Fabric.open(local);
                    CommandLink link = CommandLink.accept(fabric, local, options)) {
                receiver.receiveAll(link);
            }
        }
    }

    private static OpenFile openToWrite(RawPath directory) {
        // The user has named this directory, so it may be a link.
        byte[] within = directory.resolve(new RawPath(".")).bytes();
        try {
            if (OpenFile.WORKING_DIRECTORY.allows(within, true) && !directory.isEmpty()) {
                return OpenFile.WORKING_DIRECTORY.openDirectory(within);
            }
        } catch (IOException e) {
            throw new UsageException(Text.reason(CopyProtocol.failure("receive into", directory, e)));
        }
        throw new UsageException("cannot receive into " + directory + ": it is not a directory that you can write to");
    }

    private void send(List<RawPath> paths, Address remote) throws IOException {
        // Counting a large tree takes as long as opening the fabric, so the two run side by side.
        var counting = CompletableFuture.supplyAsync(() -> new SourceTree(paths));
        ConnectionOptions options = tls.connecting();
        try (Fabric fabric = Fabric.open(remote)) {
            SourceTree tree;
            try {
                tree = counting.join();
            } catch (CompletionException e) {
                throw e.getCause() instanceof UsageException cause ? cause : e;
            }
            try (CommandLink link = CommandLink.connect(fabric, remote, options)) {
                new FileSender(link, tree).sendAll();
            }
        }
    }
}
