package weft.sockets.link;

import java.net.InetSocketAddress;
import java.util.LinkedHashMap;
import java.util.Map;

/** Which way a connection went, and why. Each counter has one writer at a time, and is read loosely. */
public final class Route {
    /** The device of a connection that is not on Weft. */
    public static final String KERNEL = "kernel";

    private final boolean outgoing;
    private final InetSocketAddress local;
    private final InetSocketAddress remote;
    private final String device;
    private final String reason;
    private long sent;
    private long received;

    /** Describes a connection that this side began, if {@code outgoing}, or accepted. */
    public Route(boolean outgoing, InetSocketAddress local, InetSocketAddress remote, String device, String reason) {
        this.outgoing = outgoing;
        this.local = local;
        this.remote = remote;
        this.device = device;
        this.reason = reason;
    }

    /** This end. */
    public InetSocketAddress local() {
        return local;
    }

    /** The other end. */
    public InetSocketAddress remote() {
        return remote;
    }

    /** The Weft device, or {@link #KERNEL}. */
    public String device() {
        return device;
    }

    /** Why it went this way. */
    public String reason() {
        return reason;
    }

    /** Whether this side began it. */
    public boolean isOutgoing() {
        return outgoing;
    }

    /** The bytes written, if it is on Weft. */
    public long sent() {
        return sent;
    }

    /** The bytes read, if it is on Weft. */
    public long received() {
        return received;
    }

    void onSent(long count) {
        sent += count;
    }

    void onReceived(long count) {
        received += count;
    }

    Map<String, ?> row() {
        Map<String, Object> row = new LinkedHashMap<>();
        row.put("device", device);
        row.put("direction", outgoing ? "outgoing" : "incoming");
        row.put(
                "address",
                remote.isUnresolved()
                        ? remote.getHostString()
                        : remote.getAddress().getHostAddress());
        row.put("port", remote.getPort());
        row.put("local_address", local.getAddress().getHostAddress());
        row.put("local_port", local.getPort());
        if (!device.equals(KERNEL)) {
            row.put("sent", sent);
            row.put("received", received);
        }
        row.put("why", reason);
        return row;
    }

    /** An address as {@code HOST:PORT}, with no look-up. */
    public static String text(InetSocketAddress address) {
        String host = address.isUnresolved()
                ? address.getHostString()
                : address.getAddress().getHostAddress();
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + address.getPort();
    }

    @Override
    public String toString() {
        return text(local) + (outgoing ? " -> " : " <- ") + text(remote) + " on " + device;
    }
}
