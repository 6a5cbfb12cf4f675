package weft.cli.copy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.concurrent.Callable;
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
import weft.tool.text.UsageException;

@Command(
        name = "copy",
        customSynopsis = {"weft copy FILE... ADDRESS", "   or: weft copy --listen ADDRESS --into DIR [--overwrite]"},
        description = {
            "Sends files, with an end-to-end checksum.",
            "A file appears whole or not at all, and only inside DIR."
        })
public final class CopyCommand implements Callable<Integer> {
    @Parameters(
            paramLabel = "FILE... ADDRESS",
            hideParamSyntax = true,
            description = "The files, and where the receiver listens.")
    private List<String> operands = new ArrayList<>();

    @Option(
            names = {"-l", "--listen"},
            paramLabel = "ADDRESS",
            description = "Wait at this address for one sender.")
    private @Nullable String listen;

    @Option(names = "--into", paramLabel = "DIR", description = "Where the listener puts the files.")
    private @Nullable Path into;

    @Option(names = "--overwrite", description = "Let the sender replace files that exist.")
    private boolean overwrite;

    @Mixin
    private TlsOptions tls = new TlsOptions();

    @Override
    public Integer call() throws IOException {
        if (listen != null && into != null && operands.isEmpty()) {
            receive(Address.parse(listen), into);
        } else if (listen == null && into == null && !overwrite && operands.size() >= 2) {
            send(
                    operands.subList(0, operands.size() - 1).stream()
                            .map(Path::of)
                            .toList(),
                    Address.parse(operands.getLast()));
        } else {
            throw new UsageException("give either FILE... ADDRESS, or --listen ADDRESS --into DIR [--overwrite]");
        }
        return ExitCode.OK;
    }

    private void receive(Address local, Path directory) throws IOException {
        if (!Files.isDirectory(directory) || !Files.isWritable(directory)) {
            throw new UsageException(
                    "cannot receive into " + directory + ": it is not a directory that you can write to");
        }
        ConnectionOptions options = tls.listening();
        try (Fabric fabric = Fabric.open(local);
                CommandLink link = CommandLink.accept(fabric, local, options)) {
            new FileReceiver(link, directory.toAbsolutePath(), overwrite).receiveAll();
        }
    }

    private void send(List<Path> files, Address remote) throws IOException {
        checkBeforeConnecting(files);
        ConnectionOptions options = tls.connecting();
        try (Fabric fabric = Fabric.open(remote);
                CommandLink link = CommandLink.connect(fabric, remote, options)) {
            new FileSender(link).sendAll(files);
        }
    }

    private static void checkBeforeConnecting(List<Path> files) {
        var names = new HashSet<Path>();
        for (Path file : files) {
            if (!Files.exists(file)) {
                throw cannotSend(file, "there is no such file");
            } else if (!Files.isRegularFile(file)) {
                throw cannotSend(file, "it is not a regular file; pipe it, or a tar of it, through weft cat");
            } else if (!Files.isReadable(file)) {
                throw cannotSend(file, "permission denied");
            } else if (!names.add(file.getFileName())) {
                throw cannotSend(file, "an earlier file has the same name");
            }
        }
    }

    private static UsageException cannotSend(Path file, String reason) {
        return new UsageException("cannot send " + file + ": " + reason);
    }
}
