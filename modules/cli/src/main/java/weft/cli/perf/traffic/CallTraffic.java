package weft.cli.perf.traffic;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.rpc.Procedure;
import weft.rpc.Request;
import weft.rpc.RpcClient;
import weft.rpc.RpcOptions;
import weft.rpc.RpcServer;
import weft.tool.measure.Traffic;

/** Blocking calls to an inline handler that returns its payload. The responder's own thread takes no part. */
final class CallTraffic extends Traffic {
    private final PerfPayload payload;
    private final @Nullable Procedure echo;
    private final MemorySegment reply;
    private final boolean verify;
    private MemorySegment request;
    private long sequence;

    CallTraffic(TrafficResources resources) throws IOException {
        int size = resources.plan.size();
        RpcOptions options = RpcOptions.of(resources.dialogue.link().options())
                .withTimeout(Duration.ofNanos(PATIENCE_NANOS))
                .withMaxPayload(size)
                .withMaxMemory(2L * size);
        payload = resources.payload();
        verify = resources.plan.verify();
        request = payload.bytes().asSlice(0, size);
        reply = resources.allocate(size).segment();
        if (resources.initiates) {
            RpcClient client = RpcClient.connect(resources.receiveAddress().toString(), options);
            resources.onClose(client::close);
            echo = client.procedure("echo");
        } else {
            RpcServer server = RpcServer.listen(resources.local().toString(), options);
            resources.onClose(server::close);
            resources.announce(
                    server.handleInline("echo", Request::payload).start().address());
            echo = null;
        }
    }

    /** A blocking call cannot be split, so the whole of it happens in {@link #receive}. */
    @Override
    public void send() {}

    @Override
    public boolean receive() throws IOException {
        if (verify) {
            request = payload.bytes().asSlice(payload.offset(sequence), request.byteSize());
        }
        payload.check(sequence++, reply, 0, Objects.requireNonNull(echo).call(request, reply));
        return true;
    }

    @Override
    public long echo(long count) {
        return count;
    }
}
