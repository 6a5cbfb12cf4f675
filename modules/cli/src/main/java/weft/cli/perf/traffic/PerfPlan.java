package weft.cli.perf.traffic;

import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import weft.cli.peer.Dialogue;
import weft.fabric.Capability;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.FabricLimits;
import weft.tool.text.Text;
import weft.tool.text.Units;
import weft.tool.text.UsageException;

/**
 * One test, as both processes know it.
 *
 * @param idle how many more connections are open, and silent
 * @param batch how many messages are posted in one call
 * @param completions whether to post sends and receives even where a copied send and a handler would be faster
 */
public record PerfPlan(
        Test test,
        EndpointKind kind,
        Op op,
        int size,
        int connections,
        int idle,
        int batch,
        boolean completions,
        boolean verify) {
    static final int MAX_CONNECTIONS = 100_000;
    static final int MAX_BATCH = 128;

    private static final long MAX_BUFFERS = 2L << 30;

    public enum Test {
        LATENCY,
        BANDWIDTH,
        RATE,
        CONNECT,
        CALL;

        /** Whether the test times round trips, one after another. */
        public boolean isTimed() {
            return this == LATENCY || this == CALL;
        }
    }

    public enum Op {
        SEND,
        WRITE,
        READ
    }

    public PerfPlan {
        if (connections < 1 || connections > MAX_CONNECTIONS) {
            throw new UsageException("--connections must be from 1 to " + MAX_CONNECTIONS);
        }
        if (idle < 0 || idle > MAX_CONNECTIONS) {
            throw new UsageException("--idle must be from 0 to " + MAX_CONNECTIONS);
        }
        if (test == Test.CALL && (connections > 1 || idle > 0 || op != Op.SEND || kind == EndpointKind.DATAGRAM)) {
            throw new UsageException("call has one connection, and chooses how payloads travel; give it only --size");
        }
        if (idle > 0 && kind == EndpointKind.DATAGRAM) {
            throw new UsageException("datagrams have no connections; leave out --idle");
        }
        if (batch < 1 || batch > MAX_BATCH) {
            throw new UsageException("--batch must be from 1 to " + MAX_BATCH);
        }
        if (op != Op.SEND && kind != EndpointKind.MESSAGE) {
            throw new UsageException("--op " + Text.of(op) + " needs --kind message");
        }
        if (kind == EndpointKind.DATAGRAM && test != Test.CONNECT && connections > 1) {
            throw new UsageException("datagrams have no connections; leave out --connections");
        }
        if ((verify || op != Op.SEND) && (long) size * connections > MAX_BUFFERS) {
            throw new UsageException("a buffer for each connection would take more than " + Units.exactSize(MAX_BUFFERS)
                    + "; lower --size or --connections");
        }
    }

    /** Whether the test uses {@link Endpoint#trySend} and a handler. */
    boolean isInPlace() {
        return kind == EndpointKind.MESSAGE
                && op == Op.SEND
                && test != Test.CONNECT
                && batch == 1
                && !completions
                && size <= Endpoint.LONGEST_COPIED;
    }

    public List<Capability> needs() {
        return switch (op) {
            case WRITE -> List.of(Capability.REMOTE_WRITE);
            case READ -> List.of(Capability.REMOTE_READ);
            case SEND -> kind == EndpointKind.DATAGRAM ? List.of(Capability.DATAGRAMS) : List.of();
        };
    }

    /** Refuses a plan that the provider cannot carry out. */
    public void checkAgainst(String provider, Set<Capability> capabilities, FabricLimits limits) {
        if (!capabilities.containsAll(needs())) {
            throw new UsageException(
                    provider + " lacks " + Text.of(needs()) + "; weft info shows which provider has it");
        }
        if (kind == EndpointKind.MESSAGE && test != Test.CALL && size > limits.message()) {
            throw new UsageException("a message of " + provider + " holds at most " + Units.exactSize(limits.message())
                    + "; lower --size");
        }
    }

    /** Refuses a plan whose traffic TLS would not cover, so that no byte or remote key leaves in clear text. */
    public void checkEncryptable() {
        if (kind != EndpointKind.STREAM) {
            throw new UsageException("TLS protects only streams; leave out --kind and --op");
        }
    }

    public void send(Dialogue dialogue) throws IOException {
        for (Enum<?> choice : List.of(test, kind, op)) {
            dialogue.send(choice.name());
        }
        dialogue.send(size, connections, idle, batch, completions ? 1 : 0, verify ? 1 : 0);
    }

    public static PerfPlan receive(Dialogue dialogue) throws IOException {
        return new PerfPlan(
                receive(dialogue, Test.values()),
                receive(dialogue, EndpointKind.values()),
                receive(dialogue, Op.values()),
                (int) dialogue.receive("a size", 1, Units.MAX_SIZE),
                (int) dialogue.receive("a number of connections", 1, MAX_CONNECTIONS),
                (int) dialogue.receive("a number of idle connections", 0, MAX_CONNECTIONS),
                (int) dialogue.receive("a batch", 1, MAX_BATCH),
                dialogue.receive("a flag", 0, 1) == 1,
                dialogue.receive("a flag", 0, 1) == 1);
    }

    private static <E extends Enum<E>> E receive(Dialogue dialogue, E[] choices) throws IOException {
        String name = dialogue.receiveText();
        return Stream.of(choices)
                .filter(choice -> choice.name().equals(name))
                .findFirst()
                .orElseThrow(() -> new IOException("the peer asked for '" + name + "', which is unknown here"));
    }
}
