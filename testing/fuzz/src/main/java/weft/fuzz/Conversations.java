package weft.fuzz;

import static weft.fuzz.Oracles.require;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import weft.device.Access;
import weft.device.DeviceProvider;
import weft.device.sim.Personality;
import weft.device.sim.Simulation;
import weft.fabric.Address;
import weft.fabric.ByteStream;
import weft.fabric.Capability;
import weft.fabric.ConnectionRequest;
import weft.fabric.DatagramEndpoint;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.FabricException;
import weft.fabric.Listener;
import weft.fabric.Reason;
import weft.fabric.spi.FabricProvider;
import weft.provider.o2ib.lnet.LNet;
import weft.provider.o2ib.lnet.LNetNode;
import weft.provider.o2ib.lnet.LNetPeer;

/**
 * Each provider talks to itself in a simulation, while a {@link Tape} rewrites what one side sends. That reaches the
 * decoders that live inside state machines: notices and tables, control words, the look-up, and both framing adapters.
 * Connections may fail, but nothing may throw unchecked, leave an operation pending or leak.
 */
final class Conversations {
    private static final Duration STEP = Duration.ofMillis(200);
    private static final int[] SIZES = {0, 9, 5000};
    private static final int ROOM = 5000;

    private final Simulation simulation;
    private final Party server;
    private final Party client;
    private final Address place;
    private final List<Runnable> closers = new ArrayList<>();

    /** Returns whether all went as it does between honest sides. */
    private interface Script {
        boolean play(Conversations conversation) throws FabricException;
    }

    private Conversations(Simulation simulation, FabricProvider provider, Tape tape, int manner) throws IOException {
        Personality personality = (manner & 2) == 0 ? Personality.INFINIBAND : Personality.IWARP;
        DeviceProvider one = simulation.addMachine("10.0.0.1", personality).device();
        DeviceProvider other = simulation.addMachine("10.0.0.2", personality).device();
        this.simulation = simulation;
        this.server = new Party(provider, manner % 2 == 0 ? tape.tap(DeviceProvider.class, one) : one);
        this.client = new Party(provider, manner % 2 == 0 ? other : tape.tap(DeviceProvider.class, other));
        this.place = new Address(provider.name(), null, "10.0.0.1", 7471);
    }

    static List<FuzzTarget> all() {
        List<FuzzTarget> targets = new ArrayList<>();
        for (FabricProvider provider : FabricProvider.installed()) {
            targets.add(target(provider, "stream", Conversations::stream));
            targets.add(target(provider, "message", Conversations::messages));
            if (provider.capabilities().contains(Capability.DATAGRAMS)) {
                targets.add(target(provider, "datagram", Conversations::datagrams));
            }
            if (provider.name().equals("o2ib")) {
                targets.add(target(provider, "lnet", Conversations::lnet));
            }
        }
        return targets;
    }

    /** The input's first byte says which side lies, and on what kind of adapter. */
    private static FuzzTarget target(FabricProvider provider, String name, Script script) {
        Callable<List<byte[]>> seeds = () -> {
            List<byte[]> recordings = new ArrayList<>();
            for (byte manner = 0; manner < 2; manner++) {
                Tape tape = new Tape(new byte[0]);
                run(provider, script, tape, manner);
                recordings.add(ByteBuffer.allocate(1 + tape.recording().length)
                        .put(manner)
                        .put(tape.recording())
                        .array());
            }
            return recordings;
        };
        return FuzzTarget.peer(
                provider.name() + "." + name,
                seeds,
                input -> input.length > 0
                        && run(provider, script, new Tape(Arrays.copyOfRange(input, 1, input.length)), input[0] & 3));
    }

    private static boolean run(FabricProvider provider, Script script, Tape tape, int manner) throws IOException {
        try (Simulation simulation = Simulation.withSeed(1)) {
            Conversations conversation = new Conversations(simulation, provider, tape, manner);
            boolean well;
            try {
                well = script.play(conversation);
            } catch (FabricException _) {
                well = false;
            }
            conversation.closers.forEach(Runnable::run);
            conversation.step();
            conversation.server.finish();
            conversation.client.finish();
            simulation.runFor(Duration.ofMinutes(1));
            require(simulation.leaks().isEmpty(), "no leaks", simulation.leaks());
            return well;
        }
    }

    private void step() {
        simulation.runFor(STEP);
        server.reap();
        client.reap();
    }

    private List<Endpoint> connect(EndpointKind kind) throws FabricException {
        EndpointOptions options = EndpointOptions.of(kind).withTimeout(Duration.ofSeconds(2));
        Listener listener = server.fabric.connections().listen(place, options);
        Endpoint near = client.fabric.connections().connect(place, client.queue, options);
        ConnectionRequest request = listener.await(Duration.ofSeconds(3));
        if (request == null) {
            throw new FabricException(Reason.TIMED_OUT, "no request came");
        }
        Endpoint far = request.accept(server.queue);
        closers.addAll(List.of(near::abort, far::abort));
        near.awaitConnected();
        far.awaitConnected();
        return List.of(near, far);
    }

    private boolean stream() throws FabricException {
        List<Endpoint> ends = connect(EndpointKind.STREAM);
        MemorySegment bytes = MemorySegment.ofArray(new byte[ROOM]);
        long balance = 0;
        for (int size : SIZES) {
            for (Endpoint end : ends) {
                balance += end.stream().write(bytes, 0, Math.min(size, 3000));
            }
            step();
            for (Endpoint end : ends) {
                int count = end.stream().read(bytes, 0, ROOM);
                require(count >= ByteStream.END && count <= ROOM, "a count within the buffer", count);
                balance -= count;
            }
        }
        ends.getFirst().stream().shutdownOutput();
        step();
        return close(ends) && balance == 0;
    }

    private boolean messages() throws FabricException {
        List<Endpoint> ends = connect(EndpointKind.MESSAGE);
        for (int size : SIZES) {
            client.post(ROOM, ends.getFirst()::receive);
            server.post(ROOM, ends.getLast()::receive);
            client.post(size, ends.getFirst()::send);
            server.post(size, ends.getLast()::send);
            step();
        }
        return close(ends) && server.successes + client.successes == 4 * SIZES.length;
    }

    private boolean close(List<Endpoint> ends) {
        for (Endpoint end : ends) {
            end.close();
            step();
        }
        return ends.stream().allMatch(end -> end.failure() == null);
    }

    private boolean datagrams() throws FabricException {
        EndpointOptions options = EndpointOptions.of(EndpointKind.DATAGRAM);
        DatagramEndpoint far = server.fabric.connections().bind(place, server.queue, options);
        DatagramEndpoint near = client.fabric
                .connections()
                .bind(new Address(place.provider(), null, "10.0.0.2", 7472), client.queue, options);
        closers.addAll(List.of(near::close, far::close));
        DatagramEndpoint.Peer there = near.resolve(place, Duration.ofSeconds(2));
        there.awaitResolved();
        for (int round = 0; round < 2; round++) {
            server.post(64, far::receive);
            client.post(64, near::receive);
            client.post(9, (buffer, at, length, context) -> near.send(there, buffer, at, length, context));
            step();
            DatagramEndpoint.Peer back = far.peer(server.lastSource);
            if (back != null) {
                server.post(9, (buffer, at, length, context) -> far.send(back, buffer, at, length, context));
            }
            step();
        }
        return server.successes + client.successes == 8;
    }

    private boolean lnet() throws FabricException {
        LNetNode far = server.fabric.extension(LNet.class).orElseThrow().start(place, server.queue);
        LNetNode near = client.fabric
                .extension(LNet.class)
                .orElseThrow()
                .start(new Address("o2ib", null, "10.0.0.2", 7471), client.queue);
        closers.addAll(List.of(near::close, far::close));
        Set<Access> access = Set.of(Access.REMOTE_READ, Access.REMOTE_WRITE);
        server.post(ROOM, (buffer, _, _, context) -> far.openWindow(1, 2, 0, buffer, access, context) != null);
        LNetPeer peer = near.peer(place);
        for (int size : new int[] {9, ROOM}) {
            client.post(
                    size,
                    (buffer, at, length, context) -> peer.putAcknowledged(1, 2, 0, 3, buffer, at, length, context));
            client.post(size, (buffer, at, length, context) -> peer.get(1, 2, 0, buffer, at, length, context));
            step();
        }
        return peer.ping(Duration.ofSeconds(1)).size() == 2 && client.successes == 4;
    }
}
