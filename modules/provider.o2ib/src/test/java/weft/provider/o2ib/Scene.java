package weft.provider.o2ib;

import java.io.IOException;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import weft.device.Adapter;
import weft.provider.support.FabricCore;
import weft.provider.support.link.ProtocolContext;

/** One production {@link Connection} of depth 8 on a {@link ScriptedPair}. It drops what it receives, unless told to hold. */
final class Scene implements AutoCloseable {
    final ScriptedPair pair = new ScriptedPair();
    final Connection connection;
    final Composer own;
    final Composer peer;
    final ArrayDeque<Message> held = new ArrayDeque<>();
    /** The status of each transfer that has ended. */
    final List<Integer> outcomes = new ArrayList<>();

    final Outcome record = (_, status) -> outcomes.add(status);
    boolean holding;

    private final World world = new World(1);
    private final Site site;
    private int reported;

    Scene(int version, String... settings) throws IOException {
        World.Program program = world.start("10.0.0.1", settings);
        ProtocolContext fabric = ((FabricCore) program.fabric).context();
        Terms terms = new Terms(version, 8, 200, Vectors.A, 0x1111, Vectors.B, 0x2222);
        Adapter adapter =
                fabric.addresses().devicesFor(program.at(0)).getFirst().adapter(program.machine.address());
        Tuning tuning = Tuning.of(fabric.settings(), ByteOrder.LITTLE_ENDIAN);
        site = new Site(fabric, fabric.queues().own(program.queue), tuning, () -> {});
        site.queue().enter();
        try {
            Port port = new Port(site, pair.identifier(adapter, new byte[0]), terms);
            connection = new Connection(site, port, terms, Watchdog.Patience.PER_OPERATION);
        } finally {
            site.queue().exit();
        }
        own = new Composer(terms);
        peer = new Composer(terms.mirrored());
    }

    void pump() throws IOException {
        do {
            connection.reap();
            for (Message message = connection.inbox.next(); message != null; message = connection.inbox.next()) {
                if (holding) {
                    held.add(message);
                } else {
                    connection.inbox.drop(message);
                }
            }
            connection.push();
        } while (pair.complete());
    }

    void receive(byte[] message) throws IOException {
        pair.deliver(message);
        pump();
    }

    /** Receives and consumes IMMEDIATEs that return no credits. */
    void consume(int count) throws IOException {
        for (int i = 0; i < count; i++) {
            receive(peer.immediate(0));
        }
    }

    /** Queues PUTs: IMMEDIATEs or PUT_REQs, by their length. */
    void send(int count, int length) throws IOException {
        for (int i = 0; i < count; i++) {
            connection.send(own.put(length), World.segment(length, i), 0, record, 0);
            pump();
        }
    }

    void pass(Duration time) throws IOException {
        world.simulation.runFor(time);
        pump();
    }

    /** What has been sent since the last call, as in {@code NOOP[7]} for a NOOP that returns 7 credits. */
    List<String> sent() {
        List<String> names = new ArrayList<>();
        for (; reported < pair.sent.size(); reported++) {
            byte[] message = pair.sent.get(reported);
            names.add(MessageType.of(message[Wire.TYPE] & 0xff) + "[" + message[Wire.CREDITS] + "]");
        }
        return names;
    }

    Message lastSent() {
        return Composer.view(pair.sent.getLast());
    }

    String detail(String name) {
        Map<String, String> details = new HashMap<>();
        connection.describe(details);
        return details.get(name);
    }

    /** The credits that it has and those that it owes, as in {@code c=1 o=6}. */
    String books() {
        return "c=" + detail("credits") + " o=" + detail("owed");
    }

    @Override
    public void close() {
        connection.close();
        connection.discard();
        world.close();
    }
}
