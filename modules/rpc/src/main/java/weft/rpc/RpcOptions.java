package weft.rpc;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import weft.fabric.Address;
import weft.fabric.ConnectionOptions;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.Fabric;
import weft.fabric.FabricBuilder;
import weft.rpc.transport.Frame;

/** How a client or a server connects, and its limits. Each side enforces its own. Immutable. */
public final class RpcOptions {
    /** A call's id has 16 bits for its place in the client's table. */
    static final int MOST_CALLS = 1 << 16;

    private static final int LARGEST_PAYLOAD = 1 << 30;
    private static final Duration LONGEST_TIMEOUT = Duration.ofDays(24);

    private final ConnectionOptions connection;
    private final Duration timeout;
    private final int maxCalls;
    private final int maxPayload;
    private final long maxMemory;
    private final int maxClients;

    private RpcOptions(
            ConnectionOptions connection,
            Duration timeout,
            int maxCalls,
            int maxPayload,
            long maxMemory,
            int maxClients) {
        this.connection = connection;
        this.timeout = timeout;
        this.maxCalls = maxCalls;
        this.maxPayload = maxPayload;
        this.maxMemory = maxMemory;
        this.maxClients = maxClients;
    }

    /** Clear text, 30 seconds and 64 MiB for a call, 1,024 calls and 256 MiB for a client, and 4,096 clients. */
    public static RpcOptions defaults() {
        return of(ConnectionOptions.defaults());
    }

    /** The {@linkplain #defaults default} limits, with these settings, this TLS and this time to connect. */
    public static RpcOptions of(ConnectionOptions connection) {
        return new RpcOptions(connection, Duration.ofSeconds(30), 1024, 64 << 20, 256 << 20, 4096);
    }

    /** Gives a client's calls this long by default, and a closing server's calls this long to finish. At most 24 days. */
    public RpcOptions withTimeout(Duration limit) {
        return new RpcOptions(connection, checkTimeout(limit), maxCalls, maxPayload, maxMemory, maxClients);
    }

    /** Limits one client's calls in flight, to at most 65,536. */
    public RpcOptions withMaxCalls(int calls) {
        check("the calls in flight", calls, MOST_CALLS);
        return new RpcOptions(connection, timeout, calls, maxPayload, maxMemory, maxClients);
    }

    /** Limits a request and a reply, to at most 1 GiB each. */
    public RpcOptions withMaxPayload(int bytes) {
        check("a payload", bytes, LARGEST_PAYLOAD);
        return new RpcOptions(connection, timeout, maxCalls, bytes, maxMemory, maxClients);
    }

    /** Limits the bytes that are held for one client's calls. The program's own buffers do not count. */
    public RpcOptions withMaxMemory(long bytes) {
        check("a client's memory", bytes, Long.MAX_VALUE / 2);
        return new RpcOptions(connection, timeout, maxCalls, maxPayload, bytes, maxClients);
    }

    /** Limits a server's clients. */
    public RpcOptions withMaxClients(int clients) {
        check("the clients", clients, Integer.MAX_VALUE);
        return new RpcOptions(connection, timeout, maxCalls, maxPayload, maxMemory, clients);
    }

    /** See {@link #of}. */
    public ConnectionOptions connection() {
        return connection;
    }

    /** See {@link #withTimeout}. */
    public Duration timeout() {
        return timeout;
    }

    /** See {@link #withMaxCalls}. */
    public int maxCalls() {
        return maxCalls;
    }

    /** See {@link #withMaxPayload}. */
    public int maxPayload() {
        return maxPayload;
    }

    /** See {@link #withMaxMemory}. */
    public long maxMemory() {
        return maxMemory;
    }

    /** See {@link #withMaxClients}. */
    public int maxClients() {
        return maxClients;
    }

    FabricBuilder fabricFor(Address address) {
        FabricBuilder builder = Fabric.builder().address(address);
        connection.settings().forEach(builder::set);
        return builder;
    }

    EndpointOptions endpoint() {
        EndpointOptions options = connection.tls() != null
                ? EndpointOptions.of(EndpointKind.STREAM)
                : EndpointOptions.of(EndpointKind.MESSAGE).withInPlaceReceives(Frame.LONGEST);
        return options.withTimeout(connection.timeout());
    }

    /** The time to connect and shake hands, short enough to be added to a clock. */
    long handshakeNanos() {
        return Math.min(TimeUnit.NANOSECONDS.convert(connection.timeout()), LONGEST_TIMEOUT.toNanos());
    }

    static Duration checkTimeout(Duration limit) {
        if (!limit.isPositive() || limit.compareTo(LONGEST_TIMEOUT) > 0) {
            throw new IllegalArgumentException("a time-out must be positive and at most 24 days, not " + limit);
        }
        return limit;
    }

    private static void check(String what, long limit, long most) {
        if (limit < 1 || limit > most) {
            throw new IllegalArgumentException(
                    "the limit on " + what + " must be from 1 to " + most + ", not " + limit);
        }
    }
}
