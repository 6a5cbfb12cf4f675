package weft.provider.mpxy.daemon;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import weft.device.ControlSocket;
import weft.device.DeviceProvider;
import weft.device.Host;
import weft.device.QueuePairAddress;
import weft.device.Settings;
import weft.device.sim.Machine;
import weft.device.sim.Personality;
import weft.device.sim.Simulation;
import weft.provider.mpxy.config.Config;
import weft.provider.mpxy.connection.LookupSocket;
import weft.provider.mpxy.port.DaemonPort;
import weft.provider.mpxy.port.McmDatagrams;
import weft.provider.mpxy.quota.Capacity;
import weft.provider.mpxy.runtime.DaemonCounter;
import weft.provider.mpxy.wire.Mcm;
import weft.provider.mpxy.wire.Mix;

/** A simulated daemon with raw clients, and a peer whose datagrams the test writes by hand. */
final class SimulatedScene implements AutoCloseable {
    static final Settings SETTINGS = Settings.of(Map.of());

    final Simulation simulation = Simulation.withSeed(1);
    final Machine machine = simulation.addMachine("10.0.0.1", Personality.INFINIBAND);
    final List<String> log = new ArrayList<>();
    final SimulatedDaemon simulated;
    final Daemon daemon;
    final QueuePairAddress address;

    private final Host host;

    /** A daemon's datagram queue pair, without its state machines. */
    final class Peer {
        final List<Mcm> heard = new ArrayList<>();
        final McmDatagrams datagrams;

        private final Daemon owner;
        private final DaemonPort port;
        private final Map<Integer, Integer> tickets = new HashMap<>();

        Peer(String ip) throws IOException {
            DeviceProvider device =
                    simulation.addMachine(ip, Personality.INFINIBAND).device();
            owner = new SimulatedDaemon(device, SETTINGS, Config.DEFAULTS, _ -> {}).daemon();
            owner.runtime.lock.lock(); // For good: the simulation has one thread.
            port = owner.ports.at("sim", InetAddress.ofLiteral(ip));
            datagrams = new McmDatagrams(owner.runtime, port);
        }

        Mcm message(Mcm.Op op, int targetPort, int id) {
            return Mcm.of(op)
                    .offering(datagrams.address(), 1024, 1)
                    .between(
                            new Mcm.End(40_000, datagrams.address().number(), id),
                            new Mcm.End(targetPort, address.number(), tickets.getOrDefault(id, 77)));
        }

        /** Looks a listener up, and returns a request with the ticket, which later messages of this id carry too. */
        Mcm request(int targetPort, int id) throws IOException {
            ControlSocket socket = owner.runtime.host.connect(new InetSocketAddress(machine.address(), targetPort));
            simulation.runFor(Duration.ofMillis(5));
            assertThat(socket.finishConnect()).isTrue();
            ByteBuffer question = ByteBuffer.allocate(LookupSocket.BYTES).putInt(0, LookupSocket.MAGIC);
            Mix.putText(question, LookupSocket.NAME_AT, Mix.NAME_BYTES, "sim");
            ByteBuffer answer = ByteBuffer.allocate(LookupSocket.BYTES);
            for (int rounds = 0; answer.hasRemaining(); rounds++) {
                assertThat(rounds).isLessThan(1000);
                socket.write(question);
                simulation.runFor(Duration.ofMillis(1));
                socket.read(answer);
            }
            tickets.put(id, answer.getInt(LookupSocket.TICKET_AT));
            return message(Mcm.Op.REQ, targetPort, id);
        }

        void send(Mcm message) {
            datagrams.send(address, message);
            listenFor(Duration.ofNanos(90_000));
        }

        /** Sends, and returns all that came back. */
        List<Mcm> ask(Mcm message) {
            heard.clear();
            send(message);
            listenFor(Duration.ofMillis(5));
            return List.copyOf(heard);
        }

        void listenFor(Duration time) {
            simulation.runFor(time);
            port.drain();
            while (datagrams.hasInput()) {
                heard.add(datagrams.take().message());
            }
        }
    }

    SimulatedScene(String config) throws IOException {
        this(config, Capacity.USUAL);
    }

    SimulatedScene(String config, Capacity capacity) throws IOException {
        simulated = new SimulatedDaemon(machine.device(), SETTINGS, Config.parse("test", config), capacity, log::add);
        daemon = simulated.daemon();
        host = machine.device().openHost(SETTINGS);
        daemon.runtime.lock.lock();
        try {
            address = daemon.ports.at("sim", machine.address()).exchange().address();
        } finally {
            daemon.runtime.lock.unlock();
        }
        daemon.runtime.wakeUp();
    }

    RawClient client() throws IOException {
        return client(0);
    }

    RawClient client(int user) throws IOException {
        return new RawClient(simulated.connect(user), "sim", this::await).watching(host);
    }

    List<RawClient> clients(int count) throws IOException {
        List<RawClient> clients = new ArrayList<>();
        while (clients.size() < count) {
            clients.add(client());
        }
        return clients;
    }

    Peer peer(String ip) throws IOException {
        return new Peer(ip);
    }

    void await(BooleanSupplier condition) {
        assertThat(simulation.runUntil(condition, Duration.ofMinutes(1)))
                .as("it happened")
                .isTrue();
    }

    long count(DaemonCounter counter) {
        return daemon.runtime.counters().getOrDefault(counter.name(), 0L);
    }

    @Override
    public void close() {
        simulation.close();
    }
}
