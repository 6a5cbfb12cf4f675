package weft.provider.o2ib.connection;

import java.io.IOException;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import weft.device.Adapter;
import weft.provider.o2ib.World;
import weft.provider.o2ib.wire.Composer;
import weft.provider.o2ib.wire.ConnectionParams;
import weft.provider.o2ib.wire.MessageType;
import weft.provider.o2ib.wire.O2ibMessage;
import weft.provider.o2ib.wire.O2ibWire;
import weft.provider.o2ib.wire.Vectors;
import weft.provider.support.FabricCore;
import weft.provider.support.link.ProtocolContext;

/** One production {@link O2ibConnection} of depth 8 on a {@link ScriptedPair}. It drops what it receives, unless told to hold. */
public final class Scene implements AutoCloseable {
    public final ScriptedPair pair = new ScriptedPair();
    public final O2ibConnection connection;
    public final Composer own;
    public final Composer peer;
    public final ArrayDeque<O2ibMessage> held = new ArrayDeque<>();
    /** The status of each transfer that has ended. */
    final List<Integer> outcomes = new ArrayList<>();

    public final TransferListener record = (_, status) -> outcomes.add(status);
    public boolean holding;

    private final World world = new World(1);
    private final O2ibEnvironment env;
    private int reported;

    public Scene(int version, String... settings) throws IOException {
        World.Program program = world.start("10.0.0.1", settings);
        ProtocolContext fabric = ((FabricCore) program.fabric).context();
        ConnectionParams terms = new ConnectionParams(version, 8, 200, Vectors.A, 0x1111, Vectors.B, 0x2222);
        Adapter adapter =
                fabric.addresses().devicesFor(program.at(0)).getFirst().adapter(program.machine.address());
        O2ibTunables tuning = O2ibTunables.of(fabric.settings(), ByteOrder.LITTLE_ENDIAN);
        env = new O2ibEnvironment(
                fabric.host(),
                fabric.counters(),
                fabric.regions(),
                fabric.queues().own(program.queue),
                tuning,
                () -> {});
        env.queue().enter();
        try {
            O2ibQueuePair port = new O2ibQueuePair(env, pair.identifier(adapter, new byte[0]), terms);
            connection = new O2ibConnection(env, port, terms, O2ibConnection.TimeoutMode.PER_OPERATION);
        } finally {
            env.queue().exit();
        }
        own = new Composer(terms);
        peer = new Composer(terms.mirrored());
    }

    public void pump() throws IOException {
        do {
            connection.reap();
            for (O2ibMessage message = connection.receivePath.next();
                    message != null;
                    message = connection.receivePath.next()) {
                if (holding) {
                    held.add(message);
                } else {
                    connection.receivePath.drop(message);
                }
            }
            connection.push();
        } while (pair.complete());
    }

    public void receive(byte[] message) throws IOException {
        pair.deliver(message);
        pump();
    }

    /** Receives and consumes IMMEDIATEs that return no credits. */
    public void consume(int count) throws IOException {
        for (int i = 0; i < count; i++) {
            receive(peer.immediate(0));
        }
    }

    /** Queues PUTs: IMMEDIATEs or PUT_REQs, by their length. */
    public void send(int count, int length) throws IOException {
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
            names.add(MessageType.of(message[O2ibWire.TYPE] & 0xff) + "[" + message[O2ibWire.CREDITS] + "]");
        }
        return names;
    }

    public O2ibMessage lastSent() {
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
        connection.discard();
        world.close();
    }
}
