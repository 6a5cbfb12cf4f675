package weft.cli.mpxyd;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import weft.cli.peer.ChildCommand;
import weft.device.Settings;
import weft.fabric.spi.FabricProvider;

/** {@code weft mpxyd}. It names no class of the provider, which an image may leave out. */
@Command(
        name = "mpxyd",
        description = {
            "Lends this host's devices to processes that may not open one.",
            "Whoever may write to the socket may connect. It runs until SIGTERM."
        })
public final class MpxydCommand implements Callable<Integer> {
    @Option(names = "--socket", paramLabel = "PATH", description = "Default: the setting mpxy.socket.")
    private @Nullable Path socket;

    @Option(names = "--config", paramLabel = "FILE", description = "Default: /etc/mpxyd.conf, if there is one.")
    private @Nullable Path config;

    @Option(names = "--check", description = "Print the options in effect, and exit.")
    private boolean check;

    @Option(names = "--child", hidden = true)
    private boolean child;

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (FabricProvider.installed().stream()
                .noneMatch(provider -> provider.name().equals("mpxy"))) {
            throw new IOException("this image was built without mpxy; build one that has it");
        }
        Settings settings = Settings.of(socket == null ? Map.of() : Map.of("mpxy.socket", socket.toString()));
        var daemon = new Mpxyd(settings, config);
        if (check) {
            daemon.check();
        } else {
            if (child) {
                ChildCommand.exitWithParent();
            }
            daemon.run();
        }
        return ExitCode.OK;
    }
}
