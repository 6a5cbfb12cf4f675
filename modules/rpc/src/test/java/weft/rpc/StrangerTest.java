package weft.rpc;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import weft.fabric.Address;
import weft.fabric.CompletionQueue;
import weft.fabric.ConnectionOptions;
import weft.fabric.Endpoint;
import weft.fabric.EndpointOptions;
import weft.fabric.EndpointState;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.Listener;
import weft.fabric.MessageHandler;
import weft.rpc.RpcException.Kind;
import weft.rpc.transport.Channel;
import weft.rpc.transport.Frame;

/** A peer that is no rpc peer, or of another version, costs its own connection. */
class StrangerTest extends Rig {
    private static final EndpointOptions PLAIN = RpcOptions.defaults().endpoint();
    private static final MemorySegment HELLO = frame(Frame.HELLO, Frame.VERSION, Frame.MAGIC);

    private final Fabric fabric = own(Fabric.open(Address.parse(SCM + "://127.0.0.1:0")));
    private final CompletionQueue queue = fabric.createQueue(8);

    StrangerTest() throws FabricException {}

    private static MemorySegment frame(int type, int size, long id) {
        MemorySegment frame = MemorySegment.ofArray(new byte[Frame.FIXED]);
        Frame.encode(frame, type, 0, 0, size, id, 0);
        return frame;
    }

    static Stream<List<MemorySegment>> nonsense() {
        return Stream.of(
                List.of(text("GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")),
                List.of(frame(Frame.HELLO, 99, Frame.MAGIC)),
                List.of(HELLO, text("short")),
                List.of(HELLO, frame(200, 0, 1)),
                List.of(HELLO, frame(Frame.CALL, 0, 1)),
                List.of(HELLO, frame(Frame.CALL, -1, 1)));
    }

    @ParameterizedTest
    @MethodSource("nonsense")
    void aServerHangsUpOnNonsense(List<MemorySegment> frames) throws Exception {
        RpcServer server = listen(SCM);
        RpcClient client = connect(server);
        converse(fabric.connections().connect(server.address(), queue, PLAIN), frames);
        assertEchoes(client, 8);
    }

    @Test
    void aSilentClientIsDropped() throws Exception {
        RpcServer server = listen(
                        SCM, RpcOptions.of(ConnectionOptions.defaults().withTimeout(Duration.ofMillis(300))))
                .start();
        Endpoint silent = fabric.connections().connect(server.address(), queue, PLAIN);
        converse(silent, List.of());
        assertThat(silent.state()).isEqualTo(EndpointState.FAILED);
    }

    @Test
    void anEchoServerIsNoRpcServer() throws Exception {
        assertThat(refusalAfter(HELLO)).hasMessageContaining("no rpc greeting");
    }

    @Test
    void anotherVersionIsNamed() throws Exception {
        assertThat(refusalAfter(frame(Frame.WELCOME, 99, Frame.MAGIC))).hasMessageContaining("version 99");
    }

    /** A client connects on another thread, so its loop may poll the endpoint before the session has started. */
    @Test
    void aFrameThatComesBeforeItsSessionIsNotLost() throws Exception {
        Listener listener = fabric.connections().listen(Address.parse(SCM + "://127.0.0.1:0"), PLAIN);
        var client =
                new ClientEngine(fabric, listener.address(), RpcOptions.defaults(), System::nanoTime, _ -> {}, _ -> {});
        Endpoint endpoint = fabric.connections().connect(listener.address(), client.loop.queue(), PLAIN);
        own(endpoint::abort);
        client.loop.onMessage(endpoint, frame(Frame.WELCOME, 99, Frame.MAGIC), 0, Frame.FIXED);
        var session = new ClientSession(
                client, Channel.of(client.loop, fabric, ConnectionOptions.defaults(), _ -> endpoint, _ -> null));
        session.start();
        assertThat(session.hasEnded()).isTrue();
    }

    private RpcException refusalAfter(MemorySegment greeting) throws Exception {
        Listener listener = fabric.connections().listen(Address.parse(SCM + "://127.0.0.1:0"), PLAIN);
        CompletableFuture<byte[]> call = own(RpcClient.open(listener.address().toString(), RpcOptions.defaults()))
                .procedure("echo")
                .callAsync(NONE);
        converse(Objects.requireNonNull(listener.await(Duration.ofSeconds(30))).accept(queue), List.of(greeting));
        return assertFails(Kind.UNAVAILABLE, false, call::get);
    }

    /** Sends frames, and returns when the other side has hung up. */
    private void converse(Endpoint endpoint, List<MemorySegment> frames) throws FabricException {
        MessageHandler ignore = (_, _, _, _) -> {};
        own(endpoint::abort);
        for (MemorySegment frame : frames) {
            while (!endpoint.trySend(frame, 0, (int) frame.byteSize())) {
                queue.await(ignore, 8, 10_000_000);
            }
        }
        while (endpoint.state().compareTo(EndpointState.CONNECTED) <= 0) {
            queue.await(ignore, 8, 10_000_000);
        }
    }
}
