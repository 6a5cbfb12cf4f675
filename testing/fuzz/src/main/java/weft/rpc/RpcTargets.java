package weft.rpc;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static weft.fuzz.Oracles.require;

import java.io.ByteArrayOutputStream;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import weft.device.sim.Simulation;
import weft.fabric.Address;
import weft.fabric.CompletionQueue;
import weft.fabric.Endpoint;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.Listener;
import weft.fabric.RemoteRegion;
import weft.fuzz.FuzzTarget;
import weft.rpc.transport.CallLoop;
import weft.rpc.transport.Frame;

/**
 * A real server, or a real client with calls in flight, hears the input's frames from a plain endpoint in a simulation.
 * In the input, each frame has a byte for its length and a byte for how many times 256 zeros follow it. Connections
 * may fail, but nothing may throw unchecked, complete twice, stay in flight or leak.
 */
public final class RpcTargets {
    private static final Address PLACE = Address.parse("scm://10.0.0.1:7471");
    private static final RpcOptions OPTIONS =
            RpcOptions.defaults().withMaxCalls(4).withMaxPayload(100_000).withTimeout(Duration.ofSeconds(1));
    private static final int LONG = Frame.LONGEST_BODY + 256;
    private static final int FULL = Frame.LONGEST_BODY / 256;
    private static final int MOST_FRAMES = 32;
    private static final MemorySegment MEMORY = Arena.ofAuto().allocate(OPTIONS.maxPayload());
    private static final byte[] NONE = {};

    private final Simulation simulation;
    private final Fabric serving;
    private final Fabric calling;

    private RpcTargets(Simulation simulation) throws FabricException {
        this.simulation = simulation;
        this.serving = Fabric.builder()
                .provider("scm")
                .device(simulation.addMachine("10.0.0.1").device())
                .open();
        this.calling = Fabric.builder()
                .provider("scm")
                .device(simulation.addMachine("10.0.0.2").device())
                .open();
    }

    /** The targets. */
    public static List<FuzzTarget> all() {
        return List.of(
                target("rpc.server", RpcTargets::clientSeeds, RpcTargets::playClient),
                target("rpc.client", RpcTargets::serverSeeds, RpcTargets::playServer));
    }

    private interface Script {
        boolean play(RpcTargets world, byte[] input) throws FabricException;
    }

    private static FuzzTarget target(String name, Supplier<List<byte[]>> seeds, Script script) {
        return FuzzTarget.peer(name, seeds::get, input -> {
            try (Simulation simulation = Simulation.withSeed(1)) {
                var world = new RpcTargets(simulation);
                boolean good = script.play(world, input);
                for (Fabric fabric : List.of(world.calling, world.serving)) {
                    try {
                        fabric.close();
                    } catch (UncheckedIOException _) {
                        // The plain endpoint reads nothing, so a last frame to it may be lost.
                    }
                }
                require(simulation.leaks().isEmpty(), "no leak", simulation.leaks());
                return good;
            }
        });
    }

    private boolean playClient(byte[] input) throws FabricException {
        var server = new ServerEngine(
                serving,
                PLACE,
                OPTIONS,
                simulation::nanoTime,
                _ -> {},
                task -> simulation.schedule(Duration.ofMillis(1), task));
        server.regions.add(serving.register(MEMORY));
        server.routes.add("e", null, Request::payload, true);
        server.routes.add("v", null, Request::payload, false);
        server.routes.add("p", _ -> MEMORY, Request::payload, true);
        server.start();
        CompletionQueue queue = calling.createQueue(8);
        Endpoint peer = calling.connections().connect(PLACE, queue, OPTIONS.endpoint());
        converse(server.loop, peer, queue, input);
        close(server.loop, server::close);
        peer.abort();
        require(server.counters.inFlight() == 0, "every call to end", server.counters);
        return server.counters.calls() > server.counters.errors();
    }

    private boolean playServer(byte[] input) throws FabricException {
        Listener listener = serving.connections().listen(PLACE, OPTIONS.endpoint());
        var client = new ClientEngine(calling, PLACE, OPTIONS, simulation::nanoTime, _ -> {}, Runnable::run);
        require(client.loop.owner.tryAcquire(), "a new loop to be free", "an owner");
        var procedure = new Procedure(null, "e", PLACE, OPTIONS.timeout());
        int[] completions = new int[3];
        for (int i = 0; i < completions.length; i++) {
            int own = i;
            var call = new ClientCall(
                    procedure,
                    MemorySegment.ofArray(new byte[i == 2 ? LONG : 8]),
                    i == 1 ? null : MemorySegment.ofArray(new byte[LONG]));
            call.callback = () -> completions[own]++;
            client.startNow(call);
        }
        CompletionQueue queue = serving.createQueue(8);
        Endpoint peer =
                Objects.requireNonNull(listener.await(Duration.ofSeconds(1))).accept(queue);
        listener.close();
        converse(client.loop, peer, queue, input);
        for (int i = 0; i < 30; i++) {
            turn(client.loop, Duration.ofMillis(100));
        }
        require(
                Arrays.equals(completions, new int[] {1, 1, 1}),
                "each call to complete once, by its deadline",
                Arrays.toString(completions));
        close(client.loop, client::close);
        peer.abort();
        return client.counters.calls() > client.counters.errors();
    }

    private void converse(CallLoop loop, Endpoint peer, CompletionQueue queue, byte[] input) {
        ByteBuffer frames = ByteBuffer.wrap(input);
        try {
            for (int count = 0; count < MOST_FRAMES && frames.remaining() >= 2; count++) {
                int length = Math.min(frames.get() & 0xff, frames.remaining() - 1);
                byte[] frame = new byte[length + 256 * Math.min(frames.get() & 0xff, FULL + 8)];
                frames.get(frame, 0, length);
                boolean sent = false;
                for (int turns = 0; turns < 4 || (!sent && turns < 100); turns++) {
                    sent = sent || peer.trySend(MemorySegment.ofArray(frame), 0, frame.length);
                    turn(loop, Duration.ofNanos(200_000));
                    queue.poll((_, _, _, _) -> {}, 64);
                }
            }
        } catch (FabricException _) {
            // The other side has hung up.
        }
    }

    private void turn(CallLoop loop, Duration time) {
        simulation.runFor(time);
        loop.turn(false);
    }

    private void close(CallLoop loop, Consumer<Runnable> closer) {
        var closed = new AtomicBoolean();
        turn(loop, Duration.ofMillis(10));
        closer.accept(() -> closed.set(true));
        for (int turns = 0; turns < 30 && !closed.get(); turns++) {
            turn(loop, Duration.ofMillis(100));
        }
        require(closed.get(), "a close within its time-out", "none");
        turn(loop, Duration.ofMillis(10));
    }

    private static List<byte[]> clientSeeds() {
        byte[] hello = frame(Frame.HELLO, 0, Frame.VERSION, Frame.MAGIC, 0, NONE, 0);
        return List.of(
                join(
                        hello,
                        call(1, "eabc", 3),
                        call(2, "vabc", 3),
                        frame(Frame.FORGET, 0, 0, 2, 0, NONE, 0),
                        call(3, "?", 0)),
                join(hello, call(1, "e", LONG), data(1, 0, FULL), data(1, Frame.LONGEST_BODY, 1)),
                join(
                        hello,
                        call(1, "p", LONG),
                        frame(Frame.WRITTEN, 0, 0, 1, 0, NONE, 0),
                        frame(Frame.FORGET, 0, 0, 1, 0, NONE, 0)));
    }

    private static List<byte[]> serverSeeds() {
        byte[] welcome = frame(Frame.WELCOME, 0, Frame.VERSION, Frame.MAGIC, 0, NONE, 0);
        byte[] region = Frame.encode(new RemoteRegion(4096, LONG, 1)).toArray(JAVA_BYTE);
        byte[] reply = frame(Frame.REPLY, 0, 2, id(0), 0, new byte[2], 0);
        return List.of(
                join(
                        welcome,
                        reply,
                        frame(Frame.ERROR, 1, 0, id(1), 0, "no".getBytes(UTF_8), 0),
                        frame(Frame.GOODBYE, 0, 0, 0, 0, NONE, 0)),
                join(
                        welcome,
                        frame(Frame.GRANT, 0, 0, id(2), 0, NONE, 0),
                        frame(Frame.REPLY, 0, LONG, id(1), 0, NONE, 0),
                        data(id(1), 0, FULL),
                        data(id(1), Frame.LONGEST_BODY, 1)),
                join(
                        welcome,
                        reply,
                        frame(Frame.OFFER, 0, LONG, id(1), 0, region, 0),
                        frame(Frame.GRANT, 0, 0, id(2), 0, region, 0)));
    }

    private static long id(int call) {
        return (call + 1L) * RpcOptions.MOST_CALLS + call;
    }

    private static byte[] call(long id, String nameAndPayload, int size) {
        return frame(Frame.CALL, 1, size, id, 1000, nameAndPayload.getBytes(UTF_8), 0);
    }

    private static byte[] data(long id, int offset, int zeros) {
        return frame(Frame.DATA, 0, 0, id, offset, NONE, zeros);
    }

    private static byte[] frame(int type, int code, int size, long id, int value, byte[] body, int zeros) {
        byte[] fixed = new byte[Frame.FIXED];
        Frame.encode(MemorySegment.ofArray(fixed), type, code, 0, size, id, value);
        return join(new byte[] {(byte) (fixed.length + body.length), (byte) zeros}, fixed, body);
    }

    private static byte[] join(byte[]... parts) {
        var joined = new ByteArrayOutputStream();
        Stream.of(parts).forEach(joined::writeBytes);
        return joined.toByteArray();
    }
}
