package weft.provider.mpxy.daemon;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weft.device.AllowedUsers;
import weft.device.Settings;
import weft.fabric.Address;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.Fabric;
import weft.provider.mpxy.channel.UnixDaemonChannels;
import weft.provider.mpxy.config.Config;
import weft.provider.mpxy.service.Service;

class LateDaemonTest {
    private static final Address LOCAL = Address.parse("mpxy+shm://127.0.0.1:0");

    /** Otherwise the daemon would come back and keep the client's connections open, with nobody behind them. */
    @Test
    void aClientThatGivesUpOnItsDaemonHangsUp(@TempDir Path directory) throws Exception {
        Path socket = directory.resolve("s");
        var freezes = new AtomicBoolean();
        var frozen = new Semaphore(0);
        var thawed = new Semaphore(0);
        Settings settings = Settings.of(Map.of("mpxy.socket", socket.toString()));
        try (Service service = Service.start(RealScene.shm(), settings, Config.parse("test", "log_level 8"), _ -> {
                    if (freezes.getAndSet(false)) {
                        frozen.release();
                        thawed.acquireUninterruptibly();
                    }
                });
                Fabric client = Fabric.builder()
                        .address(LOCAL)
                        .set("mpxy.socket", socket.toString())
                        .set("mpxy.daemon_timeout", "2s")
                        .open()) {
            var options = EndpointOptions.of(EndpointKind.STREAM);
            client.connections().listen(LOCAL, options);
            freezes.set(true);
            UnixDaemonChannels.connect(socket, Duration.ofSeconds(20), AllowedUsers.SAME)
                    .close(); // The daemon logs that, and freezes.
            frozen.acquire();
            try {
                assertThatThrownBy(() -> client.connections().listen(LOCAL, options))
                        .hasMessageContaining("did not respond");
            } finally {
                thawed.release();
            }
            RealScene.await(() -> service.lists().isEmpty());
        }
    }
}
