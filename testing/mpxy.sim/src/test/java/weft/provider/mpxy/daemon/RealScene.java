package weft.provider.mpxy.daemon;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import weft.device.AllowedUsers;
import weft.device.DeviceProvider;
import weft.device.Host;
import weft.device.Settings;
import weft.provider.mpxy.channel.UnixDaemonChannels;
import weft.provider.mpxy.config.Config;
import weft.provider.mpxy.service.Service;

/** A daemon on a real socket and the shm device, with raw clients. */
final class RealScene implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofSeconds(20);

    final List<String> log = new CopyOnWriteArrayList<>();
    final Path socket;
    final Settings settings;
    final Service service;

    private final String device;
    private final Host host = Host.system();
    private final List<RawClient> clients = new ArrayList<>();

    RealScene(Path directory, String config) throws IOException {
        this(directory, config, "shm");
    }

    RealScene(Path directory, String config, String device) throws IOException {
        this.device = device;
        socket = directory.resolve("s");
        settings = Settings.of(Map.of("mpxy.socket", socket.toString()));
        service = Service.start(only(device), settings, Config.parse("test", config), log::add);
    }

    static List<DeviceProvider> shm() {
        return only("shm");
    }

    private static List<DeviceProvider> only(String device) {
        return DeviceProvider.installed().stream()
                .filter(it -> it.name().equals(device))
                .toList();
    }

    static void await(BooleanSupplier condition) {
        for (long start = System.nanoTime(); !condition.getAsBoolean(); LockSupport.parkNanos(200_000)) {
            assertThat(Duration.ofNanos(System.nanoTime() - start))
                    .as("the wait")
                    .isLessThan(PATIENCE);
        }
    }

    RawClient client() throws IOException {
        return hear(deafClient());
    }

    RawClient hear(RawClient client) throws IOException {
        return client.watching(host);
    }

    /** A figure from the client's row in the lists. */
    long held(RawClient client, String what) {
        return service.lists().stream()
                .filter(row -> row.get("client").equals((long) client.id)
                        && row.get("what").equals("client"))
                .mapToLong(row -> (Long) row.get(what))
                .sum();
    }

    /** One that never reads its events. */
    RawClient deafClient() throws IOException {
        clients.add(new RawClient(
                UnixDaemonChannels.connect(socket, PATIENCE, AllowedUsers.SAME), device, RealScene::await));
        return clients.getLast();
    }

    String awaitExpulsion(RawClient client) {
        String start = "error: closed client " + client.id + " ";
        await(() -> log.stream().anyMatch(line -> line.startsWith(start)));
        await(() -> service.lists().stream().noneMatch(row -> row.get("client").equals((long) client.id)));
        return log.stream().filter(line -> line.startsWith(start)).findFirst().orElseThrow();
    }

    @Override
    public void close() {
        clients.forEach(RawClient::close);
        service.close();
        host.close();
    }
}
