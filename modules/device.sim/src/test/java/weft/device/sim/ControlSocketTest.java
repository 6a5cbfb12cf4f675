package weft.device.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import weft.device.ControlDatagrams;
import weft.device.ControlListener;
import weft.device.ControlSocket;
import weft.device.Host;

class ControlSocketTest {
    private static final InetSocketAddress SERVER = new InetSocketAddress(InetAddress.ofLiteral("10.0.0.1"), 80);
    private static final Duration MINUTE = Duration.ofMinutes(1);

    private final Simulation simulation = Simulation.withSeed(3);
    private final Machine serverMachine = simulation.addMachine("10.0.0.1");
    private Host server;
    private Host client;

    @BeforeEach
    void openHosts() throws IOException {
        server = serverMachine.device().openHost(Side.DEFAULTS);
        client = simulation.addMachine("10.0.0.2").device().openHost(Side.DEFAULTS);
    }

    @Test
    void stalledSocketsStillDeliverEveryByteAndThenTheEnd() throws IOException {
        simulation.inject(Hazard.STALLED_SOCKETS, Hazard.DELAYS);
        ControlListener listener = server.listen(SERVER, () -> {});
        listener.pause(true);
        ControlSocket writer = client.connect(SERVER);
        simulation.runFor(MINUTE);
        assertThat(writer.finishConnect()).isTrue();
        ControlSocket reader = listener.accept();
        assertThat(reader.remoteAddress()).isEqualTo(writer.localAddress());

        byte[] bytes = new byte[200_000];
        simulation.random().nextBytes(bytes);
        ByteBuffer source = ByteBuffer.wrap(bytes);
        byte[] copy = new byte[bytes.length];
        ByteBuffer target = ByteBuffer.wrap(copy);
        while (reader.read(target) >= 0) {
            if (source.hasRemaining()) {
                writer.write(source);
            } else {
                writer.close();
            }
            simulation.step();
        }
        assertThat(copy).isEqualTo(bytes);
        server.close();
        client.close();
        assertThat(simulation.leaks()).isEmpty();
    }

    @Test
    void nobodyListeningIsARefusal() throws IOException {
        ControlSocket socket = client.connect(SERVER);
        AtomicBoolean ready = new AtomicBoolean();
        socket.watch(false, true, () -> ready.set(true));
        assertThat(simulation.runUntil(ready::get, MINUTE)).isTrue();
        assertThatThrownBy(socket::finishConnect).hasMessage("Connection refused");
    }

    @Test
    void socketsAreReset() throws IOException {
        server.listen(SERVER, () -> {}).pause(true);
        ControlSocket socket = client.connect(SERVER);
        simulation.runFor(MINUTE);
        simulation.inject(Hazard.RESET_SOCKETS);
        assertThatThrownBy(() -> {
                    for (int i = 0; i < 1000; i++) {
                        socket.write(ByteBuffer.allocate(1));
                    }
                })
                .hasMessage("Connection reset");
    }

    @Test
    void datagramsAreLostDoubledAndReorderedOnlyWhenAsked() throws IOException {
        List<Integer> sent = java.util.stream.IntStream.range(0, 100).boxed().toList();
        assertThat(exchange(sent)).isEqualTo(sent);
        assertThat(exchange(sent, Hazard.LOST_DATAGRAMS)).isSorted().hasSizeBetween(50, 99);
        assertThat(exchange(sent, Hazard.DOUBLED_DATAGRAMS)).containsAll(sent).hasSizeGreaterThan(100);
        assertThat(exchange(sent, Hazard.REORDERED_DATAGRAMS))
                .containsExactlyInAnyOrderElementsOf(sent)
                .isNotEqualTo(sent);
    }

    private List<Integer> exchange(List<Integer> numbers, Hazard... hazards) throws IOException {
        simulation.calm();
        simulation.inject(hazards);
        List<Integer> arrived = new ArrayList<>();
        try (ControlDatagrams to = server.bind(SERVER, () -> {});
                ControlDatagrams from = client.bind(new InetSocketAddress(0), () -> {})) {
            for (int number : numbers) {
                from.send(ByteBuffer.allocate(4).putInt(0, number), SERVER);
            }
            simulation.runFor(Duration.ofMillis(10));
            for (ByteBuffer buffer = ByteBuffer.allocate(4); to.receive(buffer.clear()) != null; ) {
                arrived.add(buffer.getInt(0));
            }
        }
        return arrived;
    }
}
